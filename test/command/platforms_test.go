package command_test

import (
	"os"
	"strings"
	"testing"

	"commprof/test/rig"
)

func Test32BitProgramsRunUntouched(t *testing.T) {
	const program = "/usr/lib32/libc.so.6" // it prints its version
	if _, err := os.Stat(program); err != nil {
		t.Skip("there is no 32-bit C library; on x86-64, Debian's libc6-i386 has one")
	}
	shell := rig.NewShell(t)
	odd := shell.Folder + "/a b"
	shell.Must("mkdir", odd)
	shell.Must("cp", "-r", rig.Path("build", "bin"), rig.Path("build", "lib"), odd)
	want := shell.Must(program)
	for _, command := range []string{rig.Commprof(), odd + "/bin/commprof"} {
		shell.Must("rm", "-rf", "out")
		if got := shell.Must(command, "run", "-o", "out", "--", "sh", "-c", program+" 2>&1"); got != want {
			t.Errorf("under %s:\n%s", command, got)
		}
	}
}

// LD_PRELOAD holds a token that only glibc's loader understands.
func TestTheProbeIsFoundHoweverItsNameIsExpanded(t *testing.T) {
	shell := rig.NewShell(t)
	shell.Write("Makefile", "export LD_PRELOAD += libm.so.6\nall: ; @cat /proc/self/maps")
	for _, script := range []string{
		"cat /proc/self/maps", `eval "LD_PRELOAD=$LD_PRELOAD cat /proc/self/maps"`, "make --no-print-directory",
	} {
		shell.Must("rm", "-rf", "out")
		result, _ := shell.Profile("sh", "-c", "exec 2>&1; "+script)
		if !strings.Contains(result.Stdout, "/lib/commprof/libcommprof.so\n") || strings.Contains(result.Stdout, "ld.so:") {
			t.Errorf("%s:\n%s", script, result.Stdout)
		}
	}
}

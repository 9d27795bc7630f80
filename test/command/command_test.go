// Package command_test uses the built command as a person would, without a cluster.
package command_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"commprof/test/rig"
)

func commprof(words ...string) []string { return append([]string{rig.Commprof()}, words...) }

func TestRunEndsAsTheCommandDid(t *testing.T) {
	shell := rig.NewShell(t)
	for script, want := range map[string]rig.Result{
		"echo out; exit 42": {Stdout: "out\n", Status: 42},
		"kill -SEGV $$":     {Status: -int(syscall.SIGSEGV)},
		"kill -KILL $$":     {Status: -int(syscall.SIGKILL)},
		// A signal to commprof reaches the command, and the report is still written.
		"trap 'echo caught; exit 3' TERM; kill -TERM $PPID; while :; do sleep 0.05; done": {Stdout: "caught\n", Status: 3},
	} {
		shell.Must("rm", "-rf", "out")
		got := shell.Run(commprof("run", "-o", "out", "--", "sh", "-c", script)...)
		if got.Stdout != want.Stdout || got.Status != want.Status {
			t.Errorf("%s: %+v", script, got)
		}
		if files := strings.Fields(shell.Must("ls", "-A", "out")); strings.Join(files,
			" ") != "profile.commprof report.html report.pdf report.txt" {
			t.Errorf("%s left %v", script, files)
		}
	}
}

func TestRunPassesInputAndArguments(t *testing.T) {
	shell := rig.NewShell(t)
	shell.Write("no-shebang", `cat; echo "$@"`)
	if got := shell.Must("sh", "-c", `echo in | "$0" run ./no-shebang -o 'a  b' --help`, rig.Commprof()); got != "in\n-o a  b --help\n" {
		t.Errorf("got %q", got)
	}
	if made, _ := filepath.Glob(filepath.Join(shell.Folder, "commprof-2*", "report.txt")); len(made) != 1 {
		t.Errorf("the default folder: %v", made)
	}
	if got := shell.Must(commprof("run", "--with", "off", "--", "sh", "-c", `echo "[$LD_PRELOAD]"`)...); got != "[]\n" {
		t.Errorf("with off: %q", got)
	}
}

func TestMistakesGetTheirCause(t *testing.T) {
	shell := rig.NewShell(t)
	shell.Must(commprof("run", "-o", "good", "--", "true")...)
	shell.Must("sh", "-c",
		"mkdir empty; echo text >plain; head -c 40 good/profile.commprof >cut; echo 'colour = 1' >bad.toml; : >none.toml")
	for _, c := range []struct {
		words  string
		status int
		cause  string
	}{
		{"run", 1, "give the command"},
		{"run -- no-such-program", 127, "no-such-program: command not found"},
		{"run -- ./plain", 126, "permission denied"},
		{"run --with nomial -- touch ran", 1, `unknown option "nomial"; the options are off,`},
		{"run -o plain/below -- touch ran", 1, "cannot write to the output folder plain/below"},
		{"run --config bad.toml -- touch ran", 1, "bad.toml:1: colour: unknown key"},
		{"report", 1, "give one job id"},
		{"report absent", 1, `"absent" is not a job id, and there is no such file`},
		{"report empty", 1, "holds no profile"},
		{"report plain", 1, "plain: not a commprof profile"},
		{"report cut", 1, "damaged or cut short"},
		{"report good --format xml", 1, "the formats are text, json, html and pdf"},
		{"report good -o good/profile.commprof", 1, "would overwrite it"},
		{"report good -o absent/report.pdf", 1, "absent/report.pdf: no such file"},
		{"report 123 --config none.toml", 1, "no commprof server runs on this host"},
		{"server --config none.toml", 1, "none.toml: cluster: not set"},
		{"db migrat", 1, "unknown command"},
		{"reprot", 1, "Did you mean this? report"},
	} {
		got := shell.Run(commprof(strings.Fields(c.words)...)...)
		if got.Status != c.status || got.Stdout != "" {
			t.Errorf("%s: %+v", c.words, got)
		}
		rig.CheckContains(t, got.Stderr, c.cause)
	}
	if _, err := os.Stat(filepath.Join(shell.Folder, "ran")); err == nil {
		t.Error("a command ran although its profile could not be kept")
	}
}

func TestARankThatCannotStartLeavesNoPart(t *testing.T) {
	shell := rig.NewShell(t, "PMI_RANK=0", "PMI_SIZE=2")
	result := shell.Run(commprof("run", "-o", "out", "--", shell.Write("script", "#!/nonexistent\n"))...)
	rig.CheckContains(t, result.Stderr, "its interpreter does not exist")
	if left := shell.Must("ls", "-A", "out/parts"); left != "" || result.Status != 127 {
		t.Errorf("status %d, and left %q", result.Status, left)
	}
}

func TestReportMatchesWhatRunWrote(t *testing.T) {
	mpi := rig.OpenMPI()
	shell := rig.NewShell(t, mpi.Environment...)
	result, _ := shell.Profile(mpi.Launch(2, mpi.Build(shell, "ring", rig.App("ring.c")))...)
	text := shell.Must(commprof("report", "out/profile.commprof")...)
	if text != shell.Must("cat", "out/report.txt") || !strings.Contains(result.Stderr, text) {
		t.Errorf("the reports differ:\n%s\n%s", text, result.Stderr)
	}
	shell.Must(commprof("report", "out", "-o", "again.HTML")...)
	shell.Must("cmp", "again.HTML", "out/report.html")
	shell.Must(commprof("report", "out", "--format", "pdf", "-o", "named.txt")...)
	rig.CheckContains(t, shell.Must("pdftotext", "named.txt", "-"), "own work")
	rig.CheckContains(t, shell.Must(commprof("report", "out", "--full")...), "Who sends to whom")
}

func TestInstallIsRelocatableAndNeedsNoRoot(t *testing.T) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t, mpi.Environment...)
	shell.Must("make", "-C", rig.Path(), "--old-file=build", "install", "PREFIX="+shell.Folder+"/first")
	shell.Must("sh", "-c", "mv first 'moved: here'; chmod 777 . ..")
	command := []string{"moved: here/bin/commprof", "run", "-o", "out", "--"}
	if os.Geteuid() == 0 {
		command = append([]string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}, command...)
	}
	shell.Must(append(command, mpi.Launch(2, mpi.Build(shell, "ring", rig.App("ring.c")))...)...)
	rig.CheckExact(t, shell.Report("out"), rig.RingTraffic(2))
}

func TestMissingOrOldGoIsExplained(t *testing.T) {
	shell := rig.NewShell(t)
	shell.Must("sh", "-c", "for tool in sed sort head dirname; do ln -s $(command -v $tool); done")
	check := func(phrase string) {
		result := shell.With("PATH=" + shell.Folder).Run(rig.Path("scripts", "check-go"))
		rig.CheckContains(t, result.Stderr, phrase, "Install Go 1.26")
		if result.Status == 0 {
			t.Error("the check passed")
		}
	}
	check("not installed")
	shell.Write("go", "#!/bin/sh\necho go version go1.9.7 linux/amd64")
	check("Go 1.9.7 is too old")
}

// Hydra ends a failed job with SIGKILL, which takes each rank's commprof run too.
func TestKilledPerRankRunLeavesItsSnapshot(t *testing.T) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t, append(mpi.Environment, "PMI_RANK=0", "PMI_SIZE=2")...)
	app := mpi.Build(shell, "ring", rig.App("ring.c"))
	shell.Must("sh", "-c", `setsid "$0" run -o out -- env -u PMI_RANK -u PMI_SIZE "$1" hang >/dev/null &
		until "$0" report out 2>/dev/null | grep -q MPI_Recv; do sleep 0.1; done; env kill -KILL -- -$!`, rig.Commprof(), app)
	report := shell.Report("out")
	if sends := rig.TrafficOf(rig.OnlyWorld(t, report)).Calls["MPI_Send"]; report.Complete || sends.Count != 10 {
		t.Errorf("complete %v, sends %v", report.Complete, sends)
	}
	rig.CheckExplains(t, report, "last snapshot")
}

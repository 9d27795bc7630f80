package probe_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"commprof/report/view/reasons"
	"commprof/test/rig"
)

func checkNoVerdict(t *testing.T, report rig.Report, phrases ...string) {
	t.Helper()
	if !report.UnseenMPI || report.Complete || report.Health != "unknown" || len(report.Findings) > 0 {
		t.Errorf("unseen %v, complete %v, health %q, findings %+v", report.UnseenMPI, report.Complete, report.Health, report.Findings)
	}
	rig.CheckExplains(t, report, phrases...)
}

func TestOutOfSight(t *testing.T) {
	odd, mpi := rig.App("odd_mpi.c"), rig.MPICH()
	t.Run("unknown ABI in split libraries", func(t *testing.T) {
		shell := rig.NewShell(t)
		shell.Must("cc", "-shared", "-fPIC", "-DCORE", "-o", "libcore.so", odd)
		shell.Must("cc", "-shared", "-fPIC", "-DFRONT", "-o", "libfront.so", odd, filepath.Join(shell.Folder, "libcore.so"))
		shell.Must("cc", "-DPROGRAM", "-o", "split", odd, "./libfront.so")
		rig.CheckContains(t, shell.Must("./split"), "data 1099511627776 type -2199023255552 7 comm")
		checkUnseen(t, sameAsBaseline(shell, "./split"), "unknown MPI library")
	})
	t.Run("static link", func(t *testing.T) {
		shell := rig.NewShell(t)
		shell.Must("cc", "-static", "-DCORE", "-DFRONT", "-DPROGRAM", "-o", "whole", odd)
		checkUnseen(t, sameAsBaseline(shell, "env", "./whole"), "whole", "statically")
	})
	t.Run("static MPI in a script, beside a program that is seen", func(t *testing.T) {
		shell := rig.NewShell(t, mpi.Environment...)
		shell.Must("cc", "-DCORE", "-DFRONT", "-DPROGRAM", "-o", "partly", odd)
		mpi.Build(shell, "ring", rig.App("ring.c"))
		checkNoVerdict(t, sameAsBaseline(shell, "sh", "-c", "./partly; ./ring"), "partly", "statically")
	})
	t.Run("a real static MPI, stripped", func(t *testing.T) {
		shell := rig.NewShell(t, mpi.Environment...)
		libraries := strings.Fields(strings.Replace(shell.Must("pkg-config", "--static", "--cflags", "--libs", "mpich"),
			"-lmpich", "-l:libmpich.a", 1))
		shell.Must(slices.Concat([]string{"cc", "-s", "-o", "bare", rig.App("ring.c")}, libraries, []string{"-lm"})...)
		checkNoVerdict(t, sameAsBaseline(shell, mpi.Launch(2, "./bare")...), "bare", "statically")
	})
	t.Run("bindings that go round the C functions", func(t *testing.T) {
		shell := rig.NewShell(t, mpi.Environment...)
		layer := mpi.Build(shell, "liblayer.so", "-shared", "-fPIC", "-DBYPASSING", rig.App("wide_layer.c"))
		app := mpi.Build(shell, "wide", "-DPROGRAM", rig.App("wide_layer.c"), layer)
		checkNoVerdict(t, sameAsBaseline(shell, mpi.Launch(2, app)...), "wide")
	})
	t.Run("a start that was missed", func(t *testing.T) {
		shell := rig.NewShell(t, mpi.Environment...)
		source := `#include "` + rig.App("unwrapped.h") + "\"\nint main(void) { UNWRAPPED(Init)(0, 0); return MPI_Finalize(); }\n"
		checkNoVerdict(t, sameAsBaseline(shell, mpi.Build(shell, "sly", shell.Write("sly.c", source))), "sly")
	})
	t.Run("a second MPI", func(t *testing.T) {
		shell := rig.NewShell(t, mpi.Environment...)
		mpi.Build(shell, "first.so", "-shared", "-fPIC", rig.App("solver.c"))
		shell.Must("cc", "-shared", "-fPIC", "-o", "libtiny.so", rig.App("tiny_mpi.c"))
		shell.Must("cc", "-shared", "-fPIC", "-DPROGRAM", "-o", "second.so", rig.App("tiny_mpi.c"), shell.Folder+"/libtiny.so")
		actions := strings.Fields("load:./first.so load:./second.so call:./first.so:solver_run call:./second.so:tiny_run")
		checkNoVerdict(t, sameAsBaseline(shell, append([]string{"/usr/bin/python3", "-B", rig.App("scopes.py")}, actions...)...), "python3")
	})
}

// lingers keeps a program alive for several of the looks that are taken from outside.
const lingers = "#include <unistd.h>\n__attribute__((destructor)) static void linger(void) { sleep(2); }\n"

const drivesHidden = `#include <mpi.h>
#include <stdlib.h>
int main(void) { MPI_Init(0, 0); return system("sleep 1; env -i ./hidden") + MPI_Finalize(); }
`

func TestAProgramWithoutTheProbeIsNamedBesideOneThatIsSeen(t *testing.T) {
	mpi := rig.MPICH()
	flags := strings.Fields(rig.NewShell(t).Must("pkg-config", "--cflags", "--libs", "mpich"))
	shared := slices.Concat([]string{rig.App("ring.c"), "linger.c"}, flags)
	const oddStatic = "-DCORE -DFRONT -DPROGRAM"
	for name, program := range map[string]struct {
		build       []string
		script, why string
	}{
		"LD_PRELOAD replaced": {shared, "export LD_PRELOAD=libm.so.6; ./hidden", "ran without the probe"},
		"MPI preloaded":       {shared, "LD_PRELOAD=libmpich.so ./hidden", "ran without the probe"},
		"environment cleared": {shared, "env -i ./hidden", "ran without the probe"},
		"wholly static": {append(strings.Fields(oddStatic), "-static", rig.App("odd_mpi.c"), "linger.c"),
			"./hidden", "statically"},
		"static and moveable": {append(strings.Fields(oddStatic), "-static-pie", rig.App("odd_mpi.c"), "linger.c"),
			"./hidden", "statically"},
		"static and stripped":      {[]string{"-static", "-s", "message.c", "linger.c"}, "./hidden", "statically"},
		"under its wrapper's name": {shared, "wrap/hidden", "ran without the probe"},
		"started by a rank":        {shared, "./driver", "ran without the probe"},
		"in another's place": {append(strings.Fields(oddStatic), "-static", rig.App("odd_mpi.c"), "linger.c"),
			"cp plain wrap/hidden; wrap/hidden; cp hidden wrap/hidden; wrap/hidden", "statically"},
		"loaded late": {[]string{"late.c", "linger.c"}, "LD_PRELOAD= ./hidden", "ran without the probe"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			shell := rig.NewShell(t, mpi.Environment...)
			shell.Write("linger.c", lingers)
			shell.Write("message.c", "#include <stdio.h>\nint main(void) { return puts(\"**truncate %d %d\") < 0; }\n")
			shell.Write("late.c",
				"#include <dlfcn.h>\n#include <unistd.h>\nint main(void) { sleep(2); return !dlopen(\"libmpich.so\", RTLD_NOW); }\n")
			shell.Must("cc", "-static", "-o", "plain", shell.Write("plain.c", "int main(void) { return 0; }\n"), "linger.c")
			shell.Must("install", "-D", shell.Write("wrapper", "#!/bin/sh\nsleep 1.2; LD_PRELOAD= exec ./hidden\n"), "wrap/hidden")
			mpi.Build(shell, "driver", shell.Write("driver.c", drivesHidden))
			shell.Must(append([]string{"cc", "-o", "hidden"}, program.build...)...)
			mpi.Build(shell, "ring", rig.App("ring.c"))
			report := sameAsBaseline(shell, "sh", "-c", "./ring; "+program.script+"; true")
			if checkNoVerdict(t, report, "MPI calls of hidden", program.why); len(report.Worlds) == 0 {
				t.Error("the program beside it was not seen")
			}
		})
	}
}

func TestA32BitMPIProgramIsNamed(t *testing.T) {
	if _, err := os.Stat("/lib/ld-linux.so.2"); err != nil {
		t.Skip("there is no 32-bit loader; on x86-64, Debian's libc6-i386 has one")
	}
	shell := rig.NewShell(t)
	shell.Must("cc", "-m32", "-nostdlib", "-shared", "-o", "libnarrow.so", shell.Write("mpi.c", "int PMPI_Init(void) { return 0; }\n"))
	main := shell.Write("main.c",
		"int PMPI_Init(void), sleep(int); void _exit(int);\nvoid _start(void) { _exit(PMPI_Init() + sleep(2)); }\n")
	shell.Must("cc", "-m32", "-nostdlib", "-o", "narrow", main, "./libnarrow.so", "/usr/lib32/libc.so.6")
	checkNoVerdict(t, sameAsBaseline(shell, "./narrow"), "MPI calls of narrow", "32-bit")
}

func TestProgramsThatHideNoMPIAreNotNamed(t *testing.T) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t, mpi.Environment...)
	shell.Write("linger.c", lingers)
	mpi.Build(shell, "ring", rig.App("ring.c"))
	mpi.Build(shell, "unstarted", shell.Write("unstarted.c", "#include <mpi.h>\nint main(void) { int is; return MPI_Initialized(&is); }\n"),
		"linger.c")
	shell.Must("cc", "-static", "-s", "-o", "plain", shell.Write("plain.c", "int main(void) { return 0; }\n"), "linger.c")
	shell.Must("strip", "-o", "commprof", rig.Commprof())
	mpi.Build(shell, "libtool.so", "-shared", "-fPIC", rig.App("other_tool.c"))
	const preloaded = "LD_PRELOAD=./libtool.so sleep 2 & LD_PRELOAD=libmpich.so sleep 2 & "
	report := sameAsBaseline(shell, "sh", "-c",
		preloaded+"./unstarted & ./plain & env -i sleep 2 & ./commprof run --with off -- sleep 2; wait; ./ring")
	if !report.Complete || report.UnseenMPI {
		t.Errorf("%+v", report.NotMeasured)
	}
}

func TestAnExcludedProgramIsToldOnce(t *testing.T) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t, mpi.Environment...)
	mpi.Build(shell, "legacy", rig.App("ring.c"), shell.Write("linger.c", lingers))
	_, report := shell.With("COMMPROF_CONFIG=" + shell.Write("site.toml", "[probe]\nexclude = ['legacy']\n")).Profile("./legacy")
	if checkUnseen(t, report, "exclusion list"); len(rig.BesideSamples(report)) != 1 {
		t.Errorf("%+v", report.NotMeasured)
	}
}

func TestACommandUnderItsOwnRunIsNamed(t *testing.T) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t, mpi.Environment...)
	mpi.Build(shell, "ring", rig.App("ring.c"))
	_, report := shell.Profile("sh", "-c", "./ring; "+rig.Commprof()+" run -o inner -- ./ring")
	rig.OnlyWorld(t, report)
	rig.OnlyWorld(t, shell.Report(shell.Folder+"/inner"))
	if !slices.ContainsFunc(report.NotMeasured, func(gap reasons.NotMeasured) bool {
		return strings.Contains(gap.What, "its own commprof run") && gap.Unseen == "program"
	}) {
		t.Errorf("%+v", report.NotMeasured)
	}
}

func TestLookingForAStaticMPITakesLittleMemory(t *testing.T) {
	shell := rig.NewShell(t, "PMI_RANK=0")
	var source strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&source, "name_%0200d:\n", i)
	}
	source.WriteString(".section .rodata\n.fill 15000000, 1, 1\n")
	main := shell.Write("main.c",
		"#include <stdio.h>\n#include <stdlib.h>\nint main(void) { return system(\"grep VmHWM /proc/$PPID/status\"); }\n")
	shell.Must("cc", "-Wl,-z,noexecstack", "-o", "large", main, shell.Write("large.s", source.String()))
	result, _ := shell.Profile("./large")
	var peak int
	if _, err := fmt.Sscanf(result.Stdout, "VmHWM: %d kB", &peak); err != nil || peak > 6000 {
		t.Errorf("%v: %+v", err, result)
	}
}

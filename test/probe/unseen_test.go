package probe_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"commprof/internal/analysis/summary"
	"commprof/test/rig"
)

func checkNoVerdict(t *testing.T, report summary.Report, phrases ...string) {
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
		libraries := strings.Fields(strings.Replace(shell.Must("pkg-config", "--static", "--cflags", "--libs", "mpich"), "-lmpich", "-l:libmpich.a", 1))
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

func TestLookingForAStaticMPITakesLittleMemory(t *testing.T) {
	shell := rig.NewShell(t, "PMI_RANK=0")
	var source strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&source, "name_%0200d:\n", i)
	}
	source.WriteString(".section .rodata\n.fill 15000000, 1, 1\n")
	main := shell.Write("main.c", "#include <stdio.h>\n#include <stdlib.h>\nint main(void) { return system(\"grep VmHWM /proc/$PPID/status\"); }\n")
	shell.Must("cc", "-Wl,-z,noexecstack", "-o", "large", main, shell.Write("large.s", source.String()))
	result, _ := shell.Profile("./large")
	var peak int
	if _, err := fmt.Sscanf(result.Stdout, "VmHWM: %d kB", &peak); err != nil || peak > 6000 {
		t.Errorf("%v: %+v", err, result)
	}
}

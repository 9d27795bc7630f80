package probe_test

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"commprof/analysis/summary"
	"commprof/test/rig"
)

func TestHandlesFreedDuringASend(t *testing.T) {
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		rig.CheckExact(t, profile(shell, mpi.Launch(2, mpi.Build(shell, "app", "-pthread", rig.App("freeing.c")))...), shell.Expected())
	})
}

// MPICH does not survive this by itself.
func TestHandlesFreedDuringACollective(t *testing.T) {
	mpi := rig.OpenMPI()
	shell := rig.NewShell(t, mpi.Environment...)
	app := mpi.Build(shell, "app", "-pthread", rig.App("freed_under.c"))
	for _, command := range [][]string{{app}, {app, "comm"}} {
		report := sameAsBaseline(shell, mpi.Launch(2, command...)...)
		rig.CheckExact(t, report, shell.Expected())
		if sizes := report.Worlds[0].Sizes; !slices.ContainsFunc(sizes, func(size summary.Size) bool {
			return size.Count == 2 && size.BytesSent == 400
		}) {
			t.Errorf("both ranks' broadcasts were of 400 bytes: %+v", sizes)
		}
	}
}

func TestRequestsThatStartReplaces(t *testing.T) {
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		launch := mpi.Launch(2, mpi.Build(shell, "app", rig.App("restarts.c")))
		result, report := shell.Profile(launch...)
		if strings.HasPrefix(mpi.Name, "openmpi") && result.Stdout != "18 replaced\n" {
			t.Errorf("Open MPI did not replace the requests: %+v", result)
		}
		rig.CheckExact(t, report, shell.Expected())
		traced(shell, 0, launch...)
		shell.Must(rig.Commprof(), "predict", "out")
	})
}

func TestThreadsThatTakeTurnsAllCount(t *testing.T) {
	for name, arguments := range map[string][]string{"short": nil, "pooled": {"pool"}} {
		t.Run(name, func(t *testing.T) {
			mpi := rig.OpenMPI()
			shell := rig.NewShell(t, mpi.Environment...)
			result, report := shell.Profile(mpi.Launch(2,
				append([]string{mpi.Build(shell, "app", "-pthread", rig.App("relay.c"))}, arguments...)...)...)
			rig.CheckExact(t, report, shell.Expected())
			waited, _ := strconv.ParseFloat(strings.TrimSpace(result.Stdout), 64)
			if got := report.Worlds[0].PerRank[0].MPISeconds; waited < 0.5 ||
				math.Abs(got-waited) > waited/5 || report.Health == "healthy" {
				t.Errorf("rank 0 waited %v s, and the report has %v s and says %q", waited, got, report.Health)
			}
		})
	}
}

package probe_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"commprof/test/rig"
)

func regionsFolder() string { return rig.Path("build", "include") }

func checkNestedRegions(t *testing.T, report rig.Report) {
	t.Helper()
	world := rig.OnlyWorld(t, report)
	var got []string
	for _, region := range world.Regions {
		counts := map[string]uint64{}
		for _, call := range region.Calls {
			counts[call.Name] = call.Count
		}
		got = append(got, fmt.Sprint(region.Name, " ", region.Visits, counts, region.Matrix))
		if region.MPISeconds <= 0 || region.MPISeconds > region.RankSeconds ||
			region.Seconds > world.Seconds || len(region.Sites) != len(region.Calls) {
			t.Errorf("%+v", region)
		}
	}
	want := []string{
		"solve 6 map[MPI_Barrier:6 MPI_Sendrecv_replace:6] [{0 1 {3 300}} {1 0 {3 300}}]",
		"solve/halo 6 map[MPI_Sendrecv_replace:6] [{0 1 {3 300}} {1 0 {3 300}}]",
	}
	if !slices.Equal(got, want) || world.Matrix[0].Bytes != 307 {
		t.Errorf("got %q, and in all %v", got, world.Matrix)
	}
}

// Each program is built without commprof's libraries, and its baseline runs without the probe.
func TestRegions(t *testing.T) {
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		app := mpi.Build(shell, "app", "-pthread", "-fno-pie", "-no-pie", "-I"+regionsFolder(), rig.App("regions.c"))
		report := sameAsBaseline(shell, mpi.Launch(2, app, "nested")...)
		checkNestedRegions(t, report)
		if len(report.Worlds[0].PAPI) == 0 {
			t.Skip("the regions are right, but their events cannot be checked: none was counted here")
		}
		solve := report.Worlds[0].Regions[0]
		checkBetween(t, "the region's task clock", solve.PAPI[taskClock].Total, 0.11e9, 1.05e9*solve.RankSeconds)
	})
}

func TestRegionsInFortran(t *testing.T) {
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		if len(mpi.Fortran) == 0 {
			t.Skip("this library has no bindings for gfortran")
		}
		sources := []string{"-o", "fortran", regionsFolder() + "/commprof.f90", rig.App("regions.f90")}
		shell.Must(slices.Concat(mpi.Fortran, sources, mpi.Link)...)
		checkNestedRegions(t, sameAsBaseline(shell, mpi.Launch(2, "./fortran")...))
	})
}

func TestRegionsInPython(t *testing.T) {
	mpi := rig.OpenMPI()
	shell := rig.NewShell(t, append(mpi.Environment, "PYTHONPATH="+regionsFolder(), "PYTHONDONTWRITEBYTECODE=1")...)
	checkNestedRegions(t, sameAsBaseline(shell, mpi.Launch(2, "/usr/bin/python3", rig.App("regions.py"))...))
}

func TestAPauseLeavesCallsAndTimeOut(t *testing.T) {
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		report := sameAsBaseline(shell,
			mpi.Launch(2, mpi.Build(shell, "app", "-pthread", "-I"+regionsFolder(), rig.App("regions.c")), "pause")...)
		rig.CheckExact(t, report, shell.Expected())
		rig.CheckExplains(t, report, "MPI_Pcontrol")
		if world := report.Worlds[0]; world.PausedSeconds < 0.9 || world.Seconds < 0.5 || world.RankSeconds > 2*world.Seconds-0.9 {
			t.Errorf("%v s paused, %v s counted, in a run of %v s", world.PausedSeconds, world.RankSeconds, world.Seconds)
		}
	})
}

func TestCarelessRegionsLoseNoCall(t *testing.T) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t, mpi.Environment...)
	app := mpi.Build(shell, "app", "-pthread", "-I"+regionsFolder(), rig.App("regions.c"))
	report := sameAsBaseline(shell, mpi.Launch(2, app, "careless")...)
	world := rig.OnlyWorld(t, report)
	if len(world.Regions) != 127 || world.Regions[1].Name != "a_b/inner" || world.Regions[2].Name != "a_b/left open" ||
		!strings.HasPrefix(world.Regions[3].Name, "step") || world.Matrix[0].Messages != 201 {
		t.Errorf("%d regions, starting %+v; matrix %v", len(world.Regions), world.Regions[:3], world.Matrix)
	}
	rig.CheckExplains(t, report, `commprof_end("a/b")`)
	rig.CheckExplains(t, report, "Some regions", "more than 127")

	_, report = shell.Profile(mpi.Launch(1, app, "killed")...)
	checkBetween(t, "a killed rank's open region", rig.OnlyWorld(t, report).Regions[0].Seconds, 0.3, 5)
}

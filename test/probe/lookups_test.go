package probe_test

import (
	"slices"
	"strings"
	"testing"

	"commprof/analysis/summary"
	"commprof/probe/calls"
	"commprof/test/rig"
)

func TestTheProcessHasJustTheNamesOfItsMPI(t *testing.T) {
	var names []string
	for _, call := range calls.All() {
		fortran := strings.ToLower(call.Name)
		names = append(names, call.Name, call.Name+"_c", "P"+call.Name,
			"MPIX"+call.Name[3:], fortran+"_", fortran+"_f08_", fortran+"_f08ts_")
	}
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		// Hydra takes only so many arguments.
		app := mpi.Build(shell, "app", rig.App("asks.c"))
		launch := mpi.Launch(2, "sh", "-c", `exec "$0" $(cat "$1")`, app, shell.Write("names", strings.Join(names, "\n")))
		rig.CheckExact(t, sameAsBaseline(shell, launch...), shell.Expected())
	})
}

func TestAProgramWithoutMPIFindsNone(t *testing.T) {
	shell := rig.NewShell(t)
	shell.Must("cc", "-o", "app", rig.App("weak.c"))
	if result, _ := shell.Profile("./app"); result.Stdout != "serial\n" || result.Status != 0 {
		t.Errorf("%+v", result)
	}
}

func TestEveryWayInIsCounted(t *testing.T) {
	for name, flags := range map[string][]string{
		"lazy":          {"-Wl,-z,lazy"},
		"bound at once": {"-O2", "-fno-plt", "-Wl,-z,now,-z,relro"},
		"fixed address": {"-fno-pie", "-no-pie", "-Wl,--hash-style=sysv"},
		"for gprof":     {"-pg"},
	} {
		t.Run(name, func(t *testing.T) {
			rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
				plugin := mpi.Build(shell, "libsolver.so", "-shared", "-fPIC", rig.App("solver.c"))
				arguments := append(slices.Clone(flags), rig.App("ways_in.c"))
				if strings.HasPrefix(mpi.Name, "openmpi") {
					arguments = append(arguments, "-fPIC") // or the program has copies of the handles, which RTLD_DEEPBIND does not see
				}
				app := mpi.Build(shell, "app", arguments...)
				rig.CheckExact(t, sameAsBaseline(shell, mpi.Launch(2, app, plugin)...), shell.Expected())
			})
		})
	}
}

func startAndEnd(ranks uint64, others ...string) rig.Traffic {
	traffic := rig.NewTraffic()
	for _, name := range append(others, "MPI_Init", "MPI_Finalize") {
		traffic.Calls[name] = rig.Amount{Count: ranks}
	}
	return traffic
}

func TestCallsThroughTheLibrarysHandle(t *testing.T) {
	shell := rig.NewShell(t, rig.MPICH().Environment...)
	for _, flags := range [][]string{{"-O2"}, {"-pg", "-rdynamic"}} {
		shell.Must(append([]string{"cc", "-o", "host", rig.App("host.c"), "-ldl"}, flags...)...)
		rig.CheckExact(t, sameAsBaseline(shell, "./host", "libmpich.so.12", "MPI_Init", "MPI_Finalize"), startAndEnd(1))
	}
}

func TestCallsFromALibrarysConstructor(t *testing.T) {
	source := "#include <mpi.h>\n__attribute__((constructor)) static void early(void) { MPI_Init(0, 0); MPI_Barrier(MPI_COMM_WORLD); }\n" +
		"int last(void) { return MPI_Finalize(); }\n"
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		library := mpi.Build(shell, "libearly.so", "-shared", "-fPIC", "-Wl,-z,now", shell.Write("early.c", source))
		shell.Must("cc", "-o", "host", rig.App("host.c"), "-ldl")
		linked := mpi.Build(shell, "linked", shell.Write("linked.c", "int last(void);\nint main(void) { return last(); }\n"), library)
		for _, command := range [][]string{{linked}, {"./host", library, "last"}} {
			rig.CheckExact(t, profile(shell, mpi.Launch(2, command...)...), startAndEnd(2, "MPI_Barrier"))
		}
	})
}

func TestAPluginIsNamedAfterTheProgramHasMoved(t *testing.T) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t, mpi.Environment...)
	mpi.Build(shell, "libsolver.so", "-shared", "-fPIC", rig.App("solver.c"))
	report := profile(shell, mpi.Build(shell, "app", rig.App("wanderer.c")))
	checkPlace(t, sitesOf(report, "MPI_Barrier"), "solver_solve", "solver.c", "MPI_Barrier(")
}

func TestBesideAnotherTool(t *testing.T) {
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		tool := mpi.Build(shell, "libtool.so", "-shared", "-fPIC", rig.App("other_tool.c"))
		app := mpi.Build(shell, "ring", rig.App("ring.c"))
		for name, c := range map[string]struct {
			shell   rig.Shell
			command []string
		}{
			"preloaded by the user": {shell.With("LD_PRELOAD=" + tool), []string{app}},
			"linked as a library":   {shell, []string{mpi.Build(shell, "linked", rig.App("ring.c"), tool)}},
			"put ahead of ours":     {shell, []string{"sh", "-c", `LD_PRELOAD=$0:$LD_PRELOAD exec "$1"`, tool, app}},
			"inside":                {shell, []string{mpi.Build(shell, "inside", rig.App("ring.c"), rig.App("other_tool.c"))}},
		} {
			result, report := c.shell.Profile(mpi.Launch(2, c.command...)...)
			if strings.Count(result.Stdout, "the other tool saw 10 sends") != 2 || result.Status != 0 {
				t.Errorf("%s: %+v", name, result)
			}
			rig.CheckExact(t, report, rig.RingTraffic(2))
			if name != "inside" {
				checkPlace(t, sitesOf(report, "MPI_Send"), "main", "ring.c", "MPI_Send(")
			}
		}
	})
}

func TestAnAwkwardTool(t *testing.T) {
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		tool := mpi.Build(shell, "libtool.so", "-shared", "-fPIC", rig.App("awkward_tool.c"))
		report := profile(shell, mpi.Launch(2, mpi.Build(shell, "app", "-DPROGRAM", rig.App("awkward_tool.c"), tool))...)
		rig.CheckExact(t, report, shell.Expected())
		checkPlace(t, sitesOf(report, "MPI_Barrier"), "meet_further_down", "awkward_tool.c", "CALL(Barrier")
		// Rank 1 sleeps for 0.5 s at the end, and rank 0 waits for it within the tool's MPI_Finalize.
		if !slices.ContainsFunc(report.Worlds[0].Calls, func(call summary.Call) bool {
			return call.Name == "MPI_Finalize" && call.Seconds > 0.3
		}) {
			t.Errorf("%+v", report.Worlds[0].Calls)
		}
	})
}

func TestCraysStepsStayApart(t *testing.T) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t, append(mpi.Environment, "PMI_JOBID=7", "LD_PRELOAD="+rig.Probe(), "COMMPROF_DIR=.")...)
	app := mpi.Build(shell, "ring", rig.App("ring.c"))
	for _, step := range []string{"7.0", "7.1", "7.1"} {
		shell.With("PALS_APID=" + step).Must(app)
	}
	keys := strings.Fields(shell.Must("sh", "-c", "grep -aoh 'pals:[0-9.:]*' *.segment | sort"))
	if !slices.Equal(keys, []string{"pals:7.0:7", "pals:7.1:7", "pals:7.1:7"}) {
		t.Errorf("the worlds are named %q", keys)
	}
}

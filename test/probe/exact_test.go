// Package probe_test runs the built probe inside real MPI programs, on one node.
package probe_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"commprof/analysis/summary"
	"commprof/probe/calls"
	"commprof/test/rig"
)

// profile runs a command that must succeed.
func profile(shell rig.Shell, words ...string) rig.Report {
	shell.T.Helper()
	result, report := shell.Profile(words...)
	if result.Status != 0 {
		shell.T.Fatalf("status %d\n%s%s", result.Status, result.Stdout, result.Stderr)
	}
	return report
}

// family is a program that states its own traffic.
type family struct {
	name  string
	ranks int
}

func families() []family {
	return []family{{"point_to_point", 3}, {"collectives", 3}, {"communicators", 4}, {"one_sided", 2}, {"file_io", 2}}
}

func TestEveryCall(t *testing.T) {
	for _, family := range families() {
		for _, form := range []string{"PLAIN", "LARGE"} {
			t.Run(family.name+"/"+form, func(t *testing.T) {
				rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
					if form == "LARGE" && mpi.Standard < 40 {
						t.Skip("this library has no large-count calls")
					}
					app := mpi.Build(shell, "app", "-D"+form, rig.App(family.name+".c"))
					report := profile(shell, mpi.Launch(family.ranks, app)...)
					rig.CheckExact(t, report, shell.Expected())
					if library := report.Worlds[0].Library; !strings.HasPrefix(library, mpi.Library) {
						t.Errorf("the library is %q, want %s", library, mpi.Library)
					}
				})
			})
		}
	}
}

func TestCollectivesAreKeptPerCommunicator(t *testing.T) {
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		world := rig.OnlyWorld(t, profile(shell, mpi.Launch(4, mpi.Build(shell, "app", rig.App("communicators.c")))...))
		var got []string
		for _, entry := range world.Communicators {
			got = append(got, fmt.Sprint("communicator ", entry.Size))
			if entry.Count != uint64(entry.Size) {
				t.Errorf("want one barrier from each member: %+v", entry)
			}
		}
		want := slices.DeleteFunc(shell.ExpectedLines(), func(line string) bool { return !strings.HasPrefix(line, "communicator") })
		slices.Sort(got)
		slices.Sort(want)
		if difference := cmp.Diff(want, got); difference != "" {
			t.Error(difference)
		}
	})
}

func TestSizeClasses(t *testing.T) {
	mpi := rig.OpenMPI()
	shell := rig.NewShell(t, mpi.Environment...)
	world := rig.OnlyWorld(t, profile(shell, mpi.Launch(4, mpi.Build(shell, "ring", rig.App("ring.c")))...))
	want := []summary.Size{
		{Call: "MPI_Allreduce", MinBytes: 16, MaxBytes: 31, Count: 4, BytesSent: 96},
		{Call: "MPI_Bcast", MinBytes: 64, MaxBytes: 127, Count: 4, BytesSent: 100},
		{Call: "MPI_Send", MinBytes: 512, MaxBytes: 1023, Count: 10, BytesSent: 10000},
		{Call: "MPI_Send", MinBytes: 1024, MaxBytes: 2047, Count: 10, BytesSent: 20000},
		{Call: "MPI_Send", MinBytes: 2048, MaxBytes: 4095, Count: 20, BytesSent: 70000},
	}
	if difference := cmp.Diff(want, world.Sizes); difference != "" {
		t.Error(difference)
	}
}

func TestSessions(t *testing.T) {
	for name, arguments := range map[string][]string{"alone": nil, "mixed": {"mixed"}} {
		t.Run(name, func(t *testing.T) {
			rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
				if mpi.Library == rig.OpenMPI().Library {
					t.Skip("this library has no Sessions")
				}
				app := mpi.Build(shell, "app", rig.App("sessions.c"))
				report := profile(shell, mpi.Launch(2, append([]string{app}, arguments...)...)...)
				rig.CheckExact(t, report, shell.Expected())
			})
		})
	}
}

func TestSpawnedWorldsStayApart(t *testing.T) {
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		report := profile(shell, mpi.Launch(2, mpi.Build(shell, "app", rig.App("spawn.c")))...)
		if len(report.Worlds) != 2 || !report.Complete {
			t.Fatalf("want 2 complete worlds, found %d; %+v", len(report.Worlds), report.NotMeasured)
		}
		parents, children := report.Worlds[0], report.Worlds[1]
		if len(parents.Matrix) != 0 || parents.OffMatrix.OtherWorlds != (summary.Traffic{Messages: 2, Bytes: 80}) {
			t.Errorf("the parents sent %+v and %+v", parents.Matrix, parents.OffMatrix)
		}
		if count := rig.TrafficOf(parents).Calls["MPI_Comm_spawn"].Count; count != 2 {
			t.Errorf("%d spawn calls, want 2", count)
		}
		if difference := cmp.Diff(map[[2]int]rig.Amount{{0, 1}: {Count: 1, Bytes: 4}, {1, 0}: {Count: 1, Bytes: 4}},
			rig.TrafficOf(children).Matrix); difference != "" {
			t.Error(difference)
		}
	})
}

func TestSuccessiveAndSimultaneousLaunchesStayApart(t *testing.T) {
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		launch := strings.Join(mpi.Launch(2, mpi.Build(shell, "ring", rig.App("ring.c"))), " ")
		report := profile(shell, "sh", "-ec", fmt.Sprintf("mkdir a b; %s; TMPDIR=$PWD/a %[1]s & TMPDIR=$PWD/b %[1]s; wait", launch))
		if len(report.Worlds) != 3 || !report.Complete {
			t.Fatalf("want 3 complete worlds, found %d; %+v", len(report.Worlds), report.NotMeasured)
		}
		for _, world := range report.Worlds {
			if difference := cmp.Diff(rig.RingTraffic(2), rig.TrafficOf(world)); difference != "" {
				t.Error(difference)
			}
		}
	})
}

func TestThreads(t *testing.T) {
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		app := mpi.Build(shell, "app", "-pthread", rig.App("threads.c"))
		rig.CheckExact(t, profile(shell, mpi.Launch(1, app, "8", "5000")...), shell.Expected())
	})
}

func TestFullTablesKeepTotalsExact(t *testing.T) {
	for _, c := range []struct {
		source    string
		arguments []string
		explained string
	}{{"threads.c", []string{"300", "20"}, "More than 256 threads"}, {"hazards.c", []string{"overflow"}, "filled its table"}} {
		mpi := rig.OpenMPI()
		shell := rig.NewShell(t, mpi.Environment...)
		app := mpi.Build(shell, "app", "-pthread", rig.App(c.source))
		report := profile(shell, mpi.Launch(1, append([]string{app}, c.arguments...)...)...)
		rig.CheckExact(t, report, shell.Expected())
		rig.CheckExplains(t, report, c.explained, `"other"`, "still exact")
		if !slices.ContainsFunc(report.Worlds[0].Sites, func(site summary.Site) bool { return site.Function == "other" }) {
			t.Error(`no site is "other"`)
		}
	}
}

func TestHotPollsAreCountedExactlyAndLabelled(t *testing.T) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t, mpi.Environment...)
	report := profile(shell, mpi.Launch(1, mpi.Build(shell, "app", rig.App("hazards.c")), "poll")...)
	rig.CheckExact(t, report, shell.Expected())
	world := report.Worlds[0]
	polls := world.Calls[slices.IndexFunc(world.Calls, func(call summary.Call) bool { return call.Name == "MPI_Iprobe" })]
	if polls.Untimed == 0 || polls.Untimed >= polls.Count || polls.Seconds <= 0 || polls.Seconds > world.Seconds {
		t.Errorf("in a run of %v s: %+v", world.Seconds, polls)
	}
	rig.CheckContains(t, shell.Must("cat", "out/report.txt"), "~ marks an estimate")
}

func TestMessageAbove2GiB(t *testing.T) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t, mpi.Environment...)
	rig.CheckExact(t, profile(shell, mpi.Launch(2, mpi.Build(shell, "app", rig.App("hazards.c")), "huge")...), shell.Expected())
}

// probeSources returns the compiler's arguments that build some of the probe's files into a program.
func probeSources(names ...string) []string {
	paths := []string{"-iquote", rig.Path("probe")}
	for _, name := range names {
		paths = append(paths, rig.Path("probe", name))
	}
	return paths
}

func TestDescriptionMatchesHeader(t *testing.T) {
	rig.EachMPI(t, func(_ *testing.T, mpi rig.MPI, shell rig.Shell) {
		app := mpi.Build(shell, "app",
			append(probeSources("mpi/abi.c", "loader/dynamic.c", "loader/symbols.c", "runtime/text.c"), rig.App("constants.c"))...)
		shell.Must(mpi.Launch(1, app)...)
	})
}

// A wrapper with too few arguments would corrupt the call, and no compiler checks them.
func TestTableMatchesHeader(t *testing.T) {
	local, err := os.ReadFile("testdata/local-calls.txt")
	if err != nil {
		t.Fatal(err)
	}
	isLocal := regexp.MustCompile(`^MPI_(` +
		strings.Join(strings.Fields(regexp.MustCompile(`#.*`).ReplaceAllString(string(local), "")), "|") + `)(_c|_x)?$`)
	arguments := map[string]int{}
	for _, call := range calls.All() {
		arguments[call.Name] = len(call.Parameters)
		if call.Large {
			arguments[call.Name+"_c"] = len(call.Parameters)
		}
	}
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		header := shell.Must(append(slices.Clone(mpi.C), "-E", shell.Write("header.c", "#include <mpi.h>\n"))...)
		prototypes := regexp.MustCompile(`\bint\s+(MPI_\w+)\s*\(([^()]*)\)`).FindAllStringSubmatch(header, -1)
		if len(prototypes) < 300 {
			t.Fatalf("found only %d prototypes", len(prototypes))
		}
		for _, prototype := range prototypes {
			name, count := prototype[1], strings.Count(prototype[2], ",")+1
			if strings.TrimSpace(prototype[2]) == "void" {
				count = 0
			}
			if ours, wrapped := arguments[name]; wrapped && ours != count {
				t.Errorf("%s has %d arguments, and the table gives %d", name, count, ours)
			} else if !wrapped && !isLocal.MatchString(name) {
				t.Errorf("%s is neither wrapped nor listed as local", name)
			}
		}
	})
}

// Ten polls sleep for 20 ms each, with as much sleep outside MPI. Sampling may miss the first, and must invent none.
func TestRareSlowPollsAreNeitherLostNorMultiplied(t *testing.T) {
	mpi := rig.OpenMPI()
	shell := rig.NewShell(t, mpi.Environment...)
	report := profile(shell, mpi.Launch(1, mpi.Build(shell, "app", rig.App("hazards.c")), "uneven")...)
	rig.CheckExact(t, report, shell.Expected())
	if world := report.Worlds[0]; world.MPISeconds < 0.15 || world.Seconds-world.MPISeconds < 0.199 {
		t.Errorf("%v s of %v s in MPI", world.MPISeconds, world.Seconds)
	}
}

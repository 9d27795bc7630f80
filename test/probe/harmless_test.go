package probe_test

import (
	"debug/elf"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"commprof/test/rig"
)

// sameAsBaseline runs a command without and with commprof, and compares output and status.
func sameAsBaseline(shell rig.Shell, words ...string) rig.Report {
	shell.T.Helper()
	baseline := shell.Run(words...)
	shell.Must("sh", "-c", "rm -f expected-*")
	profiled, report := shell.Profile(words...)
	if profiled.Stdout != baseline.Stdout || profiled.Status != baseline.Status ||
		!strings.HasPrefix(profiled.Stderr, baseline.Stderr+"\n") {
		shell.T.Errorf("without commprof: %+v\nwith it: %+v", baseline, profiled)
	}
	return report
}

func checkUnseen(t *testing.T, report rig.Report, phrases ...string) {
	t.Helper()
	if len(report.Worlds) != 0 {
		t.Errorf("found %d worlds, want none rather than zeros", len(report.Worlds))
	}
	rig.CheckExplains(t, report, phrases...)
}

func TestHazardsChangeNothing(t *testing.T) {
	for _, hazard := range []string{"fork", "unwind", "callback", "lopsided", "state"} {
		t.Run(hazard, func(t *testing.T) {
			rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
				report := sameAsBaseline(shell, mpi.Launch(2, mpi.Build(shell, "app", rig.App("hazards.c")), hazard)...)
				rig.CheckExact(t, report, shell.Expected())
			})
		})
	}
}

func TestAJumpOutOfMPIWithoutUnwindTables(t *testing.T) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t, mpi.Environment...)
	app := mpi.Build(shell, "app", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables", rig.App("hazards.c"))
	rig.CheckExact(t, profile(shell, app, "unwind"), shell.Expected())
}

func TestChildrenInheritNoLockOfTheLoaders(t *testing.T) {
	mpi := rig.OpenMPI()
	shell := rig.NewShell(t, mpi.Environment...)
	shell.Must("cc", "-shared", "-fPIC", "-o", "stub.so", rig.App("serial_stub.c"))
	rig.OnlyWorld(t, profile(shell, mpi.Launch(1, mpi.Build(shell, "app", "-pthread", rig.App("forker.c")), "./stub.so")...))
}

func TestDeadRanksLoseNothing(t *testing.T) {
	for _, hazard := range []string{"exit", "abort", "kill"} {
		t.Run(hazard, func(t *testing.T) {
			rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
				launch := mpi.Launch(2, mpi.Build(shell, "app", rig.App("hazards.c")), hazard)
				result, report := shell.Profile(launch...)
				// Hydra's status depends on which rank it reaps first.
				if baseline := shell.Run(launch...); result.Status == 0 ||
					strings.HasPrefix(mpi.Name, "openmpi") && result.Status != baseline.Status {
					t.Errorf("status %d, and %d without commprof", result.Status, baseline.Status)
				}
				world := rig.OnlyWorld(t, report)
				calls := rig.TrafficOf(world).Calls
				if report.Complete || world.KilledRanks != 2 || calls["MPI_Barrier"].Count != 2 || calls["MPI_Recv"].Count != 1 {
					t.Errorf("complete %v, %d killed, calls %v", report.Complete, world.KilledRanks, calls)
				}
				rig.CheckExplains(t, report, "ranks 0-1 of app", "Inside MPI_Recv")
			})
		})
	}
}

func TestUnprofiledRankIsNamed(t *testing.T) {
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		app := mpi.Build(shell, "ring", rig.App("ring.c"))
		report := sameAsBaseline(shell, append(mpi.Launch(2, app), ":", "-n", "1", "env", "-u", "LD_PRELOAD", app)...)
		if report.Complete {
			t.Error("the report claims to be complete")
		}
		rig.CheckExplains(t, report, "rank 2 of ring")
	})
}

func TestRemovedSegmentIsStillRead(t *testing.T) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t, mpi.Environment...)
	rig.CheckExact(t, profile(shell, mpi.Launch(2, mpi.Build(shell, "app", rig.App("hazards.c")), "unlink")...), shell.Expected())
}

func TestNoRoomForTheSegment(t *testing.T) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t, append(mpi.Environment, "UCX_TLS=self")...)
	app := mpi.Build(shell, "ring", rig.App("ring.c"))
	checkUnseen(t, sameAsBaseline(shell, "prlimit", "--fsize=1000000", app), "no room", "ulimit -f")
	checkUnseen(t, sameAsBaseline(shell, "env", "COMMPROF_DIR=/nonexistent", app), "No program was seen")
	for name, mount := range map[string]string{"full": "size=64k", "read-only": "ro"} {
		script := `mkdir -p small; mount -t tmpfs -o "$0" tmpfs small; COMMPROF_DIR=small LD_PRELOAD=$1 "$2"; ls small`
		got := shell.Must(inMountNamespace(t, shell, "sh", "-ec", script, mount, rig.Probe(), app)...)
		if want := "1 ranks add up to 0\n" + map[string]string{"full": "marker.no-space\n"}[name]; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func inMountNamespace(t *testing.T, shell rig.Shell, words ...string) []string {
	t.Helper()
	unshare := []string{"unshare", "--map-root-user", "--mount"}
	if os.Geteuid() == 0 {
		unshare = []string{"unshare", "--mount"}
	}
	if result := shell.Run(append(unshare, "true")...); result.Status != 0 {
		t.Skip("mount namespaces are not permitted here:", result.Stderr)
	}
	return append(unshare, words...)
}

func TestDistrustedCycleCounter(t *testing.T) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t, mpi.Environment...)
	library := mpi.Build(shell, "libsolver.so", "-shared", "-fPIC", rig.App("solver.c"))
	app := mpi.Build(shell, "app", rig.App("solver_user.c"), library)
	hide := `mount --bind /dev/null /sys/devices/system/clocksource/clocksource0/available_clocksource; exec "$0"`
	for _, command := range [][]string{{app}, inMountNamespace(t, shell, "sh", "-ec", hide, app)} {
		report := profile(shell, command...)
		// The program sleeps for 0.3 s, which a clock with the wrong rate would misplace.
		if seconds := rig.OnlyWorld(t, report).Seconds; seconds < 0.299 || seconds > report.Job.End.Sub(report.Job.Start).Seconds() {
			t.Errorf("%v: the run took %v s of %v", command, seconds, report.Job.End.Sub(report.Job.Start))
		}
	}
}

func TestHiddenProbeAsInAContainer(t *testing.T) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t, mpi.Environment...)
	app := mpi.Build(shell, "ring", rig.App("ring.c"))
	runtime := shell.Write("apptainer", "#!/bin/sh\nmount -t tmpfs tmpfs "+filepath.Dir(rig.Probe())+` && exec "$1"`)
	result, report := shell.Profile(inMountNamespace(t, shell, runtime, app)...)
	if result.Status != 0 || result.Stdout != "1 ranks add up to 0\n" {
		t.Errorf("%+v", result)
	}
	checkUnseen(t, report, "container", "apptainer")
}

func TestTheExclusionList(t *testing.T) {
	shell := rig.NewShell(t)
	shell.Must("cc", "-o", "solver-2.1", rig.App("weak.c"))
	shell = shell.With("COMMPROF_CONFIG=" + shell.Write("site.toml", "[probe]\nexclude = ['other', 'solver-*']\n"))
	checkUnseen(t, sameAsBaseline(shell, "sh", "-c", "./solver-2.1; true"), "exclusion list")
}

// Started again, the loader would take the program's first argument for the program.
func TestAnExcludedProgramStartedThroughTheLoader(t *testing.T) {
	shell := rig.NewShell(t, "LD_PRELOAD="+rig.Probe(), "COMMPROF_EXCLUDE=echo")
	if got := shell.Must("ld.so", "/bin/echo", "/bin/false"); got != "/bin/false\n" {
		t.Errorf("%q", got)
	}
}

func TestSanitizedProgramsRunUnchanged(t *testing.T) {
	mpi := rig.MPICH()
	for _, sanitizer := range []string{"address", "undefined", "thread"} {
		t.Run(sanitizer, func(t *testing.T) {
			shell := rig.NewShell(t, slices.Concat(mpi.Environment, sanitizerEnvironment())...)
			app := mpi.Build(shell, "ring", "-fsanitize="+sanitizer, rig.App("ring.c"))
			// The script's own ASAN_OPTIONS replaces the one that commprof sets.
			rig.CheckExact(t, sameAsBaseline(shell, mpi.Launch(2, "setarch", "-R", "env", "ASAN_OPTIONS=detect_leaks=0", app)...),
				rig.RingTraffic(2))
		})
	}
}

func TestInertWithoutMPI(t *testing.T) {
	shell := rig.NewShell(t, "LD_BIND_NOW=1")
	script := `for i in $(seq 200); do (ls / | sort | head -n 1) & done >/dev/null; wait; /usr/bin/python3 -c 'print(6 * 7)'
		grep -E '^(Sig(Blk|Ign|Cgt)|Threads)' /proc/self/status; ulimit -n; ls /proc/self/fd; exit 5`
	checkUnseen(t, sameAsBaseline(shell, "prlimit", "--nofile=1024:", "--as=536870912", "sh", "-c", script), "No program was seen")
}

func TestNoSystemCallsPerCall(t *testing.T) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t, append(mpi.Environment, "UCX_TLS=self", "COMMPROF_DIR=.")...)
	app := mpi.Build(shell, "app", "-pthread", rig.App("threads.c"))
	systemCalls := func(preload string) int {
		shell.Must("strace", "-f", "-o", "trace", "-E", "LD_PRELOAD="+preload, app, "1", "50000")
		return strings.Count(shell.Must("cat", "trace"), "\n")
	}
	if added := systemCalls(rig.Probe()) - systemCalls(""); added > 3000 { // start-up, and readings at a bounded rate
		t.Errorf("300,000 MPI calls added %d system calls", added)
	}
	rig.CheckContains(t, shell.Must("ls"), ".segment")
}

// The segment and the probe's own variables are fixed in size, whatever the run's length or rank count.
func TestMemoryIsBounded(t *testing.T) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t, mpi.Environment...)
	shell.With("LD_PRELOAD="+rig.Probe(), "COMMPROF_DIR=.").Must(mpi.Build(shell, "ring", rig.App("ring.c")))
	total, _ := strconv.ParseUint(strings.TrimSpace(shell.Must("sh", "-c", "stat -c %s *.segment")), 10, 64)
	file, err := elf.Open(rig.Probe())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	for _, part := range file.Progs {
		if part.Type == elf.PT_LOAD && part.Flags&elf.PF_W != 0 {
			total += part.Memsz
		}
	}
	if total < 1<<20 || total > 4<<20 {
		t.Errorf("a rank holds %d bytes", total)
	}
}

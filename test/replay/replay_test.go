// Package replay_test replays the traces of real programs.
package replay_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"commprof/analysis/machine"
	"commprof/analysis/replay"
	"commprof/profile"
	"commprof/profile/trace"
	"commprof/test/rig"
)

// checkBounds holds a world to max(useful) <= ideal <= measured, and replays it on other machines.
// It tests the simulated time, as the predicted one is held within those bounds whatever the simulation does.
func checkBounds(t *testing.T, world *profile.World) {
	t.Helper()
	shown := world.Replay
	if shown == nil || shown.Failure != "" {
		t.Fatalf("the replay is %+v", shown)
	}
	predict := func(model *machine.Model) time.Duration {
		result, err := replay.Run(t.Context(), world, model)
		if err != nil {
			t.Fatal(err)
		}
		return result.Simulated
	}
	// The ranks share a node, but each scales its own ticks to the wall clock, and reads its start a little apart from them.
	clocks := 100*time.Microsecond + shown.Measured/1000
	ideal := predict(machine.Ideal())
	if least := leastWork(t, world); least <= 0 || !shown.Prefix && ideal < least || ideal > shown.Measured+clocks {
		t.Errorf("work %v, ideal %v, measured %v", least, ideal, shown.Measured)
	}
	if nearly := predict(machine.Uniform(0, 1e18)); !shown.Prefix && (nearly-ideal).Abs() > time.Microsecond {
		t.Errorf("a network that is nearly ideal takes %v, and the ideal one %v", nearly, ideal)
	}
	slow := machine.Uniform(time.Second, 1e6)
	slow.Placement.RanksPerNode, slow.Cluster.EagerLimit = 2, 1
	if got := predict(slow); got < shown.Ideal+time.Second/2 {
		t.Errorf("a latency of a second gives %v, and none %v", got, shown.Ideal)
	}
}

// leastWork is the most time that any rank spent outside MPI, less the gaps between polls and after them, which may be waiting.
func leastWork(t *testing.T, world *profile.World) (most time.Duration) {
	sources, err := trace.Sources(world)
	if err != nil {
		t.Fatal(err)
	}
	for _, source := range sources {
		var work time.Duration
		var event trace.Event
		for polled := false; source.Next(&event) == nil; polled = event.Polls > 0 {
			if !polled {
				work += event.Compute - event.Between
			}
		}
		most = max(most, work)
	}
	return most
}

func TestEveryKindOfCallReplays(t *testing.T) {
	for name, ranks := range map[string]int{"point_to_point": 3, "collectives": 3, "communicators": 4} {
		t.Run(name, func(t *testing.T) {
			rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
				_, p := shell.Trace(mpi.Launch(ranks, mpi.Build(shell, "app", "-DPLAIN", rig.App(name+".c")))...)
				checkBounds(t, p.Worlds[0])
				longest := slices.MaxFunc(p.Worlds[0].Ranks, func(a, b profile.Rank) int { return int(a.Run - b.Run) }).Run
				if shown := p.Worlds[0].Replay; shown.Prefix || (shown.Measured-longest).Abs() > longest/100 {
					t.Errorf("the run took %v: %+v", longest, shown)
				}
			})
		})
	}
}

func TestLibertiesReplay(t *testing.T) {
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		app, bytes := mpi.Build(shell, "app", rig.App("liberties.c")), "64"
		if strings.HasPrefix(mpi.Name, "openmpi") {
			shell, bytes = shell.With("OMPI_MCA_btl=self,tcp", "OMPI_MCA_btl_tcp_eager_limit=65536"), "40000"
		}
		_, whole := shell.Trace(mpi.Launch(3, app, bytes)...)
		checkBounds(t, whole.Worlds[0])
		shell.Must("rm", "-r", "out")
		_, killed := shell.Trace(mpi.Launch(3, app, bytes, "die")...)
		checkBounds(t, killed.Worlds[0])
		if whole.Worlds[0].Replay.Prefix || !killed.Worlds[0].Replay.Prefix {
			t.Errorf("whole: %+v\nkilled: %+v", whole.Worlds[0].Replay, killed.Worlds[0].Replay)
		}
	})
}

func TestWaitsAreTheTrueOnes(t *testing.T) {
	mpi := rig.OpenMPI()
	shell := rig.NewShell(t, mpi.Environment...)
	shell.Timeout = 5 * time.Minute // on a busy machine, each round waits for a core
	app := mpi.Build(shell, "app", "-O2", "-DSEND=MPI_Send", rig.App("known_waits.c"))
	for call, kind := range map[string]string{"recv": profile.LateSender, "allreduce": profile.LateMember} {
		shell.Must("rm", "-rf", "out")
		result, p := shell.Trace(mpi.Launch(2, app, call, "8", "2000", "sometimes")...)
		truth, err := strconv.ParseFloat(strings.TrimSpace(result.Stdout), 64)
		if err != nil {
			t.Fatal(err, result.Stderr)
		}
		// A rank may lose its CPU between reading the clock and making its call.
		waits := p.Worlds[0].Replay.Waits
		if len(waits) == 0 || waits[0].Kind != kind || waits[0].Site.Line == 0 || math.Abs(waits[0].Time.Seconds()/truth-1) > 0.3 {
			t.Errorf("%s truly waited %g s: %+v", call, truth, p.Worlds[0].Replay)
		}
	}
}

// A replay holds a node's ranks against each other by their starts, so a rank that loses its core must not move its own.
func TestAStallDoesNotMoveARanksStart(t *testing.T) {
	mpi := rig.OpenMPI()
	shell := rig.NewShell(t, mpi.Environment...)
	result, p := shell.Trace(mpi.Launch(1, mpi.Build(shell, "app", "-rdynamic", rig.App("stalled_start.c")))...)
	var resumed, started int64
	if _, err := fmt.Sscan(result.Stdout, &resumed, &started); err != nil {
		t.Fatal(err, result.Stderr)
	}
	const slack = 100 * time.Millisecond // for a wall clock that is being slewed
	if begin := p.Worlds[0].Ranks[0].Begin; time.Unix(0, resumed).Sub(begin) > slack || begin.Sub(time.Unix(0, started)) > slack {
		t.Errorf("MPI_Init returned between %v and %v, and not at %v", time.Unix(0, resumed), time.Unix(0, started), begin)
	}
}

package replay

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"commprof/analysis/machine"
	"commprof/profile"
	"commprof/profile/trace"
	"commprof/report/view/reasons"
	"commprof/test/synthetic"
)

const large = 1 << 20

func TestLargeSendsWaitOnlyIfTheyDid(t *testing.T) {
	waiting := whole(events{lasting(5*ms+us, send(0, 1, large)), work(10 * ms)}, events{lasting(us, recv(5*ms, 0))})
	if shown := analysed(t, waiting); shown.Ideal != 15*ms || waited(shown, profile.LateReceiver) != 5*ms {
		t.Errorf("a send that waited: %+v", shown)
	}
	eager := whole(events{lasting(us, send(0, 1, large)), work(10 * ms)}, events{lasting(us, recv(5*ms, 0))})
	if shown := analysed(t, eager); unbounded(t, eager) != 10*ms || len(shown.Waits) > 0 {
		t.Errorf("a send that did not: %+v", shown)
	}
}

func TestALimitThatWouldDeadlockIsRaised(t *testing.T) {
	world := each(6, func(rank int) events {
		return slices.Repeat(events{lasting(us, send(ms, (rank+1)%6, 5000)), lasting(us, recv(0, (rank+5)%6))}, 3)
	})
	result := run(t, world, model(t, `node = {latency = "10us", bandwidth = "1GB/s", eager_limit = "4KiB"}`))
	if result.EagerLimit != 8192 || result.Predicted != 3*(ms+15*us) {
		t.Errorf("%+v", result)
	}
}

func TestMembersLeaveCollectivesAsTheyDid(t *testing.T) {
	inter := together("barrier", 3, trace.NoPeer, 0, 0)
	inter.Inter = true
	for name, action := range map[string]trace.Action{
		"a broadcast's root": together("bcast", 3, 0, large, large),
		"a reduction's leaf": together("reduce", 3, 2, 8, 8),
		"an empty allreduce": together("allreduce", 3, trace.NoPeer, 0, 0),
		"a scan's first":     together("scan", 3, trace.NoPeer, 8, 8),
		"a group's first":    inter,
	} {
		// Rank 2 joins only once it has heard that rank 0 has left.
		world := whole(
			events{lasting(us, call("Any", ms, action)), lasting(us, send(ms, 2, 8))},
			events{lasting(ms+us, call("Any", 0, action))},
			events{lasting(2*ms+2*us, recv(0, 0)), lasting(us, call("Any", ms, action))})
		if got := unbounded(t, world); got != 3*ms || analysed(t, world).Ideal != 3*ms {
			t.Errorf("with %s leaving early, the ideal time is %v", name, got)
		}
		run(t, world, draw{latency: us}.machine())
	}
}

func TestSpinningIsWaiting(t *testing.T) {
	polling := func(gap time.Duration) *profile.World {
		const polls = 1000
		test := call("Test", ms+polls*gap)
		test.Polls, test.Between, test.Time = polls, polls*gap, 50*ms
		return whole(events{send(2*ms, 1, 8)}, events{call("Irecv", 0, as(1, from(0))), test, call("Test", 0, complete(1)), work(4 * ms)})
	}
	if shown := analysed(t, polling(100)); shown.Ideal != 6*ms || len(shown.Unmodelled) > 0 || waited(shown, profile.LateSender) != ms {
		t.Errorf("polls alone: %+v", shown)
	}
	// The gaps between these polls, 2 ms in all, are useful time to a profile and waiting to a replay. So the lower bound is needed.
	if shown := analysed(t, polling(2*us)); unbounded(t, polling(2*us)) != 6*ms || shown.MostUseful != 7*ms || shown.Ideal != 7*ms ||
		len(shown.Unmodelled) > 0 {
		t.Errorf("polls that yield their core: %+v", shown)
	}
	want := []profile.Unmodelled{{Call: "MPI_Test", Count: 1000, Time: 50 * ms}}
	if shown := analysed(t, polling(20*us)); shown.Ideal != shown.Measured || !slices.Equal(shown.Unmodelled, want) {
		t.Errorf("polls amid work: %+v", shown)
	}
}

func TestUnmodelledCallsKeepTheirTime(t *testing.T) {
	world := each(2, func(int) events {
		return events{lasting(3*ms, call("Win_fence", 2*ms)), lasting(ms, call("File_write", 0))}
	})
	faster := machine.Ideal()
	faster.CPUSpeed = 2
	want := []profile.Unmodelled{{Call: "MPI_Win_fence", Count: 2, Time: 6 * ms}, {Call: "MPI_File_write", Count: 2, Time: 2 * ms}}
	if result := run(t, world, faster); result.Predicted != 5*ms || !slices.Equal(result.Unmodelled, want) {
		t.Errorf("%+v", result)
	}
}

func TestNodesAreAlignedByCausality(t *testing.T) {
	// Rank 1 leaves MPI_Init 5 ms late, which only the second barrier shows. Its node's clock is an hour behind.
	world := whole(events{lasting(5*ms, barrierOf(0, 2)), barrierOf(10*ms, 2)}, events{barrierOf(0, 2), lasting(4*ms, barrierOf(6*ms, 2))})
	world.Ranks[1].Node, world.Ranks[1].Begin = "node2", world.Start.Add(-time.Hour)
	if starts, err := Starts(t.Context(), world); err != nil || !slices.Equal(starts, []time.Duration{0, 5 * ms}) {
		t.Errorf("the ranks start at %v: %v", starts, err)
	}
	if shown := analysed(t, world); shown.Ideal != 15*ms || waited(shown, profile.LateMember) != 9*ms {
		t.Errorf("%+v", shown)
	}
}

func TestDriftDoesNotBecomeWaiting(t *testing.T) {
	// Each round, rank 0 works for 1 ms and rank 1 waits for it. Rank 1's clock loses a thousandth.
	const rounds = 5000
	world := whole(
		slices.Repeat(events{send(ms, 1, 8), lasting(4*us, recv(0, 1))}, rounds),
		slices.Repeat(events{lasting(ms+3*us, recv(0, 0)), send(0, 0, 8)}, rounds))
	world.Ranks[1].Node = "node2"
	shown := analysed(t, world)
	if late := waited(shown, profile.LateSender); (late-rounds*ms).Abs() > rounds*5*us || (shown.Ideal-rounds*ms).Abs() > ms {
		t.Errorf("%+v", shown)
	}
}

func TestDriftIsWhyTheIdealTimeIsHeldToTheMeasured(t *testing.T) {
	// The ranks work in turn for 1 ms, and each one's clock makes the other's turn 1 us shorter.
	const rounds = 100
	world := whole(
		slices.Repeat(events{send(ms, 1, 8), lasting(ms-us, recv(0, 1))}, rounds),
		slices.Repeat(events{lasting(ms-us, recv(0, 0)), send(ms, 0, 8)}, rounds))
	world.Ranks[1].Node = "node2"
	result := run(t, world, machine.Ideal())
	if result.Simulated != 2*rounds*ms || result.Measured != rounds*(2*ms-us) || result.Predicted != result.Measured {
		t.Errorf("%+v", result)
	}
	if slow := run(t, world, machine.Uniform(us, 0)); slow.Predicted != slow.Simulated || slow.Predicted <= result.Simulated {
		t.Errorf("a network that takes time is not held back: %+v", slow)
	}
}

func TestTheCriticalPathFollowsWhoWasWaitedFor(t *testing.T) {
	const rounds = 3 * leastCompaction / 8
	at := func(function string, event trace.Event) trace.Event {
		event.Place.Site.Function = function
		return event
	}
	world := whole(
		slices.Repeat(events{at("slow", lasting(1, send(500, 1, 8))), at("idle", lasting(210, recv(100, 1)))}, rounds),
		slices.Repeat(events{at("in", lasting(305, recv(200, 0))), at("back", lasting(6, send(300, 0, 8)))}, rounds))
	got := map[string][2]time.Duration{}
	for _, step := range analysed(t, world).Path {
		got[step.Site.Function] = [2]time.Duration{step.Compute, step.InCall}
	}
	for function, want := range map[string][2]time.Duration{"slow": {500, 0}, "in": {0, 5}, "back": {300, 0}, "idle": {0, 6}} {
		if got[function] != [2]time.Duration{rounds * want[0], rounds * want[1]} {
			t.Errorf("%s has %v in %d rounds of %v", function, got[function], rounds, want)
		}
	}
}

func TestACutTraceReplaysAsFarAsAllAgree(t *testing.T) {
	round := events{lasting(ms, barrierOf(2*ms, 3))}
	world := synthetic.Traced(slices.Repeat(round, 7), slices.Repeat(round, 4), append(slices.Repeat(round, 10), synthetic.Finalize(0)))
	if shown := analysed(t, world); !shown.Prefix || shown.Events != 12 || shown.Measured != 14*ms || shown.Ideal != 10*ms {
		t.Errorf("%+v", shown)
	}
	streaming := synthetic.Traced(slices.Repeat(events{send(us, 1, 8)}, 100*mostBacklog), slices.Repeat(events{recv(us, 0)}, 10))
	if result := run(t, streaming, machine.Ideal()); !result.Prefix || result.Events > 2*mostBacklog {
		t.Errorf("a sender to a rank whose trace has ended: %+v", result)
	}
}

func TestFaultsAreNamed(t *testing.T) {
	synchronous := to(1, 8)
	synchronous.Mode = trace.Synchronous
	bcast := func(root int) trace.Event { return call("Bcast", 0, together("bcast", 2, root, 8, 8)) }
	both := events{
		call("Irecv", 0, as(1, from(1))), call("Irecv", 0, as(2, tagged(7, from(1)))), call("Waitall", 0, complete(1), complete(2)),
	}
	lacking := whole(nil, nil)
	lacking.Ranks[1].Trace = nil
	for want, world := range map[string]*profile.World{
		"rank 1, event 2 (MPI_Recv): rank 0 never sends the message with tag 0": whole(events{send(0, 1, 8)},
			events{recv(0, 0), recv(0, 0)}),
		"rank 0, event 3 (MPI_Waitall): rank 1 never sends the message with tag 7": whole(both, events{send(0, 0, 8)}),
		"rank 1 never joins this neighbourhood collective": whole(
			events{call("Neighbor_alltoall", 0, tagged(trace.NoTag, from(1)))}, nil),
		"rank 2, event 1 (MPI_Recv): rank 1 never sends": whole(events{recv(0, 2)}, nil, events{recv(0, 1)}),
		"rank 1, event 1 (MPI_Recv): deadlock: it waits for rank 0, which is itself": whole(events{recv(0, 1), send(0, 1, 8)},
			events{recv(0, 0), send(0, 0, 8)}),
		"rank 0, event 1 (MPI_Ssend): rank 1 never receives": whole(events{call("Ssend", 0, synchronous)}, nil),
		"rank 0, event 2 (MPI_Barrier): rank 1 never joins this barrier": whole(events{barrierOf(0, 2), barrierOf(0, 2)},
			events{barrierOf(0, 2)}),
		"rank 0, event 1 (MPI_Bcast): rank 1 never joins this bcast":            whole(events{bcast(0)}, nil),
		"rank 0, event 1 (MPI_Barrier): only 1 of the communicator's 2 members": whole(events{barrierOf(0, 2)}, nil, nil),
		"rank 1, event 1 (MPI_Bcast): this is bcast with root 1, but the other": whole(events{bcast(0)}, events{bcast(1)}),
		"rank 2, event 1 (MPI_Barrier): its communicator has 2 members, and all are": each(3, func(int) events {
			return events{barrierOf(0, 2)}
		}),
		"rank 1, event 1 (MPI_Barrier): its communicator has 3 members here, and 2": whole(events{barrierOf(0, 2)},
			events{barrierOf(0, 3)}, nil),
		"rank 0, event 1 (MPI_Send): 18446744073709551615 bytes cannot be right": whole(events{send(0, 0, 1<<64-1)}),
		"only 1 of the 2 ranks": lacking,
	} {
		if _, err := Run(t.Context(), world, machine.Uniform(us, 1e9)); !strings.Contains(worded(err), want) {
			t.Errorf("want %q, got %v", want, err)
		}
		if err := Annotate(t.Context(), &profile.Profile{Worlds: []*profile.World{world}}); err != nil ||
			!strings.Contains(reasons.ReplayFailure(world.Replay.ReplayFailure), want) {
			t.Errorf("want the failure %q, got %+v, %v", want, world.Replay, err)
		}
	}
}

func TestAModelMustCoverTheJob(t *testing.T) {
	const free = `{latency = "0", bandwidth = "infinite"`
	for source, want := range map[string]string{
		"node = " + free + "}\nplacement.ranks_per_node = 2": "no [cluster] section",
		"cluster = " + free + "}":                            "no [node] section",
		"node = " + free + "}\nplacement.nodes = [0, 0]":     "places 2 ranks, but the job has 3",
		"wan = " + free + ", flight = [[0, 0], [0, 0]]}\nplacement = {ranks_per_node=1, " +
			"nodes_per_cluster=1}": "for 2 clusters, but its placement makes 3",
	} {
		if _, err := Run(t.Context(), whole(nil, nil, nil), model(t, source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestACancelledReplayStopsAndLeavesNothing(t *testing.T) {
	world := each(2, func(int) events { return slices.Repeat(events{barrierOf(us, 2)}, 10*workPerCheck) })
	ctx, cancel := context.WithCancel(t.Context())
	s, _ := newSimulation(ctx, world, machine.Ideal(), []float64{0, 0})
	cancel()
	if err := s.run(); !errors.Is(err, context.Canceled) || s.ranks[0].events > workPerCheck {
		t.Errorf("%v after %d events", err, s.ranks[0].events)
	}
	if err := Annotate(ctx, &profile.Profile{Worlds: []*profile.World{world}}); !errors.Is(err, context.Canceled) || world.Replay != nil {
		t.Errorf("%v, with %+v", err, world.Replay)
	}
}

func TestMemoryDoesNotFollowTheLength(t *testing.T) {
	bcast := func(compute time.Duration) trace.Event { return call("Bcast", compute, together("bcast", 2, 0, 8, 8)) }
	release := as(1, trace.Action{Kind: trace.Release})
	for name, turn := range map[string]func(i int) (first, second trace.Event){
		"a sender far ahead": func(int) (_, _ trace.Event) { return send(1, 1, 8), recv(ms, 0) },
		"a root far ahead":   func(int) (_, _ trace.Event) { return bcast(1), bcast(ms) },
		"freed requests":     func(int) (_, _ trace.Event) { return call("Isend", 1, as(1, to(1, 8)), release), recv(ms, 0) },
		"a new tag each time": func(i int) (_, _ trace.Event) {
			return call("Send", 1, tagged(i, to(1, 8))), call("Recv", ms, tagged(i, from(0)))
		},
		"a new communicator each time": func(i int) (_, _ trace.Event) {
			event := barrierOf(1, 2)
			event.Actions[0].Comm = uint64(i)
			return event, event
		},
	} {
		var ranks [2]events
		for i := range 60000 {
			first, second := turn(i)
			ranks[0], ranks[1] = append(ranks[0], first), append(ranks[1], second)
		}
		world := whole(ranks[0], ranks[1])
		for _, paths := range []*paths{nil, newPaths()} {
			before := liveBytes()
			s, err := simulate(t.Context(), world, machine.Uniform(us, 1e6), paths)
			if kept := liveBytes() - before; err != nil || kept > 7<<20 {
				t.Errorf("with %s a replay keeps %d bytes: %v", name, kept, err)
			}
			runtime.KeepAlive(s)
		}
	}
}

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestATraceCannotTakeAllMemory(t *testing.T) {
	world := whole(append(slices.Repeat(events{send(1, 1, 8)}, 20000), barrierOf(0, 2)), events{barrierOf(0, 2)})
	s, _ := newSimulation(t.Context(), world, machine.Ideal(), []float64{0, 0})
	s.room = 1 << 20
	if err := s.run(); !strings.Contains(worded(err), "rank 0, event ") || !strings.Contains(worded(err), "more than 1.05 MB") {
		t.Error(err)
	}
	world.Size = 300000
	world.Ranks = slices.Repeat(world.Ranks[1:], world.Size)
	if _, err := Run(t.Context(), world, machine.Ideal()); !strings.Contains(worded(err), "300,000 ranks would need more than") {
		t.Error(err)
	}
}

func TestTheLastMemberByATime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var g gathering
		var all []moment
		for range 1 + random.IntN(40) {
			entry := moment{at: random.Float64(), traced: float64(random.IntN(1 << random.IntN(20)))}
			all, g.entries, g.sorted = append(all, entry), append(g.entries, arrival{moment: entry}), false
			g.latest = moment{at: max(g.latest.at, entry.at), traced: max(g.latest.traced, entry.traced)}
			var want moment
			by := all[random.IntN(len(all))].traced + float64(random.IntN(3))
			for _, other := range all {
				if other.traced <= by {
					want = moment{at: max(want.at, other.at), traced: max(want.traced, other.traced)}
				}
			}
			if got := g.lastBy(by); got != want {
				t.Fatalf("by %v: %v, and not %v, of %v", by, got, want, all)
			}
		}
	}
}

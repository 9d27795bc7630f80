package agreement_test

import (
	"testing"
	"time"

	"commprof/analysis/ledger"
	"commprof/analysis/replay"
	"commprof/profile"
	"commprof/profile/trace"
	"commprof/test/synthetic"
)

// job has its answers by construction.
type job struct {
	name    string
	cpus    int
	seconds time.Duration
	worlds  []*profile.World

	core   ledger.Buckets // in core-seconds
	ranks  ledger.RankTime
	findIn string // a finding that it must have, so that losses are compared too
}

// relay takes 100 s on two ranks. One computes for 60 s and sends, which takes 4. The other waits for that, and both then compute
// for 36. So the trace shows 60 s of waiting. The estimate takes all 68 s in MPI for waiting, as it sees no faster call.
func relay(t *testing.T, traced bool, change func(*profile.World, *profile.Rank)) *profile.World {
	t.Helper()
	call := func(name string, compute, took time.Duration, action trace.Action) trace.Event {
		place := &trace.Place{Call: name, Family: profile.TraitsOf(name).Family, Site: profile.Site{Function: name + "_here"}}
		return trace.Event{Place: place, Compute: compute * time.Second, Time: took * time.Second, Actions: []trace.Action{action}}
	}
	end := synthetic.Finalize(36 * time.Second)
	world := synthetic.Traced(
		[]trace.Event{call("MPI_Send", 60, 4, trace.Action{Kind: trace.Send, Peer: 1, Sent: 8}), end},
		[]trace.Event{call("MPI_Recv", 0, 64, trace.Action{Kind: trace.Receive, Peer: 0}), end})
	if traced {
		check(t, replay.Annotate(t.Context(), &profile.Profile{Worlds: []*profile.World{world}}))
	}
	for i := range world.Ranks {
		if world.Ranks[i].Trace = nil; change != nil {
			change(world, &world.Ranks[i])
		}
	}
	return world
}

func threads(count time.Duration) func(*profile.World, *profile.Rank) {
	return func(_ *profile.World, rank *profile.Rank) {
		rank.Usage = profile.Usage{Span: rank.Run, CPU: count * rank.Run, MainCPU: rank.Run}
	}
}

func jobs(t *testing.T) []job {
	t.Helper()
	traced := ledger.RankTime{RankSeconds: 200, MPISeconds: 68, WaitSeconds: 60, WaitSource: ledger.Traced}
	estimated := ledger.RankTime{RankSeconds: 200, MPISeconds: 68, WaitSeconds: 68, WaitSource: ledger.Estimated}
	one := func(world *profile.World) []*profile.World { return []*profile.World{world} }

	slowStart := relay(t, true, func(world *profile.World, rank *profile.Rank) {
		rank.Calls = append(rank.Calls, profile.CallTotal{Call: "MPI_Init", Count: 1, Time: 10 * time.Second})
		world.End = world.Start.Add(110 * time.Second)
	})
	second := relay(t, false, threads(2))
	second.Program, second.Start, second.End = "second", second.Start.Add(120*time.Second), second.End.Add(120*time.Second)
	for i := range second.Ranks {
		second.Ranks[i].Begin = second.Start
	}
	paused := relay(t, true, func(world *profile.World, rank *profile.Rank) {
		rank.Paused, world.End = 25*time.Second, world.Start.Add(125*time.Second)
	})
	killed := relay(t, false, func(_ *profile.World, rank *profile.Rank) {
		if rank.Finished = false; rank.Rank == 0 {
			rank.Run = 70 * time.Second
		}
	})
	return []job{
		{"traced", 2, 100, one(relay(t, true, nil)), ledger.Buckets{Compute: 132, MPIWait: 60, MPITransfer: 8}, traced, "load-imbalance"},
		{"estimated", 2, 100, one(relay(t, false, nil)), ledger.Buckets{Compute: 132, MPIWait: 68}, estimated, "load-imbalance"},
		{
			"a slow start and a tail without MPI", 2, 125, one(slowStart),
			ledger.Buckets{Compute: 132, MPIWait: 60, MPITransfer: 8, MPIStartup: 20, Unknown: 30}, traced, "load-imbalance",
		},
		{
			"several programs", 4, 220, []*profile.World{relay(t, true, threads(1)), second},
			ledger.Buckets{Compute: 132 + 264, MPIWait: 60 + 136, MPITransfer: 8, Unused: 200, Unknown: 80},
			ledger.RankTime{RankSeconds: 400, MPISeconds: 136, WaitSeconds: 128, WaitSource: ledger.Estimated}, "load-imbalance",
		},
		{"paused", 2, 125, one(paused), ledger.Buckets{Compute: 132, MPIWait: 68, Unknown: 50}, estimated, "load-imbalance"},
		{
			"killed", 2, 100, one(killed), ledger.Buckets{Compute: 102, MPIWait: 68, Unused: 30},
			ledger.RankTime{RankSeconds: 170, MPISeconds: 68, WaitSeconds: 68, WaitSource: ledger.Estimated}, "late-sender",
		},
		{"oversubscribed", 1, 100, one(relay(t, true, nil)),
			ledger.Buckets{Compute: 66, MPIWait: 30, MPITransfer: 4}, traced, "load-imbalance"},
		{
			"idle cores", 8, 100, one(relay(t, true, threads(1))),
			ledger.Buckets{Compute: 132, MPIWait: 60, MPITransfer: 8, Unused: 600}, traced, "idle-cores",
		},
	}
}

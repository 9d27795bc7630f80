package ledger_test

import (
	"math"
	"testing"
	"time"

	"commprof/analysis/ledger"
	"commprof/profile"
)

func TestANodesWrongClockChangesNothing(t *testing.T) {
	for _, skew := range []time.Duration{0, -10 * second, 200 * second} {
		// One program spans both nodes, and the next runs on the second alone.
		p := jobOf(2, 20)
		start, next := p.Job.Start, jobOf(2, 10).Worlds[0]
		first := p.Worlds[0]
		first.Ranks[0].Node, first.Ranks[0].Begin = "a", start
		first.Ranks[1].Node, first.Ranks[1].Begin, first.End = "b", start.Add(skew), first.End.Add(skew)
		for i := range next.Ranks {
			next.Ranks[i].Node, next.Ranks[i].Begin = "b", start.Add(10*second+skew)
		}
		p.Worlds, p.Job.Steps = append(p.Worlds, next), []profile.AccountedStep{{ID: "0", Start: start}}
		p.Steps = []profile.Step{{ID: "0", Node: "a", Start: start}, {ID: "0", Node: "b", Start: start.Add(skew)}}
		job := ledger.Of(p, ledger.Sight{})
		if job.CoreSeconds != 40 || job.SecondsWithMPI != 20 || math.Abs(job.Shares.Compute-0.8) > 1e-9 {
			t.Errorf("with a clock %v ahead: %+v", skew, job)
		}
	}
}

func TestASuspensionThatNoOneSawLeavesNoVerdict(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*profile.Rank)
		judged bool
	}{
		"it may be in the run":    {func(r *profile.Rank) { r.Usage.MainCPU = 4 * second }, false},
		"the ranks never rested":  {func(*profile.Rank) {}, true},
		"the ranks were watched":  {func(r *profile.Rank) { r.Usage.MainCPU, r.Watched = 0, r.Run }, true},
		"it was seen, and is out": {func(r *profile.Rank) { r.Usage.MainCPU, r.Stopped, r.Stops = 0, 4*second, 1 }, true},
	} {
		p := jobOf(2, 16)
		p.Job.Suspended = 6 * second
		c.change(&p.Worlds[0].Ranks[0])
		c.change(&p.Worlds[0].Ranks[1])
		if job := ledger.Of(p, ledger.Sight{}); job.CanBeJudged() != c.judged || job.CoreSeconds != 20 {
			t.Errorf("%s: %+v", name, job.Runs[0])
		}
	}
}

func TestARankThatStopsLateDidNotWait(t *testing.T) {
	for late, judged := range map[time.Duration]bool{2: true, 5: false} {
		p := jobOf(2, 30)
		world := p.Worlds[0]
		world.Cells[0].Time += late * second
		world.Ranks[0].Stopped, world.Ranks[0].Stops = 20*second, 1
		rank := &world.Ranks[1]
		rank.Stopped, rank.Stops, rank.Run, rank.MPI = (20-late)*second, 1, (10+late)*second, (2+late)*second
		rank.Calls = []profile.CallTotal{{Call: "MPI_Barrier", Time: rank.MPI}}
		run := ledger.RunOf(profile.Merge(p).Worlds[0])
		if got := ledger.Of(profile.Merge(p), ledger.Sight{}).CanBeJudged(); got != judged || judged && run.WaitSeconds != 4 {
			t.Errorf("%d s late: %+v", late, run)
		}
	}
}

func TestAJobCancelledWhileSuspendedShowsNoSuspension(t *testing.T) {
	p := jobOf(2, 2)
	p.Job.State, p.Worlds[0].Ranks[0].Usage.MainCPU = "CANCELLED", 2*second
	if ledger.Of(p, ledger.Sight{}).CanBeJudged() {
		t.Error("ranks that outlived their job by 8 s, asleep and unwatched, were judged")
	}
}

func TestJobsUnderASecondKeepTheirShares(t *testing.T) {
	var sum ledger.Time
	if sum.Add(ledger.Of(jobOf(2, 0), ledger.Sight{}).Time); sum.CoreSeconds != 0 || sum.Shares.Compute != 0.8 {
		t.Errorf("%+v", sum)
	}
}

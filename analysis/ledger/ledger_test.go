package ledger_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"commprof/analysis/ledger"
	"commprof/profile"
)

const second = time.Second

func cell(call, function, region string, seconds time.Duration) profile.Cell {
	key := profile.CellKey{Call: call, Family: profile.TraitsOf(call).Family, Site: profile.Site{Function: function}, Region: region}
	return profile.Cell{CellKey: key, Count: 1, Time: seconds * second}
}

// jobOf has two ranks that run for 10 s, of which each waits 2 in a barrier.
func jobOf(cpus int, seconds time.Duration) *profile.Profile {
	start := time.Unix(1000, 0)
	world := &profile.World{Size: 2, Start: start, End: start.Add(10 * second), Cells: []profile.Cell{cell("MPI_Barrier", "f", "", 4)}}
	for rank := range 2 {
		usage := profile.Usage{Span: 10 * second, CPU: 10 * second, MainCPU: 10 * second}
		world.Ranks = append(world.Ranks, profile.Rank{Rank: rank, Finished: true, Run: 10 * second, MPI: 2 * second, Usage: usage})
	}
	return &profile.Profile{Job: profile.Job{CPUs: cpus, Start: start, End: start.Add(seconds * second)}, Worlds: []*profile.World{world}}
}

func TestEachCoreSecondIsInOneBucket(t *testing.T) {
	for name, c := range map[string]struct {
		job    *profile.Profile
		change func(*profile.Profile, *profile.World)
		sight  ledger.Sight
		want   ledger.Buckets
	}{
		"without Slurm":         {job: jobOf(0, 15), want: ledger.Buckets{Compute: 16, MPIWait: 4, Unknown: 10}},
		"idle cores":            {job: jobOf(4, 10), want: ledger.Buckets{Compute: 16, MPIWait: 4, Unused: 20}},
		"Slurm counted too few": {job: jobOf(2, 9), want: ledger.Buckets{Compute: 14.4, MPIWait: 3.6}},
		"ranks claim much more": {job: jobOf(2, 4), want: ledger.Buckets{Compute: 6.4, MPIWait: 1.6}},
		"beside something unseen": {
			job: jobOf(4, 10), sight: ledger.Sight{UnseenProgram: true}, want: ledger.Buckets{Compute: 16, MPIWait: 4, Unknown: 20},
		},
		"no MPI": {
			job: jobOf(4, 10), change: func(p *profile.Profile, _ *profile.World) { p.Worlds = nil }, want: ledger.Buckets{Unknown: 40},
		},
		"missing ranks": {
			job: jobOf(4, 10), change: func(_ *profile.Profile, w *profile.World) { w.Size = 4 },
			want: ledger.Buckets{Compute: 16, MPIWait: 4, Unknown: 20},
		},
		"a rank's figures end at a snapshot": {
			job: jobOf(2, 10), change: func(_ *profile.Profile, w *profile.World) { w.Ranks[0].Ongoing, w.Ranks[0].Run = true, 5*second },
			want: ledger.Buckets{Compute: 11, MPIWait: 4, Unknown: 5},
		},
		"a GPU's CPUs": {
			job: jobOf(4, 10), change: func(_ *profile.Profile, w *profile.World) { w.Uses.GPU = true },
			want: ledger.Buckets{Compute: 32, MPIWait: 8},
		},
		"threads in MPI at once": {
			job: jobOf(2, 10), want: ledger.Buckets{Compute: 16, MPIWait: 2, MPITransfer: 2},
			change: func(_ *profile.Profile, w *profile.World) { w.Cells = append(w.Cells, cell("MPI_Test", "g", "", 4)) },
		},
	} {
		if c.change != nil {
			c.change(c.job, c.job.Worlds[0])
		}
		var got ledger.Buckets
		job := ledger.Of(c.job, c.sight)
		got.Add(job.Shares, job.CoreSeconds)
		if difference := cmp.Diff(c.want, got, cmpopts.EquateApprox(0, 1e-9)); difference != "" {
			t.Errorf("%s: %s", name, difference)
		}
	}
}

func TestATracesWaitsGoToTheirCells(t *testing.T) {
	world := jobOf(2, 10).Worlds[0]
	world.Ranks[0].MPI, world.Ranks[1].MPI = 9*second, 9*second
	world.Cells = []profile.Cell{
		cell("MPI_Recv", "f", "a", 6), cell("MPI_Recv", "f", "b", 2), cell("MPI_Test", "g", "", 4),
		cell("MPI_Barrier", "h", "", 2), cell("MPI_Win_fence", "i", "", 4),
	}
	world.Replay = &profile.Replay{
		Measured: 10 * second, Unmodelled: []profile.Unmodelled{{Call: "MPI_Win_fence"}},
		Waits: []profile.WaitState{
			{Call: "MPI_Recv", Site: world.Cells[0].Site, Time: 4 * second},
			{Call: "MPI_Test", Site: world.Cells[2].Site, Time: 3 * second},
			{Call: profile.OtherCalls, Time: second},
		},
	}
	describe := func() string {
		run, claimable := ledger.RunOf(world), 0.0
		text := fmt.Sprint(run.WaitSource, " ", run.WaitSeconds, ":")
		for _, cell := range run.Cells {
			if text += " "; cell.Wait != nil {
				text += fmt.Sprint(*cell.Wait)
			} else {
				text += "-"
			}
		}
		for _, entry := range run.Unclaimed() {
			claimable += entry.Seconds
		}
		return fmt.Sprint(text, " of ", claimable)
	}
	if got := describe(); got != "trace 8: 3 1 3 1 - of 18" {
		t.Error(got)
	}
	world.Replay.Prefix = true
	if got := describe(); got != "estimate 14: 6 2 - 2 4 of 18" {
		t.Error("with a trace of only the start:", got)
	}
}

func TestJobsAddUpByTheirCoreTime(t *testing.T) {
	sum := ledger.TimeOf(100, ledger.Buckets{Compute: 100})
	sum.Add(ledger.TimeOf(300, ledger.Buckets{MPIWait: 200}))
	want := ledger.Buckets{Compute: 0.25, MPIWait: 0.5, Unknown: 0.25}
	if sum.CoreSeconds != 400 || !cmp.Equal(sum.Shares, want, cmpopts.EquateApprox(0, 1e-12)) {
		t.Errorf("%+v", sum)
	}
}

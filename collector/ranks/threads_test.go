package ranks

import (
	"math"
	"testing"
	"time"

	"commprof/analysis"
	"commprof/analysis/findings"
	"commprof/internal/config"
	"commprof/probe/segment"
	"commprof/test/forge"
	"commprof/test/rig"
)

// shortThreads is a rank that runs for a second, and meets the other in a barrier 200 times, each from a new thread.
// Its main thread sleeps meanwhile.
func shortThreads(rank int32, inEach time.Duration) *segment.Layout {
	const threads, second = 200, 1e9
	each := uint64(inEach)
	l := forge.Rank(rank, 2, 0)
	l.Header.RunEnd, l.Header.ThreadsUsed, l.Header.ThreadsOverlap = 1+second, 1+threads, 1+threads*each
	copy(l.CallNames[:], "MPI_Barrier\x00")
	for i := uint64(1); i <= threads; i++ {
		l.Threads[i] = segment.Thread{Since: i * second / threads, Ticks: each}
		l.Cells[i] = segment.Cell{Tag: (i+1)<<segment.TagThread | 1, Site: 9, Count: 1, Ticks: each, MinTicks: each}
	}
	l.FirstUsage, l.LastUsage = segment.Usage{Ticks: 1}, segment.Usage{
		Ticks: 1 + second, CPU: second, MainCPU: second - threads*each, Threads: 2,
	}
	return l
}

func TestShortThreadsThatWaitAreLoadImbalance(t *testing.T) {
	folder, ranks := watchFolder(t)
	waiter, worker := shortThreads(0, 4900*time.Microsecond), shortThreads(1, 10*time.Microsecond)
	worker.Header.StartWall = waiter.Header.StartWall // or the job's core time would depend on how fast this test runs
	forge.Plant(t, folder, waiter)
	forge.Plant(t, folder, worker)
	all, _ := harvestAll(t, ranks)
	found := analysis.Of(all, config.DefaultAdvice()).Findings
	if len(found) != 1 || found[0].ID != findings.LoadImbalance ||
		math.Abs(found[0].LostShare-0.489) > 0.005 || found[0].Site.Call != "MPI_Barrier" {
		t.Errorf("%+v", found)
	}
}

func TestARunningRanksShortThreadsAddUp(t *testing.T) {
	folder, ranks := watchFolder(t)
	l := shortThreads(0, 4*time.Millisecond)
	l.Header.RunEnd, l.Header.ThreadsUsed, l.Threads[201] = 0, 202, segment.Thread{Call: 1, Since: 1.5e9}
	forge.Plant(t, folder, l)
	_, err := ranks.harvest("n", false)
	rig.Check(t, err)
	// 0.8 s in finished calls, and 0.5 s in the open one.
	if pulses := ranks.Pulses(time.Unix(0, l.Header.StartWall+2e9), nil); len(pulses) != 1 || pulses[0].Ranks[0].MPI != 1300 {
		t.Errorf("%+v", pulses)
	}
}

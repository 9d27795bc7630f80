package ledger

import (
	"math"
	"time"

	"commprof/internal/stats"
	"commprof/profile"
)

// Run is the account of one world. Its sums are over the ranks that were measured.
type Run struct {
	RankTime
	JobShares Buckets // its part of the job's Shares
	Cells     []Cell  // one for each of the world's

	Cores   float64 // that each rank holds
	Nodes   int
	Seconds float64 // of the longest rank
	Length  float64 // likewise, less pauses
	Paused  float64

	Init, Finalize float64 // of the slowest rank
	// Startup is the time to start and end MPI. All ranks wait for the slowest start. Only the quickest end counts, as the others
	// wait in it for late ranks.
	Startup float64

	// Unplaced is how much of a suspension may be left in a rank's times, because no one saw where it fell.
	Unplaced       float64
	StopsDiffer    bool // that comes of some ranks being stopped in a job that was not
	StartupInDoubt bool // a suspension may have fallen in MPI_Init, so Startup is not booked

	life        time.Duration // from the entry to MPI_Init to the last rank's end, by one clock and without stops
	stopped     time.Duration // of the rank with most
	fileSeconds float64       // in MPI-IO, less its waiting
	world       *profile.World
	hasUsage    bool
}

// Cell is a profile's cell, with the part of its time that was waiting.
type Cell struct {
	*profile.Cell
	Wait  *float64 // nil if its time cannot be divided
	Rough bool     // an estimate without the messages' sizes, so that some transfer may count as waiting

	traced     bool    // Wait is from a trace
	estimate   float64 // what Wait would be without one
	unmodelled bool    // the trace says nothing of its waiting
}

// RunOf takes the waiting from the world's trace if that covers the run, and else estimates it.
func RunOf(world *profile.World) *Run {
	r := &Run{world: world, Cores: 1}
	nodes, quickestEnd := map[string]bool{}, math.MaxFloat64
	var cpu, used time.Duration
	for _, rank := range world.Ranks {
		nodes[rank.Node] = true
		r.Seconds, r.Length = max(r.Seconds, (rank.Run+rank.Paused).Seconds()), max(r.Length, rank.Run.Seconds())
		r.Paused += rank.Paused.Seconds()
		starting, ending := timesApart(rank)
		r.life, r.stopped = max(r.life, time.Duration(starting*1e9)+rank.Run+rank.Paused), max(r.stopped, rank.Stopped)
		r.Init, r.Finalize, quickestEnd = max(r.Init, starting), max(r.Finalize, ending), min(quickestEnd, ending)
		if rank.Usage.Span > 0 {
			r.hasUsage = true
			cpu, used = cpu+rank.Usage.CPU/time.Duration(len(world.Ranks)), used+rank.Usage.Span/time.Duration(len(world.Ranks))
		}
	}
	if cpu > used && used > 0 {
		r.Cores = float64(cpu) / float64(used)
	}
	r.Nodes, r.Startup = len(nodes), (r.Init+quickestEnd)*r.ranks()
	r.Cells = estimateWaits(world, r.Nodes)
	traced := r.traceCoversRun()
	if traced {
		bookTrace(r.Cells, world.Replay)
	}
	if r.RankTime = RankTimeOf(world.Ranks, r.Cells); traced {
		r.WaitSeconds, r.WaitSource = TracedWait(world.Replay), Traced
	}
	overlap := r.overlap(r.Cells)
	for _, cell := range r.Cells {
		if cell.Family == profile.FamilyIO {
			r.fileSeconds += max(0, cell.Time.Seconds()-cell.waited()) * overlap
		}
	}
	return r
}

// start is when the lowest rank entered MPI_Init, by the controller's clock.
func (r *Run) start(skews map[string]time.Duration) time.Time {
	if len(r.world.Ranks) == 0 {
		return r.world.Start
	}
	first, start := r.world.Ranks[0], r.world.Start
	if !first.Begin.IsZero() {
		start = first.Begin.Add(-time.Duration(r.Init * 1e9))
	}
	return start.Add(-skews[first.Node])
}

func timesApart(rank profile.Rank) (starting, ending float64) {
	for _, total := range rank.Calls {
		if traits := profile.TraitsOf(total.Call); traits.StartsMPI {
			starting += total.Time.Seconds()
		} else if traits.EndsMPI {
			ending += total.Time.Seconds()
		}
	}
	return starting, ending
}

// RankTimeOf sums some ranks and their cells: those of a run, or of a region of it.
func RankTimeOf(ranks []profile.Rank, cells []Cell) (t RankTime) {
	for _, rank := range ranks {
		t.RankSeconds += rank.Run.Seconds()
		t.MPISeconds += rank.MPI.Seconds()
	}
	for _, cell := range cells {
		if cell.Wait == nil {
			continue
		}
		if t.WaitSeconds, t.WaitSource = t.WaitSeconds+*cell.Wait, Estimated; cell.traced {
			t.WaitSource = Traced
		}
	}
	if t.WaitSource == Estimated {
		t.WaitSeconds *= t.overlap(cells)
	}
	return t
}

// overlap turns the cells' seconds into the ranks'. Calls sum all threads, and a rank's time does not.
func (t RankTime) overlap(cells []Cell) float64 {
	return stats.ShareOf(t.MPISeconds, callSeconds(cells))
}

func callSeconds(cells []Cell) (all float64) {
	for _, cell := range cells {
		if cell.Family != profile.FamilyLifecycle {
			all += cell.Time.Seconds()
		}
	}
	return all
}

// FamilySeconds is the part of MPISeconds in each family of calls.
func (r *Run) FamilySeconds() map[string]float64 {
	seconds, overlap := map[string]float64{}, r.overlap(r.Cells)
	for _, cell := range r.Cells {
		if cell.Family != profile.FamilyLifecycle {
			seconds[cell.Family] += cell.Time.Seconds() * overlap
		}
	}
	return seconds
}

func (r *Run) ranks() float64    { return float64(len(r.world.Ranks)) }
func (r *Run) hasAllRanks() bool { return len(r.world.Ranks) == r.world.Size }

// Span is the time of all ranks, had each run as long as the longest.
func (r *Run) Span() float64 { return r.Length * r.ranks() }

// CoreSeconds is the core time of the Span.
func (r *Run) CoreSeconds() float64 { return r.Span() * r.Cores }

// endedEarly is the time in which ranks were dead, or waited in MPI_Finalize for the slowest.
func (r *Run) endedEarly() float64 { return max(0, r.Span()-r.RankSeconds) }

// rankBuckets are the seconds of the run's ranks, as far as the probe can divide them.
func (r *Run) rankBuckets() Buckets {
	own := r.Divided()
	own.IO = min(own.MPITransfer, r.fileSeconds)
	own.MPITransfer -= own.IO
	own.MPIStartup, own.Unknown = r.Startup, r.Paused
	// A rank also falls short of the longest if its figures end at a snapshot, or it was paused for longer.
	if !SnapshotsDiffer(r.world) && !PausesDiffer(r.world) {
		own.Unused = r.endedEarly()
	}
	return own
}

// bookParts takes the share of the job that one rank-second is.
func (r *Run) bookParts(job *Parts, share float64) {
	job.Paused, job.FileIO = job.Paused+r.Paused*share, job.FileIO+r.fileSeconds*share
	overlap := r.overlap(r.Cells)
	for _, cell := range r.Cells {
		switch rest := max(0, cell.Time.Seconds()-cell.waited()) * overlap * share; {
		case cell.Family == profile.FamilyPoll:
			job.Polling += rest
		case cell.unmodelled && cell.Family != profile.FamilyIO:
			job.NotModelled += rest
		}
	}
	if r.world.Uses.GPU || r.world.Uses.OpenMP {
		return // the main thread sleeps while those work
	}
	for _, rank := range r.world.Ranks {
		job.Asleep += max(0, rank.Usage.Span-rank.Usage.MainCPU-rank.Usage.MainQueued-rank.MPI-rank.Paused).Seconds() * share
	}
}

func (c Cell) waited() float64 {
	if c.Wait == nil {
		return 0
	}
	return *c.Wait
}

// WaitsByRank divides the run's waiting among its ranks. That is an estimate even with a trace, whose waits are summed over ranks:
// each rank has its time in a function beyond what the mean call takes when it does not wait.
func (r *Run) WaitsByRank() []float64 {
	type function struct{ count, seconds, waited float64 }
	functions := map[string]function{}
	for _, cell := range r.Cells {
		f := functions[cell.Call]
		functions[cell.Call] = function{f.count + float64(cell.Count), f.seconds + cell.Time.Seconds(), f.waited + cell.waited()}
	}
	waits, all := make([]float64, len(r.world.Ranks)), 0.0
	for i, rank := range r.world.Ranks {
		for _, total := range rank.Calls {
			if f := functions[total.Call]; f.waited > 0 && f.count > 0 {
				waits[i] += max(0, total.Time.Seconds()-(f.seconds-f.waited)/f.count*float64(total.Count))
			}
		}
		waits[i] = min(waits[i], rank.MPI.Seconds())
		all += waits[i]
	}
	for i := range waits {
		waits[i] *= stats.ShareOf(r.WaitSeconds, all)
	}
	return waits
}

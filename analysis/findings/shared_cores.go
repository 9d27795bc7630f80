package findings

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"commprof/analysis/summary"
	"commprof/internal/stats"
)

// SharedCores is ranks that were ready to run and had no CPU. That makes them look slow, so it comes before imbalance.
const SharedCores = "shared-cores"

// Queueing describes the rank that went longest without a CPU.
type Queueing struct {
	Starved summary.Rank
	Share   float64 // of its time
}

// Sharing is the evidence of SharedCores.
type Sharing struct {
	Queueing
	Ranks, CPUs    int  // the ranks that can run only on that rank's CPUs, and those CPUs
	TooManyThreads bool // of OpenMP
	BadBinding     bool // the node's ranks are held to far fewer CPUs than they number
}

func sharedCores(r *run) *diagnosis {
	if r.queued == nil {
		return nil
	}
	evidence, queued := r.sharing(), stats.Mean(r.queued)
	seconds, outside := r.dropQueueing()
	if seconds >= r.job.LeastLoss*r.Ledger.Span() {
		// A rank without a CPU holds up its partners at every exchange, so waits beyond the true imbalance are its too.
		const heavy = 0.25
		withWaits := max(seconds, r.left.sum(waiting())-r.unevenness())
		if queued < heavy {
			withWaits = min(withWaits, 2*seconds)
		}
		seconds = withWaits
	}
	return r.diagnose(r.claimQueueing(seconds, outside), evidence)
}

func (r *run) sharing() Sharing {
	worst := floats.MaxIdx(r.queued)
	rank := r.PerRank[worst]
	s := Sharing{Queueing: Queueing{rank, r.queued[worst]}, Ranks: 1, CPUs: 1}
	if rank.RankUsage == nil {
		return s
	}
	neighbours := r.ranksOn[rank.Node]
	if own := rank.CPUs(); len(own) > 0 { // an unknown affinity is no crowd
		isForeign := func(cpu int) bool {
			_, found := slices.BinarySearch(own, cpu)
			return !found
		}
		s.Ranks, s.CPUs = 0, len(own)
		for _, i := range neighbours {
			if other := r.PerRank[i].RankUsage; other != nil && !slices.ContainsFunc(other.CPUs(), isForeign) {
				s.Ranks++
			}
		}
	}
	s.TooManyThreads = r.Uses.OpenMP && rank.CPUSeconds > 0.8*rank.UsageSeconds*float64(s.CPUs)/float64(s.Ranks)
	s.BadBinding = s.CPUs == 1 || len(neighbours) > 2*s.CPUs
	return s
}

// dropQueueing takes the waits for a CPU out of the ranks' work. It returns what the run would gain without them, and
// how much of that lay outside MPI.
func (r *run) dropQueueing() (seconds, outside float64) {
	slowest := slices.Max(r.work)
	for i, rank := range r.PerRank {
		if rank.RankUsage != nil {
			delay := min(r.queued[i]*r.work[i], max(0, r.work[i]-rank.BlockedSeconds))
			r.work[i], outside = r.work[i]-delay, outside+delay
		}
	}
	seconds, r.queued = float64(r.Ranks)*(slowest-slices.Max(r.work)+stats.Mean(r.queued)*(r.Ledger.Length-slowest)), nil
	return seconds, outside
}

func (r *run) claimQueueing(seconds, outside float64) loss {
	lost := r.left.takeWaits(seconds - outside)
	lost.seconds += min(seconds, outside)
	return lost
}

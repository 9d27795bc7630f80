package findings

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"commprof/analysis/summary"
	"commprof/internal/stats"
	"commprof/profile"
)

// Lag sets the rank with the most work against the rest. Work is time outside MPI, less what another rule has explained.
type Lag struct {
	Rank                 int
	Slow                 []int   // it, and those about as slow
	Most, Usual, Excess  float64 // seconds of work: its own, the median rank's, and the difference
	Outside, MeanOutside float64 // all its seconds outside MPI, and the ranks' mean
	InFinalize           bool    // most of the waiting was of ranks that had finished
}

// unevenness is how long all ranks wait for the one with the most work.
func (r *run) unevenness() float64 {
	return (slices.Max(r.work) - stats.Mean(r.work)) * float64(len(r.work))
}

func (r *run) isUneven() bool {
	return !r.unevennessIsClaimed && !r.Ledger.HasEarlyDeath() && r.unevenness() > 0
}

// fewAreIdle is true if the slowest rank is no slower than most.
func (r *run) fewAreIdle() bool {
	most := slices.Max(r.work)
	return most-r.usualWork() < (most-stats.Mean(r.work))/3
}

func (r *run) claimUnevenness() (loss, Lag) {
	r.unevennessIsClaimed = true
	lost := r.left.takeWaits(r.unevenness())
	rank, most := floats.MaxIdx(r.work), slices.Max(r.work)
	threshold := (most + stats.Mean(r.work)) / 2
	return lost, Lag{
		Rank: rank, Slow: r.ranksWhose(func(work float64) bool { return work > threshold }),
		Most: most, Usual: r.usualWork(), Excess: most - r.usualWork(),
		Outside: r.PerRank[rank].Outside(), MeanOutside: r.perRank(r.RankSeconds - r.MPISeconds),
		InFinalize: lost.sites[siteKey{place: summary.PlaceOf(profile.Site{})}] > lost.seconds/2,
	}
}

// laggard is what is known of why the rank with the most work has it.
type laggard struct {
	usage
	node     string // its node, if the ranks there are all slower than every other's
	sameWork bool   // and ran no more instructions
}

func (r *run) findLaggard() laggard {
	const margin = 1.08
	slowest := floats.MaxIdx(r.work)
	l, suspect := laggard{usage: r.usageOf(slowest)}, r.PerRank[slowest].Node
	var own, others, ownInstructions, otherInstructions []float64
	for i, rank := range r.measured.Ranks {
		if rank.Node == suspect {
			own, ownInstructions = append(own, r.work[i]), append(ownInstructions, rank.Instructions)
		} else {
			others, otherInstructions = append(others, r.work[i]), append(otherInstructions, rank.Instructions)
		}
	}
	switch {
	case len(others) == 0 || slices.Min(own) < margin*slices.Max(others) || r.Uses.GPU:
	case slices.Min(ownInstructions) == 0 || slices.Min(otherInstructions) == 0:
		if len(own) >= 2 && r.Nodes >= 3 { // with fewer, chance would do as much
			l.node = suspect
		}
	case stats.Mean(ownInstructions) <= 1.03*stats.Mean(otherInstructions):
		l.node, l.sameWork = suspect, l.extraSleep < l.lag/2
	}
	return l
}

func (r *run) ranksWhose(holds func(work float64) bool) (ranks []int) {
	for rank, work := range r.work {
		if holds(work) {
			ranks = append(ranks, rank)
		}
	}
	return ranks
}

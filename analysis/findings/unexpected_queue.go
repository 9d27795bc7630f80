package findings

import (
	"commprof/analysis/ledger"
	"commprof/analysis/summary"
	"commprof/profile"
)

// UnexpectedQueue is a rank that searches a long list of early messages at each receive, while the others wait for it.
const UnexpectedQueue = "unexpected-queue"

// LongQueue is the evidence of UnexpectedQueue.
type LongQueue struct {
	Variable  string // of MPI_T
	Rank      int
	Messages  float64
	Searching float64 // seconds, at most
}

func unexpectedQueue(r *run) *diagnosis {
	const secondsPerEntry = 50e-9 // a miss in the cache
	var queue profile.Variable
	for _, variable := range r.measured.Variables {
		if variable.IsUnexpectedQueue() && variable.Max > queue.Max {
			queue = variable
		}
	}
	if queue.Max < r.job.QueueLength || queue.MaxRank < 0 || queue.MaxRank >= r.Ranks {
		return nil
	}
	searches := func(family string) bool { return family == profile.FamilyReceive || family == profile.FamilyPoll }
	receives := r.totalsOf(func(call summary.Call) bool { return searches(call.Family) })[queue.MaxRank]
	searching := min(receives.Time.Seconds(), float64(receives.Count)*queue.Max/2*secondsPerEntry)
	inSearches := ofKind(ledger.PeerWait, ledger.Transfer, ledger.Polling).where(func(e entry) bool { return searches(e.Family) })
	lost := r.left.take(searching, inSearches)
	d := r.diagnose(lost, LongQueue{queue.Name, queue.MaxRank, queue.Max, searching})
	d.lost += r.left.take(lost.seconds*float64(r.Ranks-1), waiting()).seconds
	return d
}

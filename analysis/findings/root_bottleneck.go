package findings

import (
	"gonum.org/v1/gonum/floats"

	"commprof/analysis/ledger"
	"commprof/analysis/summary"
	"commprof/internal/stats"
	"commprof/profile"
)

// RootBottleneck is a rank that all the others go through, and that is busy while they wait.
const RootBottleneck = "root-bottleneck"

// Bottleneck is the evidence of RootBottleneck.
type Bottleneck struct {
	Root         int
	MessageShare float64 // that it sends or receives; 0 if it is its broadcasts that the others wait for
	BusyShare    float64 // of its time
	UsualWait    float64 // seconds
}

// hubShare is the share of all messages that makes a rank the hub.
const hubShare = 0.9

func rootBottleneck(r *run) *diagnosis {
	root, share := r.hub()
	if root < 0 || r.left.sum(ofKind(ledger.PeerWait, ledger.Polling)) <= r.left.sum(waiting())/2 {
		root, share = r.broadcaster(), 0
	}
	if root < 0 {
		return nil
	}
	waits := make([]float64, r.Ranks)
	for i, rank := range r.PerRank {
		waits[i] = rank.WaitSeconds
	}
	// A master that mostly waits for its workers holds no one up, and one that writes files has a rule of its own.
	usual := stats.LowMedian(waits)
	if waits[root] > r.Ledger.Length/3 || usual <= 2*waits[root] || r.usageOf(root).isIO() {
		return nil
	}
	r.unevennessIsClaimed = true
	lost := r.left.takeWaits(max(r.unevenness(), r.left.sum(ofKind(ledger.PeerWait, ledger.GroupWait))))
	return r.diagnose(lost, Bottleneck{root, share, 1 - waits[root]/r.Ledger.Length, usual})
}

// hub returns the rank at one end of nearly all messages, and their share, or else -1. The middle of a chain is no sign
// of anything, so it takes four ranks, all of which it talks to.
func (r *run) hub() (rank int, share float64) {
	ends, partners, all := make([]float64, r.Ranks), make([]int, r.Ranks), 0.0
	for _, edge := range r.Matrix {
		if edge.From != edge.To {
			all += float64(edge.Messages)
			for _, end := range [2]int{edge.From, edge.To} {
				ends[end] += float64(edge.Messages)
				partners[end]++
			}
		}
	}
	rank = floats.MaxIdx(ends)
	if r.Ranks < 4 || partners[rank] < r.Ranks-1 || ends[rank] <= hubShare*all {
		return -1, 0
	}
	return rank, ends[rank] / all
}

// broadcaster returns the slowest rank if the others have little to do but wait for its data, or else -1.
func (r *run) broadcaster() int {
	const leastRanks = 3
	fromRoot := func(call string) bool {
		traits := profile.TraitsOf(call)
		return traits.FromRoot && traits.Blocking()
	}
	slowest := floats.MaxIdx(r.work)
	forData := r.left.sum(waiting().where(func(e entry) bool { return fromRoot(e.Call) }))
	if r.Ranks < leastRanks || forData <= r.left.sum(waiting())/2 || r.usualWork() > r.work[slowest]/3 {
		return -1
	}
	totals, all := r.totalsOf(func(call summary.Call) bool { return fromRoot(call.Name) }), 0.0
	for _, total := range totals {
		all += float64(total.Bytes)
	}
	if float64(totals[slowest].Bytes) <= hubShare*all {
		return -1
	}
	return slowest
}

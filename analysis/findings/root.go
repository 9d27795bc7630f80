package findings

import (
	"fmt"
	"slices"

	"commprof/analysis/summary"
	"commprof/internal/stats"
	"commprof/internal/words"
)

// hubShare is the share of all messages that makes a rank the hub.
const hubShare = 0.9

// rootBottleneck finds a rank that all the others go through, and that is busy while they wait.
func rootBottleneck(r *run) *diagnosis {
	root, role := r.root()
	if root < 0 {
		return nil
	}
	waits := make([]float64, r.Ranks)
	for i, rank := range r.PerRank {
		waits[i] = rank.WaitSeconds
	}
	// A master that mostly waits for its workers holds no one up, and one that writes files has a rule of its own.
	if waits[root] > r.length/3 || stats.LowMedian(waits) <= 2*waits[root] || r.usageOf(root).isIO(r.work[root]-stats.LowMedian(r.work)) {
		return nil
	}
	lost := r.ledger.takeWaits(max(r.unevenness(), r.ledger.sum(ofKind(peerWait, groupWait))))
	r.unevennessIsExplained = true
	site := r.siteOf(lost)
	return r.diagnose(lost, summary.Finding{
		ID: RootBottleneck,
		Text: fmt.Sprintf("Rank %d %s, and is busy %s of the time. The others each waited about %s%s",
			root, role, words.Percent(1-waits[root]/r.length), words.Time(stats.LowMedian(waits)), chieflyIn(site)),
		Action: forWhoeverCan(site, "run on fewer ranks, since more will only wait longer.",
			"move work off that rank, hand out larger pieces, or replace a loop of sends and receives by a collective."),
	})
}

// busiestEnd returns the rank at one end of most messages, and their share. That of a chain's middle is no sign of
// anything, so it takes four ranks, all of which it talks to.
func (r *run) busiestEnd() (rank int, share float64) {
	ends, partners, all := make([]float64, r.Ranks), make([]int, r.Ranks), 0.0
	for _, edge := range r.Matrix {
		if edge.From != edge.To {
			ends[edge.From], ends[edge.To], all = ends[edge.From]+float64(edge.Messages), ends[edge.To]+float64(edge.Messages), all+float64(edge.Messages)
			partners[edge.From]++
			partners[edge.To]++
		}
	}
	rank, messages := greatest(ends)
	if r.Ranks < 4 || partners[rank] < r.Ranks-1 {
		return -1, 0
	}
	return rank, messages / all
}

// root returns the hub if the ranks wait for messages, or the slowest rank if they wait for its broadcasts. Else -1.
func (r *run) root() (rank int, role string) {
	const leastRanks = 3
	all := r.ledger.sum(waiting())
	if hub, share := r.busiestEnd(); share > hubShare && r.ledger.sum(ofKind(peerWait, polling)) > all/2 {
		return hub, fmt.Sprintf("sends or receives %s of all messages", words.Percent(share))
	}
	fromRoot := func(call string) bool {
		return slices.Contains([]string{"MPI_Bcast", "MPI_Scatter", "MPI_Scatterv"}, call)
	}
	slowest, most := greatest(r.work)
	if r.Ranks < leastRanks || stats.LowMedian(r.work) > most/3 || r.ledger.sum(waiting().where(func(e entry) bool { return fromRoot(e.Call) })) <= all/2 {
		return -1, ""
	}
	sent := make([]float64, r.Ranks)
	for i, measured := range r.measured.Ranks {
		for _, total := range measured.Calls {
			if fromRoot(total.Call) {
				sent[i] += float64(total.Bytes)
			}
		}
	}
	if sent[slowest] <= hubShare*stats.Mean(sent)*float64(r.Ranks) {
		return -1, ""
	}
	return slowest, "works alone before it gives the others their data"
}

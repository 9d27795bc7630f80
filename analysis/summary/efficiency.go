package summary

import (
	"math"
	"time"

	"commprof/internal/stats"
	"commprof/profile"
)

// Efficiency holds the POP factors, each from 0 to 1. Parallel is LoadBalance times Communication.
type Efficiency struct {
	Parallel      float64 `json:"parallel"`
	LoadBalance   float64 `json:"load_balance"`
	Communication float64 `json:"communication"`
	WithinNodes   float64 `json:"load_balance_within_nodes"` // LoadBalance is the product of these two
	BetweenNodes  float64 `json:"load_balance_between_nodes"`

	// Communication is the product of these two, which need a trace of the whole run.
	Serialisation *float64 `json:"serialisation,omitempty"`
	Transfer      *float64 `json:"transfer,omitempty"`
}

func efficiencyOf(ranks []profile.Rank) Efficiency {
	var elapsed, mostUseful, meanUseful, busiestNode float64
	nodes := map[string]*profile.Spread{}
	leastPaused := time.Duration(math.MaxInt64)
	for _, rank := range ranks {
		leastPaused = min(leastPaused, rank.Paused)
	}
	for _, rank := range ranks {
		// A rank that was paused for longer than others is taken to have gone on as it did.
		run := (rank.Run + rank.Paused - leastPaused).Seconds()
		useful := (rank.Run - rank.MPI).Seconds()
		if rank.Paused > leastPaused {
			useful = run * stats.ShareOf(useful, rank.Run.Seconds())
		}
		elapsed, mostUseful = max(elapsed, run), max(mostUseful, useful)
		meanUseful += useful / float64(len(ranks))
		if nodes[rank.Node] == nil {
			nodes[rank.Node] = &profile.Spread{}
		}
		nodes[rank.Node].Add(profile.SpreadOf(rank.Rank, useful))
	}
	if mostUseful <= 0 {
		return Efficiency{LoadBalance: 1, WithinNodes: 1, BetweenNodes: 1}
	}
	for _, node := range nodes {
		busiestNode = max(busiestNode, rangeOf(*node).Mean)
	}
	balance, communication := min(1, meanUseful/mostUseful), mostUseful/elapsed
	return Efficiency{
		Parallel: balance * communication, LoadBalance: balance, Communication: communication,
		WithinNodes: min(1, busiestNode/mostUseful), BetweenNodes: min(1, meanUseful/busiestNode),
	}
}

// Package placement finds a mapping of ranks to nodes that sends fewer bytes between nodes.
package placement

import (
	"fmt"
	"slices"

	"commprof/analysis/traffic"
	"commprof/profile"
)

// Arbitrary is the distribution that takes each rank's node from a host file.
const Arbitrary = "arbitrary"

// Unknown is the node of a rank that was not measured.
const Unknown = -1

const (
	leastSaving = 0.05 // of the crossing bytes, for a change to be worth proposing
	plainEnough = 0.9  // of the best saving, for a plain option to be proposed instead of a host file
)

// Plan compares the present mapping with the proposed one, which is the same if nothing is better.
type Plan struct {
	Ranks             int    `json:"ranks"`
	Nodes             int    `json:"nodes"`
	UnknownRanks      int    `json:"unknown_ranks"` // with any, their bytes are left out and nothing is proposed
	TotalBytes        uint64 `json:"total_bytes"`   // between different ranks
	CrossingBytes     uint64 `json:"crossing_bytes"`
	BestCrossingBytes uint64 `json:"best_crossing_bytes"`
	Distribution      string `json:"distribution"` // for srun --distribution; empty if nothing is better
	NodeOfRank        []int  `json:"-"`            // proposed; nodes count from 0, in the order of their lowest ranks in the profile
}

// Of improves the mapping that a world ran with.
func Of(world *profile.World) Plan { return Improve(traffic.Of(world), NodeOfRank(world)) }

// NodeOfRank numbers a world's nodes in the order of their lowest ranks.
func NodeOfRank(world *profile.World) []int {
	nodeOfRank := slices.Repeat([]int{Unknown}, world.Size)
	numbers := map[string]int{}
	for _, rank := range world.Ranks {
		if _, seen := numbers[rank.Node]; !seen {
			numbers[rank.Node] = len(numbers)
		}
		nodeOfRank[rank.Rank] = numbers[rank.Node]
	}
	return nodeOfRank
}

// Improve keeps the number of ranks on each node. Nodes may have any numbers from 0 up.
func Improve(matrix traffic.Matrix, nodeOfRank []int) Plan {
	rows := matrix.Rows()
	present, sizes := renumbered(nodeOfRank, matrix.Ranks)
	plan := Plan{Ranks: matrix.Ranks, Nodes: len(sizes), UnknownRanks: matrix.Ranks, NodeOfRank: present}
	for _, size := range sizes {
		plan.UnknownRanks -= size
	}
	plan.TotalBytes, plan.CrossingBytes = bytesUnder(rows, present)
	plan.BestCrossingBytes = plan.CrossingBytes
	if plan.CrossingBytes == 0 || plan.UnknownRanks > 0 ||
		float64(plan.TotalBytes)-mostWithinNodes(rows, slices.Max(sizes)) > (1-leastSaving)*float64(plan.CrossingBytes) {
		return plan
	}

	plain := plan
	for _, option := range plainOptions(sizes) {
		if other := plan.with(rows, option.name, dealt(sizes, option.turn)); other.BestCrossingBytes < plain.BestCrossingBytes {
			plain = other
		}
	}
	best := plan.with(rows, Arbitrary, partition(graphOf(rows), sizes))
	for _, proposal := range []Plan{plain, best} {
		if proposal.Saving() >= max(leastSaving, plainEnough*best.Saving()) {
			return proposal
		}
	}
	return plan
}

// Saving is the share of the crossing bytes that the proposal keeps within nodes.
func (p Plan) Saving() float64 {
	if p.CrossingBytes == 0 {
		return 0
	}
	return 1 - float64(p.BestCrossingBytes)/float64(p.CrossingBytes)
}

// Description says in a sentence what crosses between nodes, and whether that can be cut.
func (p Plan) Description() string {
	share := func(bytes uint64) string { return traffic.Share(float64(bytes) / float64(p.TotalBytes)) }
	switch {
	case p.UnknownRanks > 0:
		return fmt.Sprintf("No placement is proposed: the profile lacks %d of the %d ranks.", p.UnknownRanks, p.Ranks)
	case p.Nodes <= 1:
		return "All ranks ran on one node, so there is no placement to improve."
	case p.TotalBytes == 0:
		return "No point-to-point bytes went from one rank to another, so there is no placement to improve."
	case p.CrossingBytes == 0:
		return "The placement is good: none of the point-to-point bytes cross between nodes."
	case p.Distribution == "":
		return fmt.Sprintf("The placement is good: no mapping was found that sends %.0f%% less between nodes, where %s of the point-to-point bytes go.",
			100*leastSaving, share(p.CrossingBytes))
	}
	means := "--distribution=" + p.Distribution
	if p.Distribution == Arbitrary {
		means = "a host file"
	}
	return fmt.Sprintf("With %s, %s of the point-to-point bytes would cross between nodes, instead of %s.", means, share(p.BestCrossingBytes), share(p.CrossingBytes))
}

func (p Plan) with(rows traffic.Rows, distribution string, nodeOfRank []int) Plan {
	p.Distribution, p.NodeOfRank = distribution, nodeOfRank
	_, p.BestCrossingBytes = bytesUnder(rows, nodeOfRank)
	return p
}

func bytesUnder(rows traffic.Rows, nodeOfRank []int) (total, crossing uint64) {
	for _, edge := range rows.Edges {
		from, to := nodeOfRank[edge.From], nodeOfRank[edge.To]
		if from == Unknown || to == Unknown {
			continue
		}
		if total += edge.Bytes; from != to {
			crossing += edge.Bytes
		}
	}
	return total, crossing
}

// mostWithinNodes is a bound that no mapping can pass. It saves the search where all pairs talk alike.
func mostWithinNodes(rows traffic.Rows, ranksPerNode int) (bytes float64) {
	for rank := range len(rows.Start) - 1 {
		var heaviest uint64
		for _, edge := range rows.From(rank) {
			heaviest = max(heaviest, edge.Bytes)
		}
		bytes += float64(heaviest) * float64(ranksPerNode-1)
	}
	return bytes
}

// renumbered also counts the ranks on each node.
func renumbered(nodeOfRank []int, ranks int) (nodes, sizes []int) {
	nodes = slices.Repeat([]int{Unknown}, ranks)
	numbers := map[int]int{}
	for rank, node := range nodeOfRank[:min(ranks, len(nodeOfRank))] {
		if node < 0 {
			continue
		}
		if _, seen := numbers[node]; !seen {
			numbers[node], sizes = len(sizes), append(sizes, 0)
		}
		nodes[rank] = numbers[node]
		sizes[nodes[rank]]++
	}
	return nodes, sizes
}

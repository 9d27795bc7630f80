// Package placement finds a mapping of ranks to nodes that sends fewer bytes between nodes.
package placement

import (
	"slices"

	"commprof/analysis/traffic"
	"commprof/profile"
)

// Arbitrary is the distribution that takes each rank's node from a host file.
const Arbitrary = "arbitrary"

// Unknown is the node of a rank that was not measured.
const Unknown = -1

// LeastSaving is the share of the crossing bytes that a change must save to be proposed.
const LeastSaving = 0.05

// plainEnough is the share of the best saving for which a plain option is proposed instead of a host file.
const plainEnough = 0.9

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
func Of(world *profile.World) Plan {
	nodeOfRank := slices.Repeat([]int{Unknown}, world.Size)
	numbers := map[string]int{}
	for _, rank := range world.Ranks {
		if _, seen := numbers[rank.Node]; !seen {
			numbers[rank.Node] = len(numbers)
		}
		nodeOfRank[rank.Rank] = numbers[rank.Node]
	}
	return Improve(traffic.Of(world), nodeOfRank)
}

// Improve keeps the number of ranks on each node. It takes each rank's node, and those count from 0 with none left out.
func Improve(matrix traffic.Matrix, present []int) Plan {
	rows, sizes := matrix.Rows(), sizesOf(present)
	plan := Plan{Ranks: matrix.Ranks, Nodes: len(sizes), UnknownRanks: matrix.Ranks, NodeOfRank: present}
	for _, size := range sizes {
		plan.UnknownRanks -= size
	}
	plan.TotalBytes, plan.CrossingBytes = bytesUnder(rows, present)
	plan.BestCrossingBytes = plan.CrossingBytes
	if plan.CrossingBytes == 0 || plan.UnknownRanks > 0 ||
		float64(plan.TotalBytes)-mostWithinNodes(rows, slices.Max(sizes)) > (1-LeastSaving)*float64(plan.CrossingBytes) {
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
		if proposal.Saving() >= max(LeastSaving, plainEnough*best.Saving()) {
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

// sizesOf counts the ranks on each node.
func sizesOf(nodeOfRank []int) (sizes []int) {
	for _, node := range nodeOfRank {
		for len(sizes) <= node {
			sizes = append(sizes, 0)
		}
		if node != Unknown {
			sizes[node]++
		}
	}
	return sizes
}

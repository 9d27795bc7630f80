package machine

import (
	"fmt"
	"slices"

	"commprof/profile"
)

// Placement puts ranks on nodes, and nodes in clusters. Its zero value keeps the traced nodes, in one cluster.
type Placement struct {
	RanksPerNode    int
	Cyclic          bool  // deals ranks to the nodes in turn, where the default fills one node after another
	Nodes           []int // each rank's node, from 0, in place of the two above
	NodesPerCluster int
}

// The levels, from the innermost.
const (
	WithinNode = iota
	BetweenNodes
	BetweenClusters
	ToItself // which is in no model, and takes no time
)

// Layout is where a placement puts a world's ranks.
type Layout struct {
	Ends   [][3]int32 // each rank's end point at each level: itself, its node in the order of first use, and its cluster
	Counts [4]int     // of each level's end points, and then 1
}

// LayOut takes a rank that was not measured to have been on the first node.
func (p Placement) LayOut(world *profile.World) (Layout, error) {
	if p.Nodes != nil && len(p.Nodes) != world.Size {
		return Layout{}, fmt.Errorf("the model's placement.nodes places %d ranks, but the job has %d", len(p.Nodes), world.Size)
	}
	nodes, named := make([]int, world.Size), map[string]int{}
	for i := range world.Ranks {
		nodes[world.Ranks[i].Rank] = numberOf(named, world.Ranks[i].Node)
	}
	ends, numbers, clusters := make([][3]int32, world.Size), map[int]int{}, map[int]bool{}
	for rank, node := range nodes {
		switch {
		case p.Nodes != nil:
			node = p.Nodes[rank]
		case p.RanksPerNode > 0 && p.Cyclic:
			node = rank % ((world.Size-1)/p.RanksPerNode + 1)
		case p.RanksPerNode > 0:
			node = rank / p.RanksPerNode
		}
		cluster := 0
		if p.NodesPerCluster > 0 {
			cluster = node / p.NodesPerCluster
		}
		ends[rank], clusters[cluster] = [3]int32{int32(rank), int32(numberOf(numbers, node)), int32(cluster)}, true
	}
	return Layout{ends, [4]int{world.Size, len(numbers), len(clusters), 1}}, nil
}

func numberOf[K comparable](numbers map[K]int, key K) int {
	if _, seen := numbers[key]; !seen {
		numbers[key] = len(numbers)
	}
	return numbers[key]
}

// Between gives the level at which two ranks meet.
func (l *Layout) Between(from, to int32) uint8 {
	switch a, b := &l.Ends[from], &l.Ends[to]; {
	case from == to:
		return ToItself
	case a[BetweenNodes] == b[BetweenNodes]:
		return WithinNode
	case a[BetweenClusters] == b[BetweenClusters]:
		return BetweenNodes
	}
	return BetweenClusters
}

// Uses reports whether any two ranks meet at a level.
func (l *Layout) Uses(level int) bool { return l.Counts[level] > l.Counts[level+1] }

// SameNodes reports whether the same ranks share a node.
func (l *Layout) SameNodes(other *Layout) bool {
	return slices.EqualFunc(l.Ends, other.Ends, func(a, b [3]int32) bool { return a[BetweenNodes] == b[BetweenNodes] })
}

// MissingLevel is one that the ranks need and a model does not describe.
type MissingLevel int

func (level MissingLevel) Error() string {
	return fmt.Sprintf("the model has no [%s] section, which the job needs for messages between %s",
		LevelNames()[level], [3]string{"the ranks of a node", "its nodes", "its clusters"}[level])
}

// Lacking returns nil or a MissingLevel.
func (l *Layout) Lacking(model *Model) error {
	for i, level := range model.Levels() {
		if l.Uses(i) && len(level.Ranges) == 0 {
			return MissingLevel(i)
		}
	}
	return nil
}

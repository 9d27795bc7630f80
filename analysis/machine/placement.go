package machine

import "fmt"

// Placement puts ranks on nodes, and nodes in clusters. Its zero value keeps the traced nodes, in one cluster.
type Placement struct {
	RanksPerNode    int
	Cyclic          bool  // deals ranks to the nodes in turn, where the default fills one node after another
	Nodes           []int // each rank's node, from 0, in place of the two above
	NodesPerCluster int
}

// Place gives each rank's node and cluster, from the names of the nodes that the ranks ran on.
func (p Placement) Place(traced []string) (nodes, clusters []int, err error) {
	if p.Nodes != nil && len(p.Nodes) != len(traced) {
		return nil, nil, fmt.Errorf("the model's placement.nodes places %d ranks, but the job has %d", len(p.Nodes), len(traced))
	}
	nodes, clusters = make([]int, len(traced)), make([]int, len(traced))
	numbers := map[string]int{}
	for rank, name := range traced {
		switch {
		case p.Nodes != nil:
			nodes[rank] = p.Nodes[rank]
		case p.RanksPerNode > 0 && p.Cyclic:
			nodes[rank] = rank % ((len(traced)-1)/p.RanksPerNode + 1)
		case p.RanksPerNode > 0:
			nodes[rank] = rank / p.RanksPerNode
		default:
			if _, seen := numbers[name]; !seen {
				numbers[name] = len(numbers)
			}
			nodes[rank] = numbers[name]
		}
		if p.NodesPerCluster > 0 {
			clusters[rank] = nodes[rank] / p.NodesPerCluster
		}
	}
	return nodes, clusters, nil
}

package placement

import (
	"cmp"
	"fmt"
	"slices"
)

// HostOfRank lays the plan on other nodes, given how many ranks each has room for. The roomiest gets the most ranks.
func (p Plan) HostOfRank(hosts []string, room []int) ([]string, error) {
	if p.UnknownRanks > 0 {
		return nil, fmt.Errorf("the profile lacks %d of the %d ranks, so they cannot be placed: profile a run that finishes",
			p.UnknownRanks, p.Ranks)
	}
	sizes := sizesOf(p.NodeOfRank)
	request := fmt.Sprintf("ask for --nodes=%d --ntasks-per-node=%d", p.Nodes, slices.Max(sizes))
	if len(hosts) != p.Nodes {
		return nil, fmt.Errorf("the profiled run's node count was %d, and this allocation's is %d: %s", p.Nodes, len(hosts), request)
	}
	hostOfNode := make([]string, p.Nodes)
	roomiest := descending(room)
	for i, node := range descending(sizes) {
		host := roomiest[i]
		if room[host] < sizes[node] {
			return nil, fmt.Errorf("%s must take %d ranks, and this allocation has CPUs there for %d: %s",
				hosts[host], sizes[node], room[host], request)
		}
		hostOfNode[node] = hosts[host]
	}
	hostOfRank := make([]string, p.Ranks)
	for rank, node := range p.NodeOfRank {
		hostOfRank[rank] = hostOfNode[node]
	}
	return hostOfRank, nil
}

// descending returns the indices of the counts, greatest first.
func descending(counts []int) []int {
	indices := make([]int, len(counts))
	for i := range indices {
		indices[i] = i
	}
	slices.SortStableFunc(indices, func(a, b int) int { return cmp.Compare(counts[b], counts[a]) })
	return indices
}

package placement

import "slices"

// partition halves the nodes and the ranks together, again and again, and returns each rank's node.
func partition(g *graph, sizes []int) []int {
	nodeOfRank := make([]int, g.size())
	if len(sizes) == 1 {
		return nodeOfRank
	}
	firstNodes := splitNodes(len(sizes))
	firstRanks := 0
	for _, size := range sizes[:firstNodes] {
		firstRanks += size
	}
	halves, members := g.halves(bisect(g, firstRanks, true).side)
	for half, nodes := range [2][]int{sizes[:firstNodes], sizes[firstNodes:]} {
		part := halves[half]
		halves[half] = nil // so that it is freed as soon as it has been halved in turn
		for vertex, node := range partition(part, nodes) {
			nodeOfRank[members[half][vertex]] = half*firstNodes + node
		}
	}
	return nodeOfRank
}

// splitNodes divides by the smallest prime factor, so that 9 nodes become 3 and 6, as 3 rows of tiles would.
func splitNodes(nodes int) int {
	for _, prime := range []int{2, 3, 5, 7} {
		if nodes%prime == 0 {
			return nodes / prime * (prime / 2)
		}
	}
	return nodes / 2
}

// bisect cuts a coarse copy of the graph, and then refines that cut. Only the finest graph can be cut exactly.
func bisect(g *graph, firstRanks int, finest bool) *cut {
	const coarseEnough = 32
	c := newCut(g, firstRanks, finest)
	if g.size() > coarseEnough {
		if coarse, coarseOf := g.coarsened(int32(max(2, c.ranks/(coarseEnough/2)))); shrank(g, coarse) {
			coarseSide := bisect(coarse, firstRanks, false).side
			c.refine(func(vertex int) bool { return coarseSide[coarseOf[vertex]] == 0 })
			if finest {
				c.tryRankOrder()
			}
			return c
		}
	}
	c.tryRankOrder()
	seeds := min(4, 1+g.size()/8, 4096/g.size())
	for seed := range seeds {
		c.try(func(vertex int) bool { return vertex == seed*g.size()/seeds })
	}
	return c
}

// shrank is false too for a large graph with no locality, whose every coarse copy would keep nearly all the arcs.
func shrank(g, coarse *graph) bool {
	const manyArcs = 1 << 20
	return coarse.size() < g.size()*9/10 && len(coarse.arcs) < max(manyArcs, len(g.arcs)/100*96)
}

// tryRankOrder starts from the lowest ranks, as the program's own numbering is often a good one.
func (c *cut) tryRankOrder() {
	last := 0
	for ranks := 0; ranks < c.target; last++ {
		ranks += int(c.graph.ranks[last])
	}
	c.try(func(vertex int) bool { return vertex < last })
}

// try refines another start, and keeps it only if it ends better.
func (c *cut) try(isFirst func(vertex int) bool) {
	side, before := slices.Clone(c.side), c.score
	if c.refine(isFirst); !c.better(before) {
		c.side, c.score = side, before
	}
}

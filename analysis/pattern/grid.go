package pattern

import (
	"cmp"
	"slices"
)

// grid is a shape with its boundaries, and the offsets that suit a sample of its ranks.
type grid struct {
	shape
	periodic []bool
	links    []link
	cost     float64 // the sample's bytes that it leaves or misfits, and its price
}

func (s *survey) grids() []*candidate {
	var grids []grid
	for _, layout := range s.shapes() {
		if g := s.chooseBoundaries(layout); len(g.links) > 0 {
			grids = append(grids, g)
		}
	}
	slices.SortStableFunc(grids, func(a, b grid) int { return cmp.Compare(a.cost, b.cost) })
	// The two that suit the sample best are fitted to the whole matrix. So is the plainest
	// good one, as odd shapes win where they can take in parts of other patterns.
	others := grids[min(len(grids), 2):]
	slices.SortStableFunc(others, func(a, b grid) int { return cmp.Compare(b.plainGain(), a.plainGain()) })
	var candidates []*candidate
	for _, g := range grids[:min(len(grids), 3)] {
		candidates = append(candidates, s.propose(s.plausibleLinks(g.links...), g.candidate)...)
	}
	return candidates
}

func (g grid) plainGain() float64 {
	gain := 0.0
	for _, l := range g.links {
		if l.standsOut() {
			gain += l.gain()
		}
	}
	return gain / float64(5+g.oddity(g.links))
}

// chooseBoundaries starts open, and closes each dimension in turn if that suits the sample better.
// A dimension of 2 is periodic, which makes one link of +1 and -1.
func (s *survey) chooseBoundaries(layout shape) grid {
	senders := layout.corners()
	for _, rank := range s.sample {
		if len(senders) < sampleRanks && !slices.Contains(senders, rank) {
			senders = append(senders, rank)
		}
	}
	slices.Reverse(senders) // a link is given up on its first few edges, so those must be typical
	periodic := make([]bool, len(layout.dims))
	for dim, size := range layout.dims {
		periodic[dim] = size == 2
	}
	best := s.tryGrid(layout, periodic, senders)
	for dim, size := range layout.dims {
		if size == 2 || len(best.links) == 0 && s.ranks > smallWorld {
			continue
		}
		periodic = slices.Clone(best.periodic)
		periodic[dim] = true
		if closed := s.tryGrid(layout, periodic, senders); closed.cost < best.cost {
			best = closed
		}
	}
	if slices.Contains(layout.dims, 2) {
		if sweep := s.trySweep(layout, senders); len(sweep.links) > 0 && sweep.cost < best.cost {
			return sweep
		}
	}
	return best
}

func (s *survey) tryGrid(layout shape, periodic []bool, senders []int) grid {
	g := grid{shape: layout, periodic: periodic}
	for _, offset := range g.offsets() {
		l := link{Link: Link{Offset: offset}, partners: func(rank int) span { return layout.neighbour(rank, offset, periodic) }}
		// A link of very few edges would fit anything.
		if l.fit = s.measure(l.partners, senders, true); s.plausible(l.fit) && l.edges+l.shared >= max(min(3, s.ranks/2), len(senders)/8) {
			g.links = append(g.links, l)
		}
	}
	// A long offset that goes one way only is a shift that happens to follow the grid.
	all := slices.Clone(g.links)
	g.links = slices.DeleteFunc(g.links, func(l link) bool {
		return reach(l.Offset) > 1 && !slices.ContainsFunc(all, func(other link) bool { return g.opposite(l.Offset, other.Offset) })
	})
	for _, rank := range senders {
		g.cost += float64(s.sent[rank].bytes)
	}
	g.cost += s.priceOfReading(g.links, g.oddity(g.links), s.freeBytes*float64(len(senders))/float64(s.ranks))
	for _, l := range g.links {
		g.cost -= l.bytes
	}
	return g
}

// trySweep opens the dimensions of 2 as well, so that each can have a direction. It gives no links unless all have one.
func (s *survey) trySweep(layout shape, senders []int) grid {
	g := s.tryGrid(layout, make([]bool, len(layout.dims)), senders)
	if !g.oneWay(g.links) && s.ranks > 2 {
		g.links = nil
	}
	return g
}

// offsets lists the steps that a stencil may take: up to 3 along an axis, and 2 across axes (1 in four dimensions).
func (g grid) offsets() [][]int {
	across := 2
	if len(g.dims) == mostDims {
		across = 1
	}
	var offsets [][]int
	var grow func(offset point, dim, axes int)
	grow = func(offset point, dim, axes int) {
		if axes > 1 && reach(offset[:]) > across {
			return
		}
		if dim == len(g.dims) {
			if axes > 0 {
				offsets = append(offsets, slices.Clone(offset[:dim]))
			}
			return
		}
		// A step of half the size or more is the other way round the ring.
		most := min(3, max(1, (g.dims[dim]-1)/2))
		least := -most
		if g.dims[dim] == 2 && g.periodic[dim] {
			least = 0
		}
		for offset[dim] = least; offset[dim] <= most; offset[dim]++ {
			grow(offset, dim+1, axes+min(1, abs(offset[dim])))
		}
	}
	grow(point{}, 0, 0)
	return offsets
}

func reach(offset []int) int { return max(slices.Max(offset), -slices.Min(offset)) }

func (g grid) opposite(a, b []int) bool {
	for dim, size := range g.dims {
		if (a[dim]+b[dim])%size != 0 {
			return false
		}
	}
	return true
}

// directions says, for each dimension, whether any link goes down it and whether any goes up.
func (g grid) directions(links []link) (down, up [mostDims]bool) {
	for _, l := range links {
		for dim, step := range l.Offset {
			down[dim] = down[dim] || step < 0 || step != 0 && g.dims[dim] == 2 && g.periodic[dim]
			up[dim] = up[dim] || step > 0
		}
	}
	return down, up
}

func (g grid) oneWay(links []link) bool {
	down, up := g.directions(links)
	for dim := range g.dims {
		if down[dim] == up[dim] {
			return false
		}
	}
	return true
}

// oddity grows with the dimensions, with each that has no link along it alone, and with long offsets.
func (g grid) oddity(links []link) int {
	oddity := len(g.dims)
	if len(g.dims) == mostDims || g.numbering == Morton {
		oddity++
	}
	for dim := range g.dims {
		var along point
		isAlong := func(l link) bool {
			along[dim] = l.Offset[dim]
			return slices.Equal(l.Offset, along[:len(g.dims)])
		}
		if !slices.ContainsFunc(links, isAlong) {
			oddity += oddityOfOthers
		}
	}
	if slices.ContainsFunc(links, func(l link) bool { return reach(l.Offset) > 1 }) {
		oddity += oddityOfOthers / 2
	}
	return oddity
}

func (g grid) candidate(links []link) *candidate {
	down, _ := g.directions(links)
	oneWay, source := g.oneWay(links), 0
	for dim, size := range g.dims {
		if down[dim] {
			source += g.parts[dim][size-1]
		}
	}
	term := Term{Kind: KindGrid, Dims: g.dims, Periodic: g.reportedBoundaries(), Neighbours: g.neighbours(links), Numbering: g.numbering}
	switch {
	case oneWay && !slices.Contains(g.periodic, true):
		term.Kind, term.Root = KindSweep, &source
	case oneWay && len(g.dims) == 1:
		return nil // a ring
	}
	return &candidate{term, links, g.oddity(links)}
}

// reportedBoundaries calls a dimension of 2, which does not show its boundary, periodic if all the longer ones are.
func (g grid) reportedBoundaries() []bool {
	longerWrap := slices.Max(g.dims) > 2
	for dim, size := range g.dims {
		longerWrap = longerWrap && (size == 2 || g.periodic[dim])
	}
	periodic := slices.Clone(g.periodic)
	for dim, size := range g.dims {
		periodic[dim] = periodic[dim] && (size > 2 || longerWrap)
	}
	return periodic
}

// neighbours counts the different ranks that the best-placed rank sends to. It is in the middle, on either side of a dimension of 2.
func (g grid) neighbours(links []link) int {
	most := 0
	for _, corner := range g.corners() {
		at, inward := g.locate(corner), 0
		for dim, size := range g.dims {
			if size > 2 {
				at[dim] = size / 2
			}
			inward += g.parts[dim][at[dim]]
		}
		count := 0
		for _, l := range links {
			count += l.partners(inward).count
		}
		most = max(most, count)
	}
	return most
}

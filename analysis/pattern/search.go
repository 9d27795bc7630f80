package pattern

import (
	"cmp"
	"math"
	"slices"
)

const (
	mostTerms = 6

	// Prices are in shares of the bytes. The small ones only choose between readings that fit equally well.
	leastTermPrice  = 0.005
	secondGridPrice = 0.05 // two grids are more often pieces of one
	linkPrice       = 1e-6
	oddityPrice     = 1e-4
)

// candidate is a term that fits the free edges.
type candidate struct {
	Term
	links  []link
	oddity int // how unusual a reading of its edges it is
}

// bytes are those on the free edges that it takes.
func (c *candidate) bytes() (bytes float64) {
	for _, l := range c.links {
		bytes += l.bytes
	}
	return bytes
}

func (s *search) cost(c *candidate) float64 {
	return s.termPrice + s.priceOfReading(c.links, c.oddity, s.total)/s.total
}

// priceOfReading is in bytes. Oddity costs more where the bytes are noisy, as an odd reading may then fit better by luck.
func (b *board) priceOfReading(links []link, oddity int, total float64) float64 {
	misfit, noise := 0.0, 0.0
	for _, l := range links {
		misfit, noise = misfit+l.misfit(), noise+l.spread-l.excess
	}
	return misfit + float64(oddity)*(oddityPrice*total+(0.01+2*b.luck())*noise) + float64(len(links))*linkPrice*total
}

// luck is roughly the share of the bytes that one more choice can explain by chance.
func (b *board) luck() float64 { return 0.1 / float64(b.ranks) }

// search looks, depth first, for the sum of terms with the least cost.
type search struct {
	*board
	total     float64
	termPrice float64
	budget    int // of visits, after which no branch but the first is followed
	best      []*candidate
	bestCost  float64
}

func bestSum(b *board) []*candidate {
	s := search{
		board: b, total: float64(b.Bytes), termPrice: leastTermPrice + b.luck(),
		budget: 4_000_000 + min(12*len(b.Edges), 30_000_000), bestCost: math.Inf(1),
	}
	s.extend(nil, 0, s.total)
	return s.best
}

// costOfFree has a logarithm in it so that a tiny term pays for itself if it explains most of what is left.
func (s *search) costOfFree(bytes float64) float64 {
	share := max(0, bytes/s.total)
	return share + leastTermPrice*math.Log1p(share/1e-9)
}

// extend records a sum, and tries to add to it. The board holds all its terms but the last.
func (s *search) extend(sum []*candidate, spent, freeBytes float64) {
	if cost := spent + s.costOfFree(freeBytes); cost < s.bestCost {
		s.best, s.bestCost = slices.Clone(sum), cost
	}
	if len(sum) == mostTerms || freeBytes <= 0 || spent+s.termPrice >= s.bestCost {
		return
	}
	if len(sum) > 0 {
		s.claim(sum[len(sum)-1], len(sum))
		defer s.release(len(sum))
	}
	view := s.survey()
	if view.freeEdges == 0 {
		return
	}
	for i, next := range s.branches(view, max(1, 6>>len(sum))) {
		if i > 0 && s.visits > s.budget {
			return
		}
		cost := s.cost(next)
		if next.Kind == KindGrid && slices.ContainsFunc(sum, func(c *candidate) bool { return c.Kind == KindGrid }) {
			cost += secondGridPrice
		}
		s.extend(append(sum, next), spent+cost, view.freeBytes-next.bytes())
	}
}

// branches returns the most promising next terms, best first.
func (s *search) branches(view *survey, most int) []*candidate {
	outlook := func(c *candidate) float64 { return s.cost(c) + s.costOfFree(view.freeBytes-c.bytes()) }
	candidates := slices.Concat(view.allPairs(), view.grids(), view.shifts(),
		view.butterflies(), view.transposes(), view.groups(), view.stars())
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(outlook(a), outlook(b)) })
	// Of two terms that overlap, either may have to come first. So the best one's near misses
	// must not crowd out the others: after the first of a kind, only a plainer one is kept.
	var kept []*candidate
	for _, c := range candidates {
		asPlain := func(other *candidate) bool {
			return other.Kind == c.Kind && other.oddity <= c.oddity && len(other.links) <= len(c.links)
		}
		if len(kept) < most && outlook(c) < s.costOfFree(view.freeBytes) && !slices.ContainsFunc(kept, asPlain) {
			kept = append(kept, c)
		}
	}
	return kept
}

// propose returns a term made of links, and in a small world also one of only those that stand out.
func (s *survey) propose(links []link, build func([]link) *candidate) []*candidate {
	choices := [][]link{links}
	if strong := slices.DeleteFunc(slices.Clone(links), func(l link) bool { return !l.standsOut() }); len(strong) < len(links) {
		choices = append(choices, strong)
	}
	var candidates []*candidate
	for _, choice := range choices {
		if len(choice) == 0 || !s.credible(choice) {
			continue
		}
		if c := build(choice); c != nil {
			candidates = append(candidates, c)
		}
	}
	return candidates
}

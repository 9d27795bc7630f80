package pattern

import (
	"math/bits"
	"slices"
)

// Where two kinds have the same edges, the lower oddity names them. A grid's depends on its shape.
const (
	oddityOfAllPairs  = 0
	oddityOfRing      = 1
	oddityOfButterfly = 4 // above a 2×2×2 grid, below a 2×2×2×2 one
	oddityOfOthers    = 6
)

// simple proposes a term that needs nothing from its links but their fit.
func (s *survey) simple(term Term, oddity int, links []link) []*candidate {
	return s.propose(links, func(links []link) *candidate { return &candidate{term, links, oddity} })
}

// allPairs has no shape to stand out by, so only even bytes make it a pattern.
func (s *survey) allPairs() []*candidate {
	if s.ranks < 4 || s.density < 0.9 || s.freeEdges < s.ranks {
		return nil
	}
	s.free = slices.Grow(s.free[:0], s.freeEdges)
	all := link{partners: func(int) span { return span{0, 1, s.ranks} }}
	if all.fit = s.measure(all.partners, s.everyone, false); !all.flat() {
		return nil
	}
	return []*candidate{{Term{Kind: KindAllPairs, Group: s.ranks, Stride: 1}, []link{all}, oddityOfAllPairs}}
}

// groups are all pairs within each row, or each column, of the ranks: the exchanges of a pencil decomposition.
func (s *survey) groups() []*candidate {
	var candidates []*candidate
	for _, size := range divisors(s.ranks) {
		if size < 4 || s.ranks*(size-1) > 2*len(s.Edges) {
			continue
		}
		for _, stride := range []int{1, s.ranks / size} {
			within := link{partners: func(rank int) span { return span{rank - rank/stride%size*stride, stride, size} }}
			if links := s.plausibleLinks(within); len(links) > 0 && links[0].flat() {
				candidates = append(candidates, s.simple(Term{Kind: KindAllPairs, Group: size, Stride: stride}, oddityOfOthers, links)...)
			}
		}
	}
	return candidates
}

func (s *survey) shifts() []*candidate {
	if s.ranks < 3 {
		return nil
	}
	shift := func(by int) link {
		return link{Link: Link{Offset: []int{by}}, partners: func(rank int) span { return only((rank + by + s.ranks) % s.ranks) }}
	}
	var candidates []*candidate
	for _, by := range []int{1, -1} { // both at once are a 1D grid
		candidates = append(candidates, s.simple(Term{Kind: KindRing}, oddityOfRing, s.plausibleLinks(shift(by)))...)
	}
	var links []link
	for _, distance := range heaviest(s.byDistance, 2, 32) {
		if distance > s.ranks/2 {
			distance -= s.ranks
		}
		if abs(distance) > 1 {
			links = append(links, shift(distance))
		}
	}
	slices.SortFunc(links, func(a, b link) int { return a.Offset[0] - b.Offset[0] })
	// Any even background is a sum of shifts, so being even is not enough.
	links = slices.DeleteFunc(s.plausibleLinks(links...), func(l link) bool { return !l.standsOut() })
	return append(candidates, s.simple(Term{Kind: KindShift}, oddityOfOthers, links)...)
}

// butterflies tries all the ranks, and the greatest power of two of them, which is all that many programs use.
func (s *survey) butterflies() []*candidate {
	var candidates []*candidate
	for _, size := range slices.Compact([]int{s.ranks, 1 << (bits.Len(uint(s.ranks)) - 1)}) {
		var links []link
		for mask := 1; mask < size && size >= 4; mask *= 2 {
			links = append(links, link{Link: Link{XOR: mask}, partners: func(rank int) span {
				if max(rank, rank^mask) >= size {
					return span{}
				}
				return only(rank ^ mask)
			}})
		}
		candidates = append(candidates, s.simple(Term{Kind: KindButterfly, Group: size}, oddityOfButterfly, s.plausibleLinks(links...))...)
	}
	return candidates
}

// transposes also tries cells of two ranks, which square a world that is twice a square.
func (s *survey) transposes() []*candidate {
	var candidates []*candidate
	for cell := 1; cell <= 2 && s.ranks%cell == 0; cell++ {
		for _, rows := range divisors(s.ranks / cell) {
			columns := s.ranks / cell / rows
			if cell > 1 && rows != columns {
				continue
			}
			across := link{partners: func(rank int) span {
				at := rank / cell
				return only((at%columns*rows+at/columns)*cell + rank%cell)
			}}
			term := Term{Kind: KindTranspose, Dims: []int{rows, columns}, Group: cell}
			candidates = append(candidates, s.simple(term, oddityOfOthers, s.plausibleLinks(across))...)
		}
	}
	return candidates
}

func (s *survey) stars() []*candidate {
	if s.ranks < 3 {
		return nil
	}
	var candidates []*candidate
	try := func(kind string, root int, partners func(rank int) span) {
		star := link{partners: partners, fit: s.measure(partners, s.everyone, false)}
		if s.plausible(star.fit) {
			candidates = append(candidates, s.simple(Term{Kind: kind, Root: &root}, oddityOfOthers, []link{star})...)
		}
	}
	leastEdges := max(2, s.ranks/4)
	for _, root := range heaviest(s.sent, leastEdges, 2) {
		try(KindOneToMany, root, func(rank int) span {
			if rank != root {
				return span{}
			}
			return span{0, 1, s.ranks}
		})
	}
	for _, root := range heaviest(s.received, leastEdges, 2) {
		try(KindManyToOne, root, func(int) span { return only(root) })
	}
	return candidates
}

// divisors leaves out 1 and the number itself.
func divisors(number int) []int {
	var found []int
	for divisor := 2; divisor*divisor <= number; divisor++ {
		if number%divisor == 0 {
			found = append(found, divisor, number/divisor)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func abs(number int) int { return max(number, -number) }

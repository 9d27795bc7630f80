package pattern

import (
	"math/rand/v2"
	"slices"

	"commprof/analysis/traffic"
)

// sampleRanks is how many senders a guess is tried on before it is worth the whole matrix.
const sampleRanks = 64

// absent is the index of an edge that carries nothing.
const absent = -1

// board is the matrix, and which of the terms chosen so far came first to each edge.
type board struct {
	traffic.Rows
	ranks    int
	owner    []uint8 // by edge: 0 while it is free, else the term's place in the sum, from 1
	excused  []bool  // by rank: its edges are not missed
	everyone []int
	sample   []int
	visits   int // edges looked at, which bounds the search without a clock

	free, taken []uint64 // scratch space for one link's bytes
}

func newBoard(matrix traffic.Matrix, rows traffic.Rows) *board {
	b := &board{Rows: rows, ranks: matrix.Ranks, excused: make([]bool, matrix.Ranks), everyone: make([]int, matrix.Ranks)}
	b.owner = make([]uint8, len(b.Edges))
	var silent []int32
	for rank := range b.everyone {
		b.everyone[rank] = rank
		if len(b.From(rank)) == 0 {
			silent = append(silent, int32(rank))
		}
	}
	// A file does not say which ranks were lost. A few silent ones probably were, but many are part of the pattern.
	if len(silent) > b.ranks/8 {
		silent = nil
	}
	for _, rank := range silent {
		b.excused[rank] = true
	}
	for _, span := range matrix.Unmeasured {
		for rank := span.First; rank < span.End; rank++ {
			b.excused[rank] = true
		}
	}
	b.sample = slices.DeleteFunc(fixedRandom().Perm(b.ranks), func(rank int) bool { return b.excused[rank] })
	b.sample = b.sample[:min(len(b.sample), sampleRanks)]
	return b
}

// fixedRandom picks samples that are the same on every run, yet do not fall in step with a pattern.
func fixedRandom() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// span is the ranks first, first+step, and so on.
type span struct{ first, step, count int }

func only(rank int) span { return span{rank, 1, 1} }

// walk visits the index of each edge that a link expects from the senders, until visit returns false.
func (b *board) walk(partners func(rank int) span, senders []int, visit func(edge int) bool) {
	for _, rank := range senders {
		if b.excused[rank] {
			continue
		}
		receivers := partners(rank)
		row, start, at := b.From(rank), b.Start[rank], 0
		b.visits += receivers.count
		for i, to := 0, receivers.first; i < receivers.count; i, to = i+1, to+receivers.step {
			if to == rank {
				continue
			}
			if at < len(row) && int(row[at].To) < to {
				at = b.seek(row, at, to)
			}
			edge := absent
			if at < len(row) && int(row[at].To) == to {
				edge, at = start+at, at+1
			}
			if !visit(edge) {
				return
			}
		}
	}
}

// seek returns the first place from low on whose receiver is at least to. A nearly full row leaves little to search.
func (b *board) seek(row []traffic.Edge, low, to int) int {
	low, high := max(low, to-(b.ranks-len(row))), min(len(row), to+1)
	for low < high {
		if middle := (low + high) / 2; int(row[middle].To) < to {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// claim gives a term those of its edges that are free.
func (b *board) claim(term *candidate, place int) {
	for _, l := range term.links {
		b.walk(l.partners, b.everyone, func(edge int) bool {
			if edge != absent && b.owner[edge] == 0 {
				b.owner[edge] = uint8(place)
			}
			return true
		})
	}
}

// release frees the edges of the terms from a place on.
func (b *board) release(place int) {
	for edge, owner := range b.owner {
		if int(owner) >= place {
			b.owner[edge] = 0
		}
	}
}

// account divides the bytes among terms that may overlap. The last term's weights come from edges that no
// earlier term has, so they are its own. Once it is subtracted, the same holds for the one before.
func (b *board) account(sum []*candidate) (terms []Term, covered uint64) {
	if len(sum) == 0 {
		return nil, 0
	}
	defer b.release(1)
	for i, term := range sum {
		b.claim(term, i+1)
	}
	left := make([]uint64, len(b.Edges))
	for i, edge := range b.Edges {
		if left[i] = edge.Bytes; b.owner[i] != 0 {
			covered += edge.Bytes
		}
	}
	for i, chosen := range slices.Backward(sum) {
		term := chosen.Term
		for _, l := range chosen.links {
			l.BytesPerEdge = b.weigh(l, i+1, left)
			b.walk(l.partners, b.everyone, func(edge int) bool {
				if edge != absent {
					part := min(left[edge], l.BytesPerEdge)
					left[edge] -= part
					term.Bytes += part
				}
				return true
			})
			term.Links = append(term.Links, l.Link)
		}
		terms = append(terms, term)
	}
	slices.Reverse(terms)
	return terms, covered
}

func (b *board) weigh(l link, place int, left []uint64) uint64 {
	b.free = b.free[:0]
	b.walk(l.partners, b.everyone, func(edge int) bool {
		if edge != absent && int(b.owner[edge]) == place {
			b.free = append(b.free, left[edge])
		}
		return true
	})
	return median(b.free)
}

// median is that of a sample, if there are many values. It is 0 for none.
func median(values []uint64) uint64 {
	const most = 1023
	if len(values) == 0 {
		return 0
	}
	var sample []uint64
	if len(values) <= most {
		sample = slices.Clone(values)
	} else {
		sample = make([]uint64, most)
		random := fixedRandom()
		for i := range sample {
			sample[i] = values[random.IntN(len(values))]
		}
	}
	slices.Sort(sample)
	return sample[len(sample)/2]
}

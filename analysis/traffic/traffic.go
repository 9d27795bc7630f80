// Package traffic is the matrix of point-to-point bytes between the ranks of a world.
package traffic

import (
	"cmp"
	"slices"

	"commprof/profile"
)

// Edge is what one rank sent to another.
type Edge struct {
	From, To int32
	Bytes    uint64
}

// Matrix holds edges in any order. Their ranks are below Ranks, and a pair that is listed twice adds up.
type Matrix struct {
	Ranks      int
	Edges      []Edge
	Unmeasured []Span // ranks whose sends are unknown, rather than none
}

// Span is the ranks from First up to End, which is not among them.
type Span struct{ First, End int }

// Of leaves out what went to other worlds, or found no room in the probe's table.
func Of(world *profile.World) Matrix {
	peers := 0
	for _, rank := range world.Ranks {
		peers += len(rank.Peers)
	}
	matrix := Matrix{Edges: make([]Edge, 0, peers)}
	for _, rank := range world.Ranks {
		matrix.Widen(rank.Rank)
		matrix.Ranks++
		for _, peer := range rank.Peers {
			if peer.To >= 0 {
				matrix.Edges = append(matrix.Edges, Edge{int32(rank.Rank), int32(peer.To), peer.Bytes})
			}
		}
	}
	matrix.Widen(world.Size)
	return matrix
}

func (m *Matrix) add(edge Edge) {
	if len(m.Edges) == cap(m.Edges) {
		m.Edges = slices.Grow(m.Edges, len(m.Edges)) // append's small steps would copy a large file many times
	}
	m.Edges, m.Ranks = append(m.Edges, edge), max(m.Ranks, int(edge.From)+1, int(edge.To)+1)
}

// Widen adds unmeasured ranks, up to a world's size.
func (m *Matrix) Widen(ranks int) {
	if m.Ranks < ranks {
		m.Unmeasured, m.Ranks = append(m.Unmeasured, Span{m.Ranks, ranks}), ranks
	}
}

// Measured counts the ranks whose sends are known.
func (m Matrix) Measured() int {
	count := m.Ranks
	for _, span := range m.Unmeasured {
		count -= span.End - span.First
	}
	return count
}

// LacksRankZero reports whether there are edges, and none of them is rank 0's.
func (m Matrix) LacksRankZero() bool {
	return len(m.Edges) > 0 && !slices.ContainsFunc(m.Edges, func(e Edge) bool { return min(e.From, e.To) == 0 })
}

// Rows is a matrix by sender and then receiver, with each pair once. It has no empty edge, and none from a rank to itself.
type Rows struct {
	Edges     []Edge // may be the matrix's own, so is never written
	Start     []int  // a rank's edges are those from Start[rank] up to Start[rank+1]
	Bytes     uint64
	SelfBytes uint64 // not within Bytes
}

// Rows takes memory for each rank.
func (m Matrix) Rows() Rows { return m.Tidy().Indexed(m.Ranks) }

// Tidy gives rows without their Start. It copies the edges only if they are not in that form already.
func (m Matrix) Tidy() Rows {
	rows := Rows{Edges: m.Edges}
	tidy := true
	for i, edge := range m.Edges {
		if edge.From == edge.To {
			rows.SelfBytes += edge.Bytes
		} else {
			rows.Bytes += edge.Bytes
		}
		tidy = tidy && edge.joinsRanks() && (i == 0 || byPair(m.Edges[i-1], edge) < 0)
	}
	if !tidy {
		rows.Edges = tidied(m.Edges)
	}
	return rows
}

// Indexed adds Start.
func (r Rows) Indexed(ranks int) Rows {
	r.Start = make([]int, ranks+1)
	for _, edge := range r.Edges {
		r.Start[edge.From+1]++
	}
	for rank := range ranks {
		r.Start[rank+1] += r.Start[rank]
	}
	return r
}

// From returns the edges that a rank sent.
func (r Rows) From(rank int) []Edge { return r.Edges[r.Start[rank]:r.Start[rank+1]] }

func (e Edge) joinsRanks() bool { return e.From != e.To && e.Bytes > 0 }

func byPair(a, b Edge) int {
	return cmp.Compare(int64(a.From)<<32|int64(a.To), int64(b.From)<<32|int64(b.To))
}

func tidied(edges []Edge) []Edge {
	edges = slices.Clone(edges)
	slices.SortFunc(edges, byPair)
	kept := edges[:0]
	for _, edge := range edges {
		switch last := len(kept) - 1; {
		case !edge.joinsRanks():
		case last >= 0 && byPair(kept[last], edge) == 0:
			kept[last].Bytes += edge.Bytes
		default:
			kept = append(kept, edge)
		}
	}
	return kept
}

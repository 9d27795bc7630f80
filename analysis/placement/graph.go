package placement

import (
	"slices"

	"commprof/analysis/traffic"
)

// graph is undirected: an arc has the bytes of both directions, and is listed at both its ends.
type graph struct {
	start []int
	arcs  []arc
	ranks []int32 // by vertex, how many it stands for
}

type arc struct {
	to    int32
	bytes float32 // close enough to choose by; the result is counted exactly
}

func (g *graph) size() int { return len(g.ranks) }

func (g *graph) from(vertex int32) []arc { return g.arcs[g.start[vertex]:g.start[vertex+1]] }

func graphOf(rows traffic.Rows) *graph {
	ranks := len(rows.Start) - 1
	received := graph{start: make([]int, ranks+1), arcs: make([]arc, len(rows.Edges))}
	for _, edge := range rows.Edges {
		received.start[edge.To+1]++
	}
	for rank := range ranks {
		received.start[rank+1] += received.start[rank]
	}
	next := slices.Clone(received.start)
	for _, edge := range rows.Edges {
		received.arcs[next[edge.To]] = arc{edge.From, float32(edge.Bytes)}
		next[edge.To]++
	}

	g := &graph{start: make([]int, 1, ranks+1), arcs: make([]arc, 0, len(rows.Edges)), ranks: slices.Repeat([]int32{1}, ranks)}
	for rank := range ranks {
		in := received.from(int32(rank))
		for _, out := range rows.From(rank) {
			for len(in) > 0 && in[0].to < out.To {
				g.arcs, in = append(g.arcs, in[0]), in[1:]
			}
			both := arc{out.To, float32(out.Bytes)}
			if len(in) > 0 && in[0].to == out.To {
				both.bytes, in = both.bytes+in[0].bytes, in[1:]
			}
			g.arcs = append(g.arcs, both)
		}
		g.arcs = append(g.arcs, in...)
		g.start = append(g.start, len(g.arcs))
	}
	return g
}

// coarsened joins each vertex to its heaviest free neighbour. Of neighbours that are nearly as heavy it takes the
// first, so that all of a grid's pairs lie the same way in spite of noise, and its cuts come out flat.
func (g *graph) coarsened(mostRanks int32) (coarse *graph, coarseOf []int32) {
	const unmatched, clearlyHeavier = -1, 1.25
	coarseOf = slices.Repeat([]int32{unmatched}, g.size())
	pairs := make([][2]int32, 0, g.size())
	for vertex := range int32(g.size()) {
		if coarseOf[vertex] != unmatched {
			continue
		}
		mate := arc{to: vertex}
		for _, a := range g.from(vertex) {
			if coarseOf[a.to] == unmatched && g.ranks[vertex]+g.ranks[a.to] <= mostRanks && a.bytes > clearlyHeavier*mate.bytes {
				mate = a
			}
		}
		coarseOf[vertex], coarseOf[mate.to] = int32(len(pairs)), int32(len(pairs))
		pairs = append(pairs, [2]int32{vertex, mate.to})
	}

	coarse = &graph{start: make([]int, 1, len(pairs)+1), arcs: make([]arc, 0, len(g.arcs)), ranks: make([]int32, len(pairs))}
	place := slices.Repeat([]int{-1}, len(pairs)) // of the latest arc to each coarse vertex
	for joined, pair := range pairs {
		first := len(coarse.arcs)
		for _, vertex := range slices.Compact(pair[:]) {
			coarse.ranks[joined] += g.ranks[vertex]
			for _, a := range g.from(vertex) {
				switch to := coarseOf[a.to]; {
				case int(to) == joined:
				case place[to] >= first:
					coarse.arcs[place[to]].bytes += a.bytes
				default:
					place[to], coarse.arcs = len(coarse.arcs), append(coarse.arcs, arc{to, a.bytes})
				}
			}
		}
		coarse.start = append(coarse.start, len(coarse.arcs))
	}
	return coarse, coarseOf
}

// halves returns the graph on each side of a cut, and its vertices' numbers in the whole.
func (g *graph) halves(side []uint8) (halves [2]*graph, members [2][]int32) {
	number := make([]int32, g.size())
	var arcs [2]int
	for vertex, half := range side {
		number[vertex] = int32(len(members[half]))
		members[half] = append(members[half], int32(vertex))
		arcs[half] += len(g.from(int32(vertex)))
	}
	for half, vertices := range members {
		part := &graph{start: make([]int, 1, len(vertices)+1), arcs: make([]arc, 0, arcs[half]), ranks: g.ranks[:len(vertices)]}
		for _, vertex := range vertices {
			for _, a := range g.from(vertex) {
				if int(side[a.to]) == half {
					part.arcs = append(part.arcs, arc{number[a.to], a.bytes})
				}
			}
			part.start = append(part.start, len(part.arcs))
		}
		halves[half] = part
	}
	return halves, members
}

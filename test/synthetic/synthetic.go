// Package synthetic makes traffic matrices of known patterns, traces of known events and samples of known times, for tests and benchmarks.
package synthetic

import (
	"math"
	"math/rand/v2"
	"slices"

	"commprof/analysis/traffic"
)

// Pairs asks for the bytes of every ordered pair of different ranks.
func Pairs(ranks int, bytes func(from, to int) uint64) traffic.Matrix {
	matrix := traffic.Matrix{Ranks: ranks}
	for from := range ranks {
		for to := range ranks {
			if sent := bytes(from, to); sent > 0 && from != to {
				matrix.Edges = append(matrix.Edges, traffic.Edge{From: int32(from), To: int32(to), Bytes: sent})
			}
		}
	}
	return matrix
}

// Map has each rank send to one other.
func Map(ranks int, bytes uint64, partner func(rank int) int) traffic.Matrix {
	matrix := traffic.Matrix{Ranks: ranks}
	for rank := range ranks {
		matrix.Edges = append(matrix.Edges, traffic.Edge{From: int32(rank), To: int32(partner(rank)), Bytes: bytes})
	}
	return matrix
}

// Stencil gives the bytes that go to the neighbour at an offset, whose steps are from -1 to 1.
type Stencil func(offset []int) uint64

// Faces sends along each axis, and a little more along each later one.
func Faces(offset []int) uint64 {
	if axes(offset) != 1 {
		return 0
	}
	return 1e6 + 2e5*uint64(slices.IndexFunc(offset, func(step int) bool { return step != 0 }))
}

// Box sends to all neighbours: most to the faces, and least to the corners.
func Box(offset []int) uint64 { return 1 << (25 - 5*axes(offset)) }

func axes(offset []int) (count int) {
	for _, step := range offset {
		count += step * step
	}
	return count
}

// Grid numbers its ranks with the last dimension fastest. As in a program, a periodic dimension of 1 sends to itself.
func Grid(dims []int, periodic []bool, stencil Stencil) traffic.Matrix {
	matrix := traffic.Matrix{Ranks: 1}
	offsets := [][]int{nil}
	for _, size := range dims {
		matrix.Ranks *= size
		var longer [][]int
		for _, offset := range offsets {
			for step := -1; step <= 1; step++ {
				longer = append(longer, append(slices.Clone(offset), step))
			}
		}
		offsets = longer
	}
	offsets = slices.DeleteFunc(offsets, func(offset []int) bool { return axes(offset) == 0 || stencil(offset) == 0 })
	for rank := range matrix.Ranks {
		for _, offset := range offsets {
			to, stride, inside := 0, 1, true
			for dim, size := range slices.Backward(dims) {
				at := rank/stride%size + offset[dim]
				inside = inside && (periodic[dim] || at >= 0 && at < size)
				to, stride = to+(at+size)%size*stride, stride*size
			}
			if inside {
				matrix.Edges = append(matrix.Edges, traffic.Edge{From: int32(rank), To: int32(to), Bytes: stencil(offset)})
			}
		}
	}
	return matrix
}

// Random draws edges between any ranks, with bytes from half to one and a half times the mean.
func Random(ranks, edges int, meanBytes, seed uint64) traffic.Matrix {
	random := rand.New(rand.NewPCG(seed, 0))
	matrix := traffic.Matrix{Ranks: ranks}
	for range edges {
		matrix.Edges = append(matrix.Edges, traffic.Edge{
			From: random.Int32N(int32(ranks)), To: random.Int32N(int32(ranks)), Bytes: meanBytes/2 + random.Uint64N(meanBytes),
		})
	}
	return matrix
}

// Sum adds matrices of the same ranks.
func Sum(matrices ...traffic.Matrix) traffic.Matrix {
	sum := traffic.Matrix{Ranks: matrices[0].Ranks}
	for _, matrix := range matrices {
		sum.Edges = append(sum.Edges, matrix.Edges...)
	}
	return sum
}

// Jitter multiplies each edge's bytes by a log-normal factor.
func Jitter(matrix traffic.Matrix, sigma float64, seed uint64) traffic.Matrix {
	random := rand.New(rand.NewPCG(seed, 1))
	matrix.Edges = slices.Clone(matrix.Edges)
	for i, edge := range matrix.Edges {
		matrix.Edges[i].Bytes = max(1, uint64(float64(edge.Bytes)*math.Exp(sigma*random.NormFloat64())))
	}
	return matrix
}

// Renumber gives each rank a new number.
func Renumber(matrix traffic.Matrix, newRank []int) traffic.Matrix {
	matrix.Edges = slices.Clone(matrix.Edges)
	for i, edge := range matrix.Edges {
		matrix.Edges[i].From, matrix.Edges[i].To = int32(newRank[edge.From]), int32(newRank[edge.To])
	}
	return matrix
}

// Tiles gives the node of each rank of a grid, where each node holds one tile.
func Tiles(dims, tile []int) []int {
	nodeOfRank := []int{0}
	for dim, size := range dims {
		var longer []int
		for _, node := range nodeOfRank {
			for at := range size {
				longer = append(longer, node*size+at/tile[dim])
			}
		}
		nodeOfRank = longer
	}
	return nodeOfRank
}

// Crossing sums the bytes between ranks on different nodes.
func Crossing(matrix traffic.Matrix, nodeOfRank []int) (bytes uint64) {
	for _, edge := range matrix.Edges {
		if nodeOfRank[edge.From] != nodeOfRank[edge.To] {
			bytes += edge.Bytes
		}
	}
	return bytes
}

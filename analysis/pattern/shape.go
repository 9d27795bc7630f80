package pattern

import (
	"math/bits"
	"slices"
)

const mostDims = 4

type point [mostDims]int

// shape is a way to number the cells of a grid.
type shape struct {
	dims      []int
	numbering string
	parts     [][]int // by dimension and coordinate, what it adds to the rank
}

func newShape(dims []int, numbering string) shape {
	s := shape{dims, numbering, make([][]int, len(dims))}
	stride := 1
	for dim, size := range slices.Backward(dims) {
		s.parts[dim] = make([]int, size)
		for at := range size {
			if numbering != Morton {
				s.parts[dim][at] = at * stride
				continue
			}
			for bit := range bits.Len(uint(at)) {
				s.parts[dim][at] |= at >> bit & 1 << (bit*len(dims) + len(dims) - 1 - dim)
			}
		}
		stride *= size
	}
	return s
}

func (s *shape) locate(rank int) (at point) {
	last := len(s.dims) - 1
	if s.numbering == Morton {
		for bit := 0; rank != 0; bit++ {
			for dim := last; dim >= 0; dim, rank = dim-1, rank>>1 {
				at[dim] |= rank & 1 << bit
			}
		}
		return at
	}
	for dim := last; dim > 0; dim-- {
		above := int(uint32(rank) / uint32(s.dims[dim])) // 32 bits divide faster
		at[dim], rank = rank-above*s.dims[dim], above
	}
	at[0] = rank
	return at
}

// neighbour returns no rank beyond an open boundary.
func (s *shape) neighbour(rank int, offset []int, periodic []bool) span {
	at, to := s.locate(rank), 0
	for dim, size := range s.dims {
		moved := at[dim] + offset[dim]
		if moved < 0 || moved >= size {
			if !periodic[dim] {
				return span{}
			}
			moved = (moved + size) % size
		}
		to += s.parts[dim][moved]
	}
	return only(to)
}

// corners are the ranks that tell most about a shape, as they lie on every boundary.
func (s *shape) corners() []int {
	corners := []int{0}
	for dim, size := range s.dims {
		for _, corner := range corners {
			corners = append(corners, corner+s.parts[dim][size-1])
		}
	}
	return corners
}

// shapes returns the factorisations whose strides are common distances between ranks, and the Morton cubes.
func (s *survey) shapes() []shape {
	var shapes []shape
	all := divisors(s.ranks)
	var grow func(strides []int)
	grow = func(strides []int) {
		last := strides[len(strides)-1]
		shapes = append(shapes, s.rowMajor(strides))
		for _, stride := range all {
			switch {
			case len(strides) == mostDims || stride <= last || stride%last != 0:
			case s.common(stride, strides):
				grow(append(slices.Clip(strides), stride))
			case len(strides) == 1 && s.common(1, nil): // rows that do not talk to each other
				shapes = append(shapes, s.rowMajor([]int{1, stride}))
			}
		}
	}
	grow([]int{1})

	if width := bits.Len(uint(s.ranks)) - 1; s.ranks == 1<<width {
		for count := 2; count <= mostDims && count < width; count++ {
			dims := slices.Repeat([]int{1}, count)
			for bit := range width {
				dims[count-1-bit%count] *= 2
			}
			shapes = append(shapes, newShape(dims, Morton))
		}
	}
	return shapes
}

func (s *survey) rowMajor(strides []int) shape {
	var dims []int
	above := s.ranks
	for _, stride := range slices.Backward(strides) {
		dims, above = append(dims, above/stride), stride
	}
	return newShape(dims, RowMajor)
}

// common says whether many ranks send over a distance, give or take a step along each of the lesser strides.
func (s *survey) common(distance int, strides []int) bool {
	if len(strides) == 0 {
		distance = abs(distance) % s.ranks
		return 3*max(s.outstanding[distance], s.outstanding[(s.ranks-distance)%s.ranks]) >= s.ranks
	}
	step, rest := strides[0], strides[1:]
	return s.common(distance, rest) || s.common(distance+step, rest) || s.common(distance-step, rest)
}

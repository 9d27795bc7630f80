// Package pattern explains a traffic matrix as a sum of named patterns and a residual. Its types are the JSON.
package pattern

import (
	"cmp"
	"fmt"
	"slices"

	"commprof/analysis/traffic"
	"commprof/profile"
)

// Values of Term.Kind.
const (
	KindGrid      = "grid"
	KindSweep     = "sweep"
	KindRing      = "ring"
	KindShift     = "shift"
	KindButterfly = "butterfly"
	KindTranspose = "transpose"
	KindOneToMany = "one-to-many"
	KindManyToOne = "many-to-one"
	KindAllPairs  = "all-pairs"
)

// Values of Term.Numbering.
const (
	RowMajor = "row-major" // the last dimension varies fastest, as in MPI_Cart_create
	Morton   = "morton"    // the rank's bits are dealt to the dimensions in turn, the lowest to the last
)

// A matrix is regular if its terms reach nearly all the bytes, or else match most of them closely.
const (
	regularCoverage = 0.9
	regularResidual = 0.25
)

// NotableShare is what a lesser term needs to be in the description, or in an irregular result at all.
const NotableShare = 0.05

// Result is a matrix as a sum. The terms' shares and the residual add up to 1, unless no bytes were sent.
type Result struct {
	Name       string  `json:"name"` // a key to group jobs by
	Irregular  bool    `json:"irregular"`
	Ranks      int     `json:"ranks"`
	TotalBytes uint64  `json:"total_bytes"` // between different ranks: every share is of these
	SelfBytes  uint64  `json:"self_bytes"`
	Coverage   float64 `json:"coverage"` // the share on any term's edges
	Residual   float64 `json:"residual"` // the share that is off those edges, or above the terms' weights
	Terms      []Term  `json:"terms"`    // heaviest first
}

// Term is one pattern. Which of the optional fields it has depends on its kind.
type Term struct {
	Kind  string  `json:"kind"`
	Bytes uint64  `json:"bytes"`
	Share float64 `json:"share"`

	Dims       []int  `json:"dims,omitempty"`     // grid, sweep and transpose
	Periodic   []bool `json:"periodic,omitempty"` // grid and sweep, as are the next two
	Neighbours int    `json:"neighbours,omitempty"`
	Numbering  string `json:"numbering,omitempty"`
	Root       *int   `json:"root,omitempty"`   // one-to-many and many-to-one; the corner where a sweep starts
	Group      int    `json:"group,omitempty"`  // ranks in a group of all pairs, a cell of a transpose, or a butterfly
	Stride     int    `json:"stride,omitempty"` // between the ranks of a group of all pairs

	Links []Link `json:"links"`
}

// Link is a term's edges that have one weight, such as all those to the left neighbour.
type Link struct {
	Offset       []int  `json:"offset,omitempty"` // in coordinates for a grid or sweep, in ranks for a ring or shift
	XOR          int    `json:"xor,omitempty"`
	BytesPerEdge uint64 `json:"bytes_per_edge"`
}

// Unknown is the name of a world with too few measured ranks to be looked at.
const Unknown = "unknown"

// Recognise gives the same result for the same traffic, whatever the order of its edges.
func Recognise(matrix traffic.Matrix) Result {
	rows := matrix.Tidy()
	result := Result{Ranks: matrix.Ranks, TotalBytes: rows.Bytes, SelfBytes: rows.SelfBytes, Terms: []Term{}}
	switch {
	case profile.IsMostlyUnmeasured(matrix.Ranks, matrix.Measured()):
		result.Name, result.Residual = Unknown, min(1, float64(rows.Bytes))
		return result
	case rows.Bytes == 0:
	case len(rows.Edges) < matrix.Measured()/8: // too few for any pattern, and the ranks may be millions
		result.setTerms(nil, 0)
	default:
		b := newBoard(matrix, rows.Indexed(matrix.Ranks))
		sum := bestSum(b)
		result.setTerms(b.account(sum))
		// Scraps of patterns can be found in any irregular traffic, and say nothing about it.
		isScrap := func(c *candidate) bool { return c.bytes() < NotableShare*float64(rows.Bytes) }
		if result.Irregular && slices.ContainsFunc(sum, isScrap) {
			result.setTerms(b.account(slices.DeleteFunc(sum, isScrap)))
		}
	}
	result.Name = result.name()
	return result
}

func (r *Result) setTerms(terms []Term, covered uint64) {
	total, left := float64(r.TotalBytes), r.TotalBytes
	r.Terms = []Term{}
	for _, term := range terms {
		term.Share = float64(term.Bytes) / total
		r.Terms = append(r.Terms, term)
		left -= term.Bytes
	}
	slices.SortStableFunc(r.Terms, func(a, b Term) int { return cmp.Compare(b.Bytes, a.Bytes) })
	r.Coverage, r.Residual = float64(covered)/total, float64(left)/total
	r.Irregular = r.Coverage < regularCoverage && r.Residual > regularResidual
}

func (r Result) name() string {
	switch {
	case r.TotalBytes == 0:
		return "none"
	case r.Irregular:
		return "irregular"
	case r.Terms[0].Kind == KindGrid:
		return fmt.Sprintf("%dD grid", len(r.Terms[0].Dims))
	case r.Terms[0].Kind == KindAllPairs:
		return "all pairs"
	default:
		return r.Terms[0].Kind
	}
}

// IsUneven reports whether much of what the terms reach lies above their weights.
func (r Result) IsUneven() bool { return r.Residual-(1-r.Coverage) > regularResidual }

// Lowered returns a matrix without rank 0 with each rank 1 lower, if the pattern is clearer so: its file then counts from 1.
func Lowered(matrix traffic.Matrix) (_ traffic.Matrix, isLowered bool) {
	lowered := traffic.Matrix{Ranks: matrix.Ranks - 1}
	for _, edge := range matrix.Edges {
		lowered.Edges = append(lowered.Edges, traffic.Edge{From: edge.From - 1, To: edge.To - 1, Bytes: edge.Bytes})
	}
	if Recognise(lowered).Residual < Recognise(matrix).Residual {
		return lowered, true
	}
	return matrix, false
}

// Grid returns the heaviest grid or sweep, and where each rank lies in it.
func (r Result) Grid() (dims []int, coordinates func(rank int) []int, ok bool) {
	for _, term := range r.Terms {
		if term.Kind == KindGrid || term.Kind == KindSweep {
			layout := newShape(term.Dims, term.Numbering)
			return term.Dims, func(rank int) []int {
				at := layout.locate(rank)
				return at[:len(term.Dims)]
			}, true
		}
	}
	return nil, nil, false
}

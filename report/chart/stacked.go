package chart

import (
	"math"
	"slices"

	"commprof/report/document"
)

// Stacked draws columns that touch, in a plot of height 100.
func Stacked(stacked document.Stacked) Plot {
	plot := Plot{Width: stacked.Length, Height: 100, X: ticks(stacked.X), Y: ticks(stacked.Y)}
	for i, bar := range stacked.Bars {
		top := plot.Height
		for _, piece := range pieces(bar, int(plot.Height)) {
			top -= float64(piece.Height)
			plot.add(piece.Paint, Box{float64(i), top, min(1, plot.Width-float64(i)), float64(piece.Height)})
		}
	}
	return plot
}

// Piece is a slice of a column, in whole units.
type Piece struct {
	Paint  Paint
	Height int
}

// pieces rounds the edges between slices, and not their heights, so that no error adds up. The lowest slice is never lost:
// it is the one core that works while hundreds stand idle.
func pieces(bar []document.Slice, height int) (list []Piece) {
	sum, below := 0.0, 0
	for i, slice := range bar {
		sum += slice.Share
		edge := min(height, int(math.Round(sum*float64(height))))
		if i == 0 && slice.Share > 0 {
			edge = max(1, edge)
		}
		if edge > below {
			list, below = append(list, Piece{PaintOf(slice.Role), edge - below}), edge
		}
	}
	return list
}

// Strip is neighbouring columns that look the same, for a mail's table.
type Strip struct {
	Percent int     // of the width
	Pieces  []Piece // from the top, in pixels
}

// Strips lays a coarse chart out as the cells of a table.
func Strips(stacked document.Stacked, height int) (strips []Strip) {
	for _, bar := range stacked.Bars {
		column := pieces(bar, height)
		slices.Reverse(column)
		if last := len(strips) - 1; last < 0 || !slices.Equal(strips[last].Pieces, column) {
			strips = append(strips, Strip{Pieces: column})
		}
		strips[len(strips)-1].Percent += 100 / document.CoarseColumns
	}
	return strips
}

// Span is a label, and the width from its tick to the next.
type Span struct {
	Percent int
	Label   string
}

// Spans lays an axis out as the cells of a table.
func Spans(marks []document.Mark) []Span {
	spans, end := make([]Span, len(marks)), 100
	for i, mark := range slices.Backward(marks) {
		start := int(math.Round(100 * mark.At))
		spans[i], end = Span{end - start, mark.Label}, start
	}
	return spans
}

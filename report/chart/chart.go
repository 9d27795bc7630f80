// Package chart lays out pictures as rectangles and ticks, which SVG and PDF both stretch to fit.
package chart

import (
	"math"
	"slices"

	"commprof/report/document"
)

// Plot is a picture in its own units, with the origin at the top left.
type Plot struct {
	Width, Height float64
	Layers        []Layer
	X, Y          []document.Mark
}

// Layer is all the boxes of one paint.
type Layer struct {
	Paint Paint
	Boxes []Box
}

// Box is a filled rectangle.
type Box struct{ X, Y, Width, Height float64 }

// add lengthens the paint's last box if the new one continues it, which keeps files small.
func (p *Plot) add(paint Paint, box Box) {
	at := slices.IndexFunc(p.Layers, func(layer Layer) bool { return layer.Paint == paint })
	if at < 0 {
		p.Layers = append(p.Layers, Layer{paint, []Box{box}})
		return
	}
	layer := &p.Layers[at]
	if last := &layer.Boxes[len(layer.Boxes)-1]; last.X+last.Width == box.X && last.Y == box.Y && last.Height == box.Height {
		last.Width += box.Width
	} else {
		layer.Boxes = append(layer.Boxes, box)
	}
}

// Bar draws slices end to end.
func Bar(bar []document.Slice) Plot {
	plot := Plot{Width: 100, Height: 1}
	x := 0.0
	for _, slice := range bar {
		if width := slice.Share * plot.Width; width > 0 {
			plot.add(PaintOf(slice.Role), Box{x, 0, width, 1})
			x += width
		}
	}
	return plot
}

// SplitBar draws the time split.
func SplitBar(split *document.Split) Plot {
	return Bar(document.Each(split.Parts, func(part document.Part) document.Slice { return part.Slice }))
}

// Heatmap draws a unit square for each cell. Few cells get gaps, so that they can be counted.
func Heatmap(heatmap document.Heatmap) Plot {
	const mostWithGaps = 32
	columns, rows := len(heatmap.X.Names), len(heatmap.Y.Names)
	plot := Plot{Width: float64(columns), Height: float64(rows), X: ticks(heatmap.X), Y: ticks(heatmap.Y)}
	plot.add(Blank, Box{0, 0, plot.Width, plot.Height})
	var gapX, gapY float64
	if max(columns, rows) <= mostWithGaps && heatmap.X.Marks == nil {
		gapX, gapY = 0.06, 0.06
	} else if heatmap.X.Marks != nil && rows <= mostWithGaps/2 {
		gapY = 0.06
	}
	for _, cell := range heatmap.Cells {
		plot.add(Shade(heatmap.OfTime, cell.Level), Box{float64(cell.Column) + gapX/2, float64(cell.Row) + gapY/2, 1 - gapX, 1 - gapY})
	}
	return plot
}

func ticks(axis document.Axis) []document.Mark {
	const most = 8
	list, stride := slices.Clone(axis.Marks), 1
	for len(axis.Labels) > most*stride {
		stride *= 2
	}
	for i := 0; i < len(axis.Labels); i += stride {
		list = append(list, document.Mark{At: (float64(i) + 0.5) / float64(len(axis.Labels)), Label: axis.Labels[i]})
	}
	return list
}

// Series draws a column for each point, on a ground that is missing where nothing was measured.
func Series(series document.Series) Plot {
	plot := Plot{Width: float64(len(series.Points)), Height: 100}
	for i, point := range series.Points {
		if point.Detail != "" {
			plot.add(Blank, Box{float64(i), 0, 1, plot.Height})
		}
		if height := point.Height * plot.Height; height > 0 {
			plot.add(PaintOf(series.Role), Box{float64(i), plot.Height - height, 1, height})
		}
	}
	return plot
}

// Aspect is a heat map's height over its width: that of square cells, but never a sliver.
func Aspect(heatmap document.Heatmap) float64 {
	return max(float64(len(heatmap.Y.Names))/float64(len(heatmap.X.Names)), 0.06)
}

// TimelineHeight is the height of a timeline's heat map, in points.
func TimelineHeight(heatmap document.Heatmap) float64 {
	return min(max(14*float64(len(heatmap.Y.Names)), 28), 192)
}

// Calendar draws a square for each day that had jobs, and labels every row.
func Calendar(calendar document.Calendar) Plot {
	const gap = 0.12
	plot := Plot{Width: float64(len(calendar.X.Names)), Height: float64(len(calendar.Y.Names)), X: ticks(calendar.X)}
	for row, label := range calendar.Y.Labels {
		plot.Y = append(plot.Y, document.Mark{At: (float64(row) + 0.5) / plot.Height, Label: label})
	}
	for _, cell := range calendar.Cells {
		plot.add(StatePaint(cell.Level), Box{float64(cell.Column) + gap/2, float64(cell.Row) + gap/2, 1 - gap, 1 - gap})
	}
	return plot
}

// Columns draws upright bars in a plot of height 1, with a line at each tick.
func Columns(columns document.Columns) Plot {
	const gap, line = 0.2, 0.01
	plot := Plot{Width: float64(len(columns.Bars)), Height: 1, X: ticks(columns.X), Y: ticks(columns.Y)}
	for _, tick := range plot.Y {
		plot.add(Blank, Box{0, min(tick.At, 1-line), plot.Width, line})
	}
	for i, bar := range columns.Bars {
		top := 1.0
		for _, slice := range bar {
			if slice.Share > 0 { // in whole hundredths, as a page writes them, or there would be seams
				height := max(line, math.Round(slice.Share*100)/100)
				top -= height
				plot.add(PaintOf(slice.Role), Box{float64(i) + gap/2, top, 1 - gap, height})
			}
		}
	}
	return plot
}

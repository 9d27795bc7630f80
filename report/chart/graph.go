package chart

import (
	"slices"

	"commprof/report/document"
)

// Drawing is a graph in a unit square, with the origin at the top left.
type Drawing struct {
	Grid    Plot // the ticks, and a line at each
	Strokes []Stroke
}

// Stroke is a curve in its paint. Band is a closed outline.
type Stroke struct {
	Paint            Paint
	Name             string
	Dots, Line, Band []document.XY
}

// BandOpacity lets curves show through each other's bands.
const BandOpacity = 0.16

// Graph gives each curve its paint.
func Graph(graph document.Graph) Drawing {
	const side, line = 100, 0.3
	drawing := Drawing{Grid: Plot{Width: side, Height: side, X: ticks(graph.X), Y: ticks(graph.Y)}}
	drawing.Grid.add(Panel, Box{0, 0, side, side})
	for _, tick := range drawing.Grid.X {
		drawing.Grid.add(Rule, Box{min(tick.At*side, side-line), 0, line * 0.7, side})
	}
	for i, tick := range drawing.Grid.Y {
		drawing.Grid.Y[i].At = 1 - tick.At
		drawing.Grid.add(Rule, Box{0, min((1-tick.At)*side, side-line), side, line * 1.2})
	}
	paints := [document.MaxCurves]Paint{Outside, Waiting, Good, Amount, Muted}
	for i, curve := range graph.Curves {
		back := slices.Clone(curve.High)
		slices.Reverse(back)
		drawing.Strokes = append(drawing.Strokes,
			Stroke{paints[i], curve.Name, flipped(curve.Points), flipped(curve.Line), flipped(slices.Concat(curve.Low, back))})
	}
	return drawing
}

func flipped(places []document.XY) []document.XY {
	return document.Each(places, func(place document.XY) document.XY { return document.XY{X: place.X, Y: 1 - place.Y} })
}

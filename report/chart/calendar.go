package chart

import (
	"math"

	"commprof/report/document"
)

// StatePaint returns the paint of a calendar's level: orange for slow, purple for errors, and stronger for more.
func StatePaint(state int) Paint {
	return [...]Paint{
		Paper, document.StateFine: Rule, document.StateSometimesSlow: Shade(true, 3), document.StateMostlySlow: Shade(true, 5),
		document.StateSometimesErrors: Shade(false, 2), document.StateMostlyErrors: Shade(false, 4), document.StateSlowAndErrors: Ink,
	}[state]
}

// Calendar draws a square for each day that had jobs, and labels every row.
func Calendar(calendar document.Calendar) Plot {
	const gap = 0.12
	plot := Plot{Width: float64(len(calendar.X.Names)), Height: float64(len(calendar.Y.Names)), X: ticks(calendar.X)}
	for row, label := range calendar.Y.Labels {
		plot.Y = append(plot.Y, Tick{(float64(row) + 0.5) / plot.Height, label})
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

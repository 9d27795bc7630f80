// Package chart lays out pictures as rectangles and labels, which SVG and PDF both draw.
package chart

import (
	"fmt"

	"commprof/report/document"
)

// Drawing is a picture in points, with the origin at the top left.
type Drawing struct {
	Width, Height float64
	Description   string // for those who cannot see it
	Boxes         []Box
	Labels        []Label
}

// Box is a filled rectangle.
type Box struct {
	X, Y, Width, Height float64
	Colour              Colour
	Tooltip             string
}

// Anchor says which part of a label stands at its X. The values are SVG's.
type Anchor string

// The anchors.
const (
	Start  Anchor = "start"
	Middle Anchor = "middle"
	End    Anchor = "end"
)

// Label is text with its baseline at Y.
type Label struct {
	X, Y, Size float64
	Text       string
	Anchor     Anchor
	Colour     Colour
	Upward     bool // turned a quarter to the left
}

// Colour is 0xRRGGBB.
type Colour uint32

// The palette. Blue against orange, and shades of one hue, survive colour blindness and grey printing.
const (
	Ink       Colour = 0x1b2430
	Muted     Colour = 0x566170
	Rule      Colour = 0xd5dae1
	Empty     Colour = 0xeff1f4
	Outside   Colour = 0x2b6cb0
	Inside    Colour = 0xd9640a
	PartOfMPI Colour = 0xf0ad72
	Alarm     Colour = 0x9b2c1c
)

// RGB returns the components.
func (c Colour) RGB() (red, green, blue int) { return int(c >> 16), int(c >> 8 & 0xff), int(c & 0xff) }

// String returns the colour as CSS writes it.
func (c Colour) String() string { return fmt.Sprintf("#%06x", uint32(c)) }

// Shade returns the colour of a heat map's level.
func Shade(level int) Colour {
	return [document.Levels + 1]Colour{Empty, 0xbdd7ee, 0x85b6de, 0x4a90c9, 0x2166ac, 0x0a3570}[level]
}

// BarColour returns a bar's colour.
func BarColour(bar document.Bar) Colour {
	switch {
	case bar.Part:
		return PartOfMPI
	case bar.InMPI:
		return Inside
	default:
		return Outside
	}
}

// Width is that of a page's text, and of the widest drawing.
const Width = 500

// Bars draws shares on one scale.
func Bars(bars document.Bars) Drawing {
	const valueEnd, trackStart, rowHeight, barHeight = 135, 145, 15, 10
	drawing := Drawing{Width: Width, Height: float64(len(bars)) * rowHeight}
	for i, bar := range bars {
		top := float64(i)*rowHeight + 2
		label := Label{Y: top + 8.2, Size: 9.5, Text: bar.Label, Anchor: Start, Colour: Ink}
		if bar.Part {
			label.X, label.Colour = 10, Muted
		}
		value := label
		value.X, value.Text, value.Anchor = valueEnd, bar.Value, End
		drawing.Labels = append(drawing.Labels, label, value)
		drawing.Description += bar.Label + " " + bar.Value + ". "
		drawing.Boxes = append(drawing.Boxes,
			Box{X: trackStart, Y: top, Width: Width - trackStart, Height: barHeight, Colour: Empty},
			Box{X: trackStart, Y: top, Width: bar.Share * (Width - trackStart), Height: barHeight, Colour: BarColour(bar)})
	}
	return drawing
}

// Heatmap draws a grid with its axes and legend.
func Heatmap(grid document.Grid) Drawing {
	const top, labelSize, mostTicks = 24, 8, 8
	rows := len(grid.Cells)
	side := min(max(100, 16*float64(rows)), 256)
	pitch, left := side/float64(rows), 20+4.6*float64(len(grid.Labels[rows-1]))
	gap := min(1, pitch/12)

	drawing := Drawing{Width: Width, Height: top + side + 2, Description: "Bytes sent between ranks"}
	label := func(x, y float64, text string, anchor Anchor) *Label {
		drawing.Labels = append(drawing.Labels, Label{X: x, Y: y, Size: labelSize, Text: text, Anchor: anchor, Colour: Muted})
		return &drawing.Labels[len(drawing.Labels)-1]
	}
	label(left+side/2, 8, "to rank", Middle)
	label(8, top+side/2, "from rank", Middle).Upward = true
	drawing.Boxes = append(drawing.Boxes, Box{X: left, Y: top, Width: side, Height: side, Colour: Empty})
	for row, cells := range grid.Cells {
		offset := float64(row) * pitch
		if row%((rows+mostTicks-1)/mostTicks) == 0 {
			label(left+offset+pitch/2, top-4, grid.Labels[row], Middle)
			label(left-4, top+offset+pitch/2+2.8, grid.Labels[row], End)
		}
		for column, cell := range cells {
			if cell.Level > 0 {
				drawing.Boxes = append(drawing.Boxes, Box{
					X: left + float64(column)*pitch + gap/2, Y: top + offset + gap/2, Width: pitch - gap, Height: pitch - gap,
					Colour: Shade(cell.Level), Tooltip: cell.Detail,
				})
			}
		}
	}

	legendLeft := left + side + 18
	for i, shade := range grid.Legend {
		y := top + 14*float64(i)
		drawing.Boxes = append(drawing.Boxes, Box{X: legendLeft, Y: y, Width: 10, Height: 10, Colour: Shade(shade.Level)})
		label(legendLeft+15, y+8, shade.Label, Start)
	}
	return drawing
}

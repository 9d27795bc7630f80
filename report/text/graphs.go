package text

import (
	"bytes"
	"math"
	"strings"

	"commprof/report/document"
)

const curveMarks = "ox+*#" // one for each curve's points

// graph draws points as letters and lines as dots. Bands would only blur them.
func (p *Page) graph(graph document.Graph) {
	const columns, rows = 60, 12
	cell := func(share float64, count int) int { return int(math.Round(share * float64(count-1))) }
	canvas := make([][]byte, rows)
	for row := range canvas {
		canvas[row] = bytes.Repeat([]byte{' '}, columns)
	}
	for _, curve := range graph.Curves {
		for i := 1; i < len(curve.Line); i++ {
			from, to := curve.Line[i-1], curve.Line[i]
			start, end := cell(from.X, columns), cell(to.X, columns)
			for column := start; column <= end; column++ {
				canvas[cell(from.Y+(to.Y-from.Y)*float64(column-start)/float64(max(1, end-start)), rows)][column] = '.'
			}
		}
	}
	for i, curve := range graph.Curves {
		for _, point := range curve.Points {
			canvas[cell(point.Y, rows)][cell(point.X, columns)] = curveMarks[i]
		}
	}
	labels, margin := make([]string, rows), 0
	for _, mark := range graph.Y.Marks {
		labels[cell(mark.At, rows)], margin = mark.Label, max(margin, p.cells.StringWidth(mark.Label))
	}
	p.Wrap(indent, indent, graph.Name)
	for row := rows - 1; row >= 0; row-- {
		p.Line(indent + p.cells.FillLeft(labels[row], margin) + " |" + string(canvas[row]))
	}
	under := indent + strings.Repeat(" ", margin+1)
	p.Line(under + "+" + strings.Repeat("-", columns))
	line := ""
	for _, mark := range graph.X.Marks {
		if at := max(0, cell(mark.At, columns)+1-len(mark.Label)/2); at > len(line) || line == "" {
			line = p.cells.FillRight(line, at) + mark.Label
		}
	}
	p.Line(under + line)
	p.Line(under + p.cells.FillLeft(graph.X.Title, (columns+p.cells.StringWidth(graph.X.Title))/2))
	for i, curve := range graph.Curves {
		mark := "."
		if len(curve.Points) > 0 {
			mark = curveMarks[i : i+1]
		}
		p.Wrap(indent+mark+" ", indent+"  ", curve.Name)
	}
}

// surface writes the values alone, and continues below if the columns do not fit.
func (p *Page) surface(surface document.Surface) {
	corner := strings.TrimPrefix(surface.Y.Title+" \\ "+surface.X.Title, " \\ ")
	margin, pitch := p.cells.StringWidth(corner), 0
	for _, label := range surface.Y.Labels {
		margin = max(margin, p.cells.StringWidth(label))
	}
	for column, label := range surface.X.Labels {
		pitch = max(pitch, p.cells.StringWidth(label))
		for _, row := range surface.Tiles {
			pitch = max(pitch, p.cells.StringWidth(row[column].Text))
		}
	}
	pitch += len(columnGap)
	across := max(1, (width-len(indent)-margin)/pitch)
	p.Wrap(indent, indent, surface.Name)
	for start := 0; start < len(surface.X.Labels); start += across {
		lines := []string{p.cells.FillLeft(corner, margin)}
		for _, label := range surface.Y.Labels {
			lines = append(lines, p.cells.FillLeft(label, margin))
		}
		for column := start; column < min(start+across, len(surface.X.Labels)); column++ {
			lines[0] += p.cells.FillLeft(surface.X.Labels[column], pitch)
			for row, tiles := range surface.Tiles {
				lines[row+1] += p.cells.FillLeft(tiles[column].Text, pitch)
			}
		}
		p.indented(lines)
		p.Gap()
	}
}

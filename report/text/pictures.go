package text

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

	"commprof/report/document"
)

const shades = ".-:+*#@" // by level

// grid draws a heat map with its labels. All its lines are of one length.
func grid(heatmap document.Heatmap) []string {
	columns, ofTime := len(heatmap.X.Names), heatmap.X.Marks != nil
	pitch := 2
	if ofTime || columns > 32 {
		pitch = max(1, 64/columns)
	}
	margin := len(heatmap.Y.Labels[len(heatmap.Y.Labels)-1]) + 1
	length := margin + pitch*columns
	header := strings.Repeat(" ", margin) + ticks(heatmap.X, pitch)

	levels := make([][]byte, len(heatmap.Y.Labels))
	for row := range levels {
		levels[row] = bytes.Repeat([]byte{shades[0]}, columns)
	}
	for _, cell := range heatmap.Cells {
		levels[cell.Row][cell.Column] = shades[cell.Level]
	}
	lines := []string{fmt.Sprintf("%-*.*s", length, length, header)}
	for row, label := range heatmap.Y.Labels {
		lines = append(lines, fmt.Sprintf("%*s %s", margin-1, label, widened(levels[row], pitch, ofTime)))
	}
	return lines
}

// ticks starts each label over its column, and leaves out those that would touch or stick out.
func ticks(axis document.Axis, pitch int) (line string) {
	length := pitch * len(axis.Names)
	add := func(at int, label string) {
		if (at == 0 || at > len(line)) && at+len(label) <= length {
			line = fmt.Sprintf("%-*s%s", at, line, label)
		}
	}
	for _, mark := range axis.Marks {
		add(int(mark.At*float64(length)), mark.Label)
	}
	for i, label := range axis.Labels {
		if stride := len(axis.Labels[len(axis.Labels)-1])/pitch + 1; i%stride == 0 {
			add(i*pitch, label)
		}
	}
	return line
}

// widened gives each mark `pitch` columns, filled or padded.
func widened(marks []byte, pitch int, filled bool) string {
	var line strings.Builder
	for _, mark := range marks {
		if filled {
			line.WriteString(strings.Repeat(string(mark), pitch))
		} else {
			fmt.Fprintf(&line, "%-*c", pitch, mark)
		}
	}
	return line.String()
}

func (p *Page) indented(lines []string) {
	for _, line := range lines {
		p.Line(indent + line)
	}
}

func (p *Page) legend(legend []document.Shade) {
	for row := range slices.Chunk(legend, 3) {
		line := []byte(indent)
		for _, shade := range row {
			line = fmt.Appendf(line, "%c %-23s", shades[shade.Level], shade.Label)
		}
		p.Line(string(line))
	}
}

func (p *Page) heatmap(heatmap document.Heatmap) {
	if heatmap.Coarse != nil {
		heatmap = *heatmap.Coarse
	}
	p.Wrap(indent, indent, heatmap.Name)
	p.indented(grid(heatmap))
	p.legend(heatmap.Legend)
}

func (p *Page) timeline(timeline document.Timeline) {
	lines := grid(timeline.Ranks)
	p.indented(lines)
	p.legend(timeline.Ranks.Legend)
	p.Gap()
	margin := len(timeline.Ranks.Y.Labels[len(timeline.Ranks.Y.Labels)-1]) + 1
	for _, series := range timeline.Series {
		marks := bytes.Repeat([]byte{' '}, len(series.Points))
		for i, point := range series.Points {
			if point.Detail != "" {
				marks[i] = byte('0' + math.Round(9*point.Height))
			}
		}
		p.Wrap(indent, indent, series.Name+", from 0 to 9 = "+series.Top)
		p.Line(indent + strings.Repeat(" ", margin) + widened(marks, (len(lines[0])-margin)/len(marks), true))
	}
}

// slices sets as many planes side by side as fit.
func (p *Page) slices(planes document.Slices) {
	const between = 3
	sample := planes.Planes[0]
	p.Wrap(indent, indent, planes.Caption)
	room := len(grid(sample)[0])
	for _, plane := range planes.Planes {
		room = max(room, len(plane.Name))
	}
	across := max(1, (width-len(indent)+between)/(room+between))
	if planes.Across > 0 {
		across = min(across, planes.Across)
	}
	for row := range slices.Chunk(planes.Planes, across) {
		lines := make([]string, len(sample.Y.Labels)+2)
		for _, plane := range row {
			for i, line := range append([]string{plane.Name}, grid(plane)...) {
				lines[i] += fmt.Sprintf("%-*s", room+between, line)
			}
		}
		p.indented(lines)
		p.Gap()
	}
	p.legend(planes.Legend)
}

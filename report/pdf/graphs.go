package pdf

import (
	"slices"

	"commprof/report/chart"
	"commprof/report/document"
)

// panel is a picture that can stand beside another.
type panel struct {
	width, height float64
	draw          func(x, top float64)
}

// abreast sets panels in rows of two, and a wide one alone.
func abreast(panels []panel) (bands []band) {
	const half = textWidth / 2
	for len(panels) > 0 {
		row := panels[:1]
		if len(panels) > 1 && max(panels[0].width, panels[1].width) <= half {
			row = panels[:2]
		}
		panels = panels[len(row):]
		bands = append(bands, band{height: max(row[0].height, row[len(row)-1].height) + 6, draw: func(top float64) {
			for i, p := range row {
				p.draw(left+float64(i)*half, top)
			}
		}})
	}
	return bands
}

func (l *layout) graph(graph document.Graph) panel {
	const width, height, margin, keyHeight = textWidth / 2, 125, 50, 11
	drawing := chart.Graph(graph)
	named := slices.DeleteFunc(slices.Clone(drawing.Strokes), func(stroke chart.Stroke) bool { return stroke.Name == "" })
	return panel{width, height + 38 + keyHeight*float64(len(named)), func(x, top float64) {
		area := chart.Box{X: x + margin, Y: top + 14, Width: width - margin - 14, Height: height}
		l.plot(drawing.Grid, area)
		for _, stroke := range drawing.Strokes {
			l.stroke(stroke, area)
		}
		l.use(small())
		l.text(x, top+9, l.cut(graph.Name, width-8), flushLeft)
		l.text(area.X+area.Width/2, area.Y+height+20, graph.X.Title, centred)
		l.upward(x+6, area.Y+height/2, graph.Y.Title)
		for i, stroke := range named {
			l.key(x, area.Y+height+22+keyHeight*float64(i), swatch{stroke.Paint, l.cut(stroke.Name, width-18)})
		}
	}}
}

func (l *layout) surface(surface document.Surface) panel {
	const rowHeight, head, padding = 14, 36, 7
	l.use(small())
	margin, pitch := l.width(surface.Y.Title), 24.0
	for _, label := range surface.Y.Labels {
		margin = max(margin, l.width(label))
	}
	for column, label := range surface.X.Labels {
		pitch = max(pitch, l.width(label))
		for _, row := range surface.Tiles {
			pitch = max(pitch, l.width(row[column].Text))
		}
	}
	margin += padding
	columns := float64(len(surface.X.Labels))
	shrink := min(1, (textWidth-margin)/(columns*(pitch+padding)))
	pitch = (pitch + padding) * shrink
	width := min(textWidth, max(margin+columns*pitch, l.width(surface.Name))+padding)
	return panel{width, head + rowHeight*float64(len(surface.Tiles)), func(x, top float64) {
		l.use(small())
		l.text(x, top+9, l.cut(surface.Name, textWidth), flushLeft)
		l.text(x+margin+columns*pitch/2, top+21, surface.X.Title, centred)
		l.text(x+margin-4, top+head-4, surface.Y.Title, flushRight)
		for row, label := range surface.Y.Labels {
			l.text(x+margin-4, top+head+rowHeight*float64(row)+10, label, flushRight)
		}
		for column, label := range surface.X.Labels {
			middle := x + margin + (float64(column)+0.5)*pitch
			l.use(style{size: noteSize * shrink, paint: chart.Muted})
			l.text(middle, top+head-4, label, centred)
			l.use(style{size: noteSize * shrink, paint: chart.Ink})
			for row, tiles := range surface.Tiles {
				y := top + head + rowHeight*float64(row)
				l.fill(chart.TilePaint(tiles[column].Level), chart.Box{X: middle - pitch/2, Y: y, Width: pitch - 1, Height: rowHeight - 1})
				l.text(middle, y+9.5, tiles[column].Text, centred)
			}
		}
	}}
}

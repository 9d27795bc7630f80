package pdf

import (
	"slices"

	"commprof/report/chart"
	"commprof/report/document"
)

const tickSize, gutter = 7, 36

type swatch struct {
	paint chart.Paint
	label string
}

func swatches(ofTime bool, legend []document.Shade) []swatch {
	return document.Each(legend, func(shade document.Shade) swatch { return swatch{chart.Shade(ofTime, shade.Level), shade.Label} })
}

// plot stretches a plot over an area. Its ticks stand below and to the left.
func (l *layout) plot(plot chart.Plot, area chart.Box) {
	const overlap = 0.12 // or viewers show seams between boxes
	scaleX, scaleY := area.Width/plot.Width, area.Height/plot.Height
	for _, layer := range plot.Layers {
		boxes := make([]chart.Box, len(layer.Boxes))
		for i, box := range layer.Boxes {
			boxes[i] = chart.Box{
				X: area.X + box.X*scaleX, Y: area.Y + box.Y*scaleY, Width: box.Width*scaleX + overlap, Height: box.Height*scaleY + overlap,
			}
		}
		l.fill(layer.Paint, boxes...)
	}
	l.use(style{size: tickSize, paint: chart.Muted})
	for _, tick := range plot.X {
		l.text(area.X+tick.At*area.Width, area.Y+area.Height+tickSize+2, tick.Label, centred)
	}
	for _, tick := range plot.Y {
		l.text(area.X-3, area.Y+tick.At*area.Height+2.5, tick.Label, flushRight)
	}
}

func (l *layout) key(x, top float64, s swatch) {
	l.fill(s.paint, chart.Box{X: x, Y: top + 3.5, Width: 7, Height: 7})
	l.use(small())
	l.text(x+10, top+10, s.label, flushLeft)
}

func (l *layout) legend(list []swatch, indent float64) []band {
	if len(list) == 0 {
		return nil
	}
	return []band{{height: 13, draw: func(top float64) {
		x := left + indent
		for _, s := range list {
			l.key(x, top, s)
			x += l.width(s.label) + 18
		}
	}}}
}

func (l *layout) split(split *document.Split) []band {
	const across, rowHeight = 3, 26
	picture := band{height: 24 + rowHeight*float64(document.DivideUp(len(split.Parts), across)), draw: func(top float64) {
		l.plot(chart.SplitBar(split), chart.Box{X: left, Y: top, Width: textWidth, Height: 18})
		for i, part := range split.Parts {
			x, top := left+float64(i%across)*textWidth/across, top+float64(i/across*rowHeight)
			l.fill(chart.PaintOf(part.Role), chart.Box{X: x, Y: top + 25, Width: 8, Height: 8})
			l.use(strong(10))
			l.text(x+12, top+32.5, part.Value+" "+part.Label, flushLeft)
			l.use(small())
			l.text(x+12, top+43, part.Meaning, flushLeft)
		}
	}}
	bands := append([]band{picture}, l.lines(split.Note+" "+split.Key, small(), 0)...)
	if split.OverTime != nil {
		bands = slices.Concat(bands, space(4), l.stacked(*split.OverTime))
	}
	return bands
}

// stacked has no legend, as it stands under its split.
func (l *layout) stacked(stacked document.Stacked) []band {
	const height = 56
	return together(append(l.lines(stacked.Name, small(), gutter), band{height: height + 16, draw: func(top float64) {
		l.plot(chart.Stacked(stacked), chart.Box{X: left + gutter, Y: top + 3, Width: textWidth - gutter, Height: height})
		l.use(small())
		l.upward(left+6, top+3+height/2, stacked.Y.Title)
	}}))
}

func (l *layout) matrix(heatmap document.Heatmap) []band {
	side := min(max(110, 16*float64(len(heatmap.Y.Labels))), 270)
	return []band{{height: side + 24, draw: func(top float64) {
		l.plot(chart.Heatmap(heatmap), chart.Box{X: left + gutter, Y: top + 2, Width: side, Height: side})
		l.use(small())
		l.text(left+gutter+side/2, top+side+22, heatmap.X.Title, centred)
		l.upward(left+6, top+side/2, heatmap.Y.Title)
		l.text(left+gutter+side+16, top+9, heatmap.Name, flushLeft)
		for i, s := range swatches(heatmap.OfTime, heatmap.Legend) {
			l.key(left+gutter+side+16, top+13+12*float64(i), s)
		}
	}}}
}

func (l *layout) timeline(timeline document.Timeline, mostHeight float64) []band {
	const seriesHeight = 24
	height := min(mostHeight, chart.TimelineHeight(timeline.Ranks))
	bands := slices.Concat(l.lines(timeline.Ranks.Name, small(), gutter), l.legend(swatches(true, timeline.Ranks.Legend), gutter))
	bands = append(bands, band{height: height + 15, draw: func(top float64) {
		l.plot(chart.Heatmap(timeline.Ranks), chart.Box{X: left + gutter, Y: top + 2, Width: textWidth - gutter, Height: height})
		l.use(small())
		l.upward(left+6, top+height/2, timeline.Ranks.Y.Title)
	}})
	for _, series := range timeline.Series {
		bands = slices.Concat(bands, l.lines(series.Name+", up to "+series.Top, small(), gutter),
			[]band{{height: seriesHeight + 4, draw: func(top float64) {
				l.plot(chart.Series(series), chart.Box{X: left + gutter, Y: top + 1, Width: textWidth - gutter, Height: seriesHeight})
			}}})
	}
	return together(bands)
}

func (l *layout) slices(planes document.Slices) []band {
	const ticks = 24
	across := min(len(planes.Planes), 4)
	if planes.Across > 0 {
		across = planes.Across
	}
	sample := planes.Planes[0]
	pitch := min(textWidth/float64(across), ticks+22*float64(len(sample.X.Labels)), ticks+260/chart.Aspect(sample))
	pitch = max(pitch, min(textWidth/float64(across), 90))
	width := pitch - ticks
	height := width * chart.Aspect(sample)
	bands := l.lines(planes.Caption, small(), 0)
	for row := range slices.Chunk(planes.Planes, across) {
		bands = append(bands, band{height: height + 26, draw: func(top float64) {
			for i, plane := range row {
				x := left + float64(i)*pitch + ticks
				l.use(small())
				l.text(x, top+9, plane.Name, flushLeft)
				l.plot(chart.Heatmap(plane), chart.Box{X: x, Y: top + 12, Width: width, Height: height})
			}
		}})
	}
	return together(append(bands, l.legend(swatches(true, planes.Legend), ticks)...))
}

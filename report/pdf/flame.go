package pdf

import (
	"slices"

	"commprof/report/chart"
	"commprof/report/document"
)

// flame names the boxes that have room for a few letters.
func (l *layout) flame(flame document.Flame) []band {
	const rowHeight, gap, padding, leastNamed = 11, 0.9, 2, 24
	picture := band{height: rowHeight*float64(flame.Rows()) + 2, draw: func(top float64) {
		for _, box := range flame.Boxes {
			area := chart.Box{
				X: left + box.Start*textWidth, Y: top + 2 + rowHeight*float64(box.Depth), Width: max(gap/2, box.Share*textWidth-gap),
				Height: rowHeight - gap,
			}
			paint := chart.PaintOf(box.Role)
			l.fill(paint, area)
			if box.Inferred {
				l.dashed(paint.Lettering(), area)
			}
			l.use(style{size: tickSize, paint: paint.Lettering()})
			if area.Width >= min(leastNamed, l.width(box.Label)+2*padding) {
				l.text(area.X+padding, area.Y+7.7, l.cut(box.Label, area.Width-2*padding), flushLeft)
			}
		}
	}}
	key := document.Each(flame.Key, func(key document.Key) swatch { return swatch{chart.PaintOf(key.Role), key.Label} })
	return together(slices.Concat(l.lines(flame.Name, small(), 0), l.legend(key, 0), []band{picture}))
}

package pdf

import (
	"slices"

	"commprof/report/chart"
	"commprof/report/document"
)

const (
	tableSize, rowHeight = 8.5, 13
	columnGap, depthStep = 10, 7
	leastBar, mostBar    = 44, 150
)

// tableColumns is the width of each column, and of the bars.
type tableColumns struct {
	columns   []document.Column
	widths    []float64
	bar       float64
	barColumn int
}

func (l *layout) table(table document.Table) []band {
	columns := l.measure(table)
	header := l.row(columns, table.Header(), small())
	header.glued = true
	bands := []band{header}
	for i, row := range table.Rows {
		b := l.row(columns, row, style{size: tableSize, paint: chart.Ink})
		b.header, b.glued = &header, i < len(table.Rows)-1 && (i < 3 || i >= len(table.Rows)-3 || len(table.Rows) < 12)
		bands = append(bands, b)
	}
	keys := document.Each(table.Key, func(key document.Key) swatch { return swatch{chart.PaintOf(key.Role), key.Label} })
	return append(bands, l.legend(keys, 0)...)
}

// measure narrows the widest names until the table fits. Spare room goes to the bars, and then to all columns.
func (l *layout) measure(table document.Table) tableColumns {
	l.use(style{size: tableSize, paint: chart.Ink})
	c := tableColumns{columns: table.Columns, widths: make([]float64, len(table.Columns)), barColumn: table.BarColumn()}
	if c.barColumn >= 0 {
		c.bar = leastBar + columnGap
	}
	spare := textWidth + columnGap - c.bar
	for i, column := range table.Columns {
		c.widths[i] = l.width(column.Name)
		for _, row := range table.Rows {
			c.widths[i] = max(c.widths[i], l.width(row.Values[i].Text)+indentOf(row, i))
		}
		spare -= c.widths[i] + columnGap
	}
	for ; spare < 0; spare++ {
		widest := 0
		for i, column := range table.Columns {
			if !column.Numeric && c.widths[i] > c.widths[widest] {
				widest = i
			}
		}
		c.widths[widest]--
	}
	if c.bar > 0 {
		more := min(spare, mostBar-leastBar)
		c.bar, spare = c.bar+more, spare-more
	}
	sharing := len(c.widths) - min(1, c.barColumn+1) // a bar's number stays close to it
	for i := range c.widths {
		if i != c.barColumn {
			c.widths[i] += spare / float64(sharing)
		}
	}
	return c
}

func indentOf(row document.Row, column int) float64 {
	if column > 0 {
		return 0
	}
	return depthStep * float64(row.Depth)
}

func (l *layout) row(c tableColumns, row document.Row, look style) band {
	const linePitch = 10.5
	l.use(look)
	cells := make([][]string, len(row.Values))
	for i, value := range row.Values {
		cells[i] = []string{l.cut(value.Text, c.widths[i]-indentOf(row, i))}
		if c.columns[i].Sentence {
			cells[i] = l.broken(value.Text, c.widths[i])
		}
	}
	height := rowHeight + linePitch*float64(len(slices.MaxFunc(cells, func(a, b []string) int { return len(a) - len(b) }))-1)
	return band{height: height, draw: func(top float64) {
		x := left
		for i, lines := range cells {
			if i == c.barColumn {
				l.bar(row.Bar, chart.Box{X: x, Y: top + 3, Width: c.bar - columnGap, Height: 6.5})
				x += c.bar
			}
			l.use(look)
			for n, line := range lines {
				if baseline := top + 9.3 + linePitch*float64(n); c.columns[i].Numeric {
					l.text(x+c.widths[i], baseline, line, flushRight)
				} else {
					l.text(x+indentOf(row, i), baseline, line, flushLeft)
				}
			}
			x += c.widths[i] + columnGap
		}
		l.fill(chart.Rule, chart.Box{X: left, Y: top + height - 0.4, Width: textWidth, Height: 0.4})
	}}
}

func (l *layout) bar(bar []document.Slice, area chart.Box) {
	if bar != nil {
		l.fill(chart.Blank, area)
		l.plot(chart.Bar(bar), area)
	}
}

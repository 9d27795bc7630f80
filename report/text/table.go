package text

import (
	"slices"
	"strings"

	"commprof/report/document"
)

const columnGap = "  "

// Table starts each line with the margin. Names are cut to fit the page, and numbers never are.
func (p *Page) Table(table document.Table, margin string) {
	step := 2
	if slices.ContainsFunc(table.Rows, func(row document.Row) bool { return row.Depth > 7 }) {
		step = 1
	}
	rows := document.Each(append([]document.Row{table.Header()}, table.Rows...), func(row document.Row) []string {
		cells := document.Each(row.Values, func(value document.Value) string { return value.Text })
		cells[0] = strings.Repeat(" ", row.Depth*step) + cells[0]
		return cells
	})
	widths, stacked := p.columnWidths(table.Columns, rows, p.width-len(margin))
	for _, cells := range rows {
		if stacked {
			p.Line(margin + p.Cut(cells[0], p.width-len(margin)))
			cells[0] = ""
		}
		p.row(table.Columns, widths, cells, margin)
	}
}

// columnWidths narrows the widest names until the table fits. If that would ruin the first column, it gets lines of its own.
func (p *Page) columnWidths(columns []document.Column, rows [][]string, room int) (widths []int, stacked bool) {
	const leastName = 24
	widths = make([]int, len(columns))
	excess := -len(columnGap) - room
	for i := range columns {
		for _, row := range rows {
			widths[i] = max(widths[i], p.cells.StringWidth(row[i]))
		}
		excess += widths[i] + len(columnGap)
	}
	for ; excess > 0; excess-- {
		widest := 0
		for i, column := range columns {
			if !column.Numeric && widths[i] > widths[widest] {
				widest = i
			}
		}
		if widest == 0 && widths[0] <= leastName && !stacked {
			excess, widths[0], stacked = excess-widths[0]+1, 0, true
		} else if widths[widest] > 0 {
			widths[widest]--
		}
	}
	return widths, stacked
}

func (p *Page) row(columns []document.Column, widths []int, cells []string, margin string) {
	line := margin
	for i, cell := range cells {
		switch {
		case columns[i].Sentence && cell != "": // always the last
			p.Wrap(line, strings.Repeat(" ", p.cells.StringWidth(line)), cell)
			return
		case columns[i].Numeric:
			line += p.cells.FillLeft(cell, widths[i]) + columnGap
		default:
			line += p.cells.FillRight(p.Cut(cell, widths[i]), widths[i]) + columnGap
		}
	}
	p.Line(line)
}

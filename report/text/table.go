package text

import (
	"slices"
	"strings"

	"commprof/report/document"
)

const columnGap = "  "

func (p *page) table(table document.Table, margin string) {
	rows := [][]string{nil}
	for _, column := range table.Columns {
		rows[0] = append(rows[0], column.Name)
	}
	step := 2
	if slices.ContainsFunc(table.Rows, func(row document.Row) bool { return row.Depth > 7 }) {
		step = 1
	}
	for _, row := range table.Rows {
		cells := make([]string, len(row.Values))
		for i, value := range row.Values {
			cells[i] = value.Text
		}
		cells[0] = strings.Repeat(" ", row.Depth*step) + cells[0]
		if margin == "" { // the heading stands for a title, so the rows go under it
			cells[0] = indent + cells[0]
		}
		rows = append(rows, cells)
	}
	widths, stacked := p.columnWidths(table.Columns, rows, width-len(margin))
	for _, cells := range rows {
		if stacked {
			p.line(margin + p.cells.Truncate(cells[0], width-len(margin), "..."))
			cells[0] = ""
		}
		p.row(table.Columns, widths, cells, margin)
	}
}

// columnWidths narrows the widest names until the table fits. If that would ruin the first column, it gets lines of its own.
func (p *page) columnWidths(columns []document.Column, rows [][]string, room int) (widths []int, stacked bool) {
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

func (p *page) row(columns []document.Column, widths []int, cells []string, margin string) {
	line := margin
	for i, cell := range cells {
		switch {
		case columns[i].Sentence && cell != "": // always the last
			p.wrap(line, strings.Repeat(" ", p.cells.StringWidth(line)), cell)
			return
		case columns[i].Numeric:
			line += p.cells.FillLeft(cell, widths[i]) + columnGap
		default:
			line += p.cells.FillRight(p.cells.Truncate(cell, widths[i], "..."), widths[i]) + columnGap
		}
	}
	p.line(line)
}

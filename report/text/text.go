// Package text lays a document out for a terminal or a mail, in 80 columns.
package text

import (
	"fmt"
	"math"
	"strings"

	"github.com/mattn/go-runewidth"

	"commprof/report/document"
)

const (
	width  = 78
	indent = "  "
	shades = ".-+*%#" // by level
)

type page struct {
	strings.Builder
	cells runewidth.Condition
}

// Render returns the document as text.
func Render(d *document.Document) []byte {
	p := &page{cells: runewidth.Condition{StrictEmojiNeutral: true}}
	p.wrap("", "", d.Verdict)
	p.wrap("", "", d.Warning)
	p.heading(d.Title, true)
	p.facts(d.Facts)
	for _, section := range d.Sections {
		p.heading(section.Heading, section.Major)
		for _, block := range section.Blocks {
			p.block(block)
		}
	}
	if d.Footer != "" {
		p.line("")
		p.wrap("", "", d.Footer)
	}
	return []byte(p.String())
}

func (p *page) line(text string) { p.WriteString(strings.TrimRight(text, " ") + "\n") }

func (p *page) heading(text string, major bool) {
	p.line("")
	p.wrap("", "", text)
	if major {
		p.line(strings.Repeat("=", min(width, p.cells.StringWidth(text))))
	}
}

// wrap breaks at spaces, and inside a word only if it is longer than a line.
func (p *page) wrap(first, rest, text string) {
	room := width - len(rest)
	line, filled := first, false
	for word := range strings.FieldsSeq(text) {
		for piece := range strings.SplitSeq(p.cells.Wrap(word, room), "\n") {
			switch {
			case !filled:
				line += piece
			case p.cells.StringWidth(line+" "+piece) <= width:
				line += " " + piece
			default:
				p.line(line)
				line = rest + piece
			}
			filled = true
		}
	}
	if filled {
		p.line(line)
	}
}

func (p *page) block(block document.Block) {
	switch block := block.(type) {
	case document.Paragraph:
		p.wrap(indent, indent, string(block))
	case document.Facts:
		p.facts(block)
	case document.Notes:
		for _, note := range block {
			p.wrap(indent+"- ", indent+"  ", note.Label+". "+note.Value)
		}
	case document.Bars:
		const track = 46
		for _, bar := range block {
			label, ink := bar.Label, "#"
			if bar.Part {
				label, ink = indent+label, "="
			}
			p.line(fmt.Sprintf("%s%-19s %6s  %s", indent, label, bar.Value, strings.Repeat(ink, int(math.Round(bar.Share*track)))))
		}
	case document.Table:
		p.table(block)
	case document.Heatmap:
		p.grid(block.Coarse)
	}
}

func (p *page) facts(facts []document.Fact) {
	for _, fact := range facts {
		label := fmt.Sprintf("%s%-9s", indent, fact.Label)
		p.wrap(label, strings.Repeat(" ", len(label)), fact.Value)
	}
}

func (p *page) table(table document.Table) {
	const gap = "  "
	rows := append([][]string{nil}, table.Rows...)
	widths := make([]int, len(table.Columns))
	excess := len(indent) - len(gap) - width
	for i, column := range table.Columns {
		rows[0] = append(rows[0], column.Name)
		for _, row := range rows {
			widths[i] = max(widths[i], p.cells.StringWidth(row[i]))
		}
		excess += widths[i] + len(gap)
	}
	for ; excess > 0; excess-- {
		widest := 0
		for i, column := range table.Columns {
			if !column.Numeric && widths[i] > widths[widest] {
				widest = i
			}
		}
		widths[widest]--
	}

	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if table.Columns[i].Numeric {
				cells[i] = p.cells.FillLeft(cell, widths[i])
			} else {
				cells[i] = p.cells.FillRight(p.cells.Truncate(cell, widths[i], "..."), widths[i])
			}
		}
		p.line(indent + strings.Join(cells, gap))
	}
}

func (p *page) grid(grid document.Grid) {
	const pitch = 2
	margin := len(indent) + len(grid.Labels[len(grid.Labels)-1])
	step := (margin - len(indent) + pitch) / pitch
	header := []byte(strings.Repeat(" ", margin+1))
	for i := 0; i < len(grid.Labels); i += step {
		header = fmt.Appendf(header, "%-*s", step*pitch, grid.Labels[i])
	}
	p.line(string(header))

	for row := range max(len(grid.Cells), len(grid.Legend)) {
		line := ""
		if row < len(grid.Cells) {
			line = fmt.Sprintf("%*s", margin, grid.Labels[row])
			for _, cell := range grid.Cells[row] {
				line += fmt.Sprintf("%*c", pitch, shades[cell.Level])
			}
		}
		if row < len(grid.Legend) {
			line = fmt.Sprintf("%-*s      %c  %s", margin+pitch*len(grid.Cells), line, shades[grid.Legend[row].Level], grid.Legend[row].Label)
		}
		p.line(line)
	}
	p.wrap(indent, indent, grid.Caption)
}

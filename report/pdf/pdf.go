// Package pdf lays a document out on A4 pages, with vector charts and an embedded font.
package pdf

import (
	"cmp"
	"slices"
	"strings"

	"commprof/report/chart"
	"commprof/report/document"
)

const (
	left        = (pageWidth - chart.Width) / 2
	margin      = 38
	bodySize    = 9.5
	noteSize    = 8
	lineSpacing = 1.32
)

// band is a strip across the page that no page break may cut.
type band struct {
	height float64
	draw   func(top float64)
}

type layout struct {
	*sheet
	y float64
}

// Render returns the document as a PDF file.
func Render(d *document.Document) ([]byte, error) {
	s, err := newSheet(d.Title)
	if err != nil {
		return nil, err
	}
	l := &layout{sheet: s, y: margin}
	l.place(slices.Concat(
		l.lines(d.Title, style{size: bodySize, colour: chart.Muted}, 0),
		l.lines(d.Verdict, style{size: 15, bold: true, colour: chart.Ink}, 0), space(4),
		l.lines(d.Warning, style{size: bodySize, bold: true, colour: chart.Alarm}, 0), space(2),
		l.block(document.Facts(d.Facts)),
	))
	for _, section := range d.Sections {
		bands := l.heading(section)
		for _, block := range section.Blocks {
			bands = append(bands, l.block(block)...)
		}
		l.place(bands)
	}
	l.place(append(space(8), l.note(d.Footer)...))
	return s.bytes()
}

// place keeps the bands on one page, unless they would not fit even on a fresh one.
func (l *layout) place(bands []band) {
	const bottom = pageHeight - margin
	total := 0.0
	for _, b := range bands {
		total += b.height
	}
	for i, b := range bands {
		if b.draw != nil && l.y+b.height > bottom || i == 0 && len(bands) > 1 && l.y+total > bottom && total < bottom-margin {
			l.addPage()
			l.y = margin
		}
		if b.draw != nil {
			b.draw(l.y)
		}
		l.y += b.height
	}
}

func space(height float64) []band { return []band{{height: height}} }

func (l *layout) heading(section document.Section) []band {
	if !section.Major {
		return slices.Concat(space(9), l.lines(section.Heading, style{size: 11, bold: true, colour: chart.Ink}, 0), space(1))
	}
	rule := band{24, func(top float64) { l.box(left, top+16, chart.Width, 1.2, chart.Ink) }}
	return append([]band{rule}, l.lines(section.Heading, style{size: 13, bold: true, colour: chart.Ink}, 0)...)
}

func (l *layout) note(text string) []band {
	return l.lines(text, style{size: noteSize, colour: chart.Muted}, 0)
}

func (l *layout) block(block document.Block) []band {
	var bands []band
	switch block := block.(type) {
	case document.Paragraph:
		bands = l.note(string(block))
	case document.Facts:
		for _, fact := range block {
			label := l.lines(fact.Label, style{size: bodySize, colour: chart.Muted}, 0)[0]
			label.height = 0
			bands = slices.Concat(bands, []band{label}, l.lines(cmp.Or(fact.Value, "-"), style{size: bodySize, colour: chart.Ink}, 60))
		}
	case document.Notes:
		for _, note := range block {
			bands = slices.Concat(bands, l.lines(note.Label+". "+note.Value, style{size: bodySize, colour: chart.Ink}, 0), space(2))
		}
	case document.Bars:
		bands = l.picture(chart.Bars(block))
	case document.Table:
		bands = l.table(block)
	case document.Heatmap:
		bands = append(l.picture(chart.Heatmap(block.Fine)), l.note(block.Fine.Caption)...)
	}
	return bands
}

func (l *layout) picture(drawing chart.Drawing) []band {
	return []band{{drawing.Height + 2, func(top float64) { l.draw(left, top, drawing) }}}
}

// lines wraps text at spaces, and inside a word only if it is longer than a line.
func (l *layout) lines(text string, look style, indent float64) []band {
	l.use(look)
	var bands []band
	for text != "" {
		line := l.fitting(text, chart.Width-indent)
		if cut := strings.LastIndexByte(line, ' '); cut > 0 && len(line) < len(text) {
			line = line[:cut]
		}
		text = strings.TrimPrefix(text[len(line):], " ")
		bands = append(bands, band{look.size * lineSpacing, func(top float64) {
			l.use(look)
			l.text(left+indent, top+look.size, line, chart.Start)
		}})
	}
	return bands
}

// fitting returns the longest start of the text, of at least one character, that fits.
func (l *layout) fitting(text string, room float64) string {
	for at, r := range text {
		if room -= l.width(string(r)); room < -0.01 && at > 0 {
			return text[:at]
		}
	}
	return text
}

func (l *layout) table(table document.Table) []band {
	const rowHeight = 13.5
	widths := l.columnWidths(table)
	row := func(cells []string, look style) band {
		return band{rowHeight, func(top float64) {
			l.use(look)
			x, baseline := left, top+10
			for i, cell := range cells {
				switch {
				case table.Columns[i].Numeric:
					l.text(x+widths[i], baseline, cell, chart.End)
				case l.width(cell) > widths[i]-columnGap/2:
					l.text(x, baseline, l.fitting(cell, widths[i]-columnGap-l.width("..."))+"...", chart.Start)
				default:
					l.text(x, baseline, cell, chart.Start)
				}
				x += widths[i]
			}
			l.box(left, top+rowHeight-0.4, chart.Width, 0.4, chart.Rule)
		}}
	}
	var names []string
	for _, column := range table.Columns {
		names = append(names, column.Name)
	}
	bands := []band{row(names, style{size: noteSize, colour: chart.Muted})}
	for _, cells := range table.Rows {
		bands = append(bands, row(cells, style{size: bodySize, colour: chart.Ink}))
	}
	return append(bands, space(2)...)
}

const columnGap = 20

// columnWidths gives each column what it needs, up to a third of the page, and the first column the rest.
func (l *layout) columnWidths(table document.Table) []float64 {
	l.use(style{size: bodySize})
	widths := make([]float64, len(table.Columns))
	widths[0] = chart.Width
	for i := 1; i < len(widths); i++ {
		widths[i] = l.width(table.Columns[i].Name)
		for _, row := range table.Rows {
			widths[i] = max(widths[i], l.width(row[i]))
		}
		widths[i] = min(widths[i]+columnGap, chart.Width/3)
		widths[0] -= widths[i]
	}
	return widths
}

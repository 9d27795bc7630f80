// Package pdf lays a document out on A4 pages, with vector charts and an embedded font. Other scripts come from the system's fonts.
package pdf

import (
	"fmt"
	"slices"
	"strings"

	"commprof/report/chart"
	"commprof/report/document"
)

// Render returns the document as a PDF file. Its first page stands alone.
func Render(d *document.Document) ([]byte, error) {
	s, err := newSheet(d.Title)
	if err != nil {
		return nil, err
	}
	l := &layout{sheet: s, title: d.Title}
	l.newPage()
	l.place(l.front(d.Front))
	if d.Split == nil {
		for _, block := range d.Opening {
			l.place(l.block(block))
		}
		l.place(l.block(slices.Concat(d.Facts, d.Glance)))
	} else {
		l.brief(d)
		l.newPage()
	}
	for _, section := range d.Sections {
		l.place(l.section(section))
	}
	if d.Split == nil {
		l.place(append(space(6), l.lines(d.Footer, small(), 0)...))
	}
	return s.bytes()
}

func (l *layout) front(front document.Front) []band {
	mark := band{height: 10, draw: func(top float64) {
		l.fill(chart.TonePaint(front.Tone), chart.Box{X: left, Y: top, Width: 44, Height: 3.5})
	}}
	bands := slices.Concat([]band{mark}, l.lines(front.Verdict, strong(17), 0), l.lines(front.Lead, style{size: 10, paint: chart.Muted}, 0))
	for _, caution := range front.Cautions {
		bands = append(bands, l.lines(caution, style{size: bodySize, face: bold, paint: chart.Bad}, 0)...)
	}
	bands = append(bands, space(8)...)
	if front.Split != nil {
		bands = slices.Concat(bands, l.split(front.Split), space(3), l.lines(front.Network, style{size: 10, paint: chart.Ink}, 0), space(3))
	}
	for _, finding := range front.Findings {
		bands = append(bands, l.block(finding)...)
	}
	return bands
}

// brief fills the first page. What has no room there is in the sections anyway.
func (l *layout) brief(d *document.Document) {
	facts := slices.Concat(d.Facts, d.Glance)
	for i, gap := range d.Brief.Gaps {
		facts = append(facts, document.Fact{Label: document.OnlyIf(i == 0, "Not measured"), Value: gap})
	}
	closing := append(space(4), l.block(facts)...)
	extras := document.Each(d.Brief.Top, func(table document.Table) []band { return l.block(table) })
	for _, block := range d.Brief.Extras {
		if timeline, isTimeline := block.(document.Timeline); isTimeline {
			extras = append(extras, append(l.timeline(timeline, 96), space(4)...))
		} else {
			extras = append(extras, l.block(block))
		}
	}
	for _, extra := range extras {
		if l.fits(slices.Concat(extra, closing)) {
			l.place(extra)
		}
	}
	l.place(closing)
}

func (l *layout) section(section document.Section) []band {
	bands := slices.Concat(space(10), l.lines(section.Heading, strong(11.5), 0), l.lines(section.About, small(), 0), space(4))
	if section.Major {
		rule := band{height: 6, draw: func(top float64) { l.fill(chart.Ink, chart.Box{X: left, Y: top, Width: textWidth, Height: 1.2}) }}
		bands = slices.Concat(space(16), []band{rule}, l.lines(section.Heading, strong(14), 0), space(2))
	}
	bands = glued(bands)
	for _, block := range section.Blocks {
		if _, isNote := block.(document.Note); isNote {
			glued(bands[len(bands)-3:]) // a table's last row, its key and the space below
		}
		bands = append(bands, l.block(block)...)
	}
	if section.Major && len(section.Blocks) > 0 {
		return together(bands)
	}
	return bands
}

func (l *layout) block(block document.Block) []band {
	var bands []band
	switch block := block.(type) {
	case document.Paragraph:
		bands = l.lines(string(block), body(), 0)
	case document.Note:
		bands = l.lines(string(block), small(), 0)
	case document.Facts:
		for _, fact := range block {
			bands = append(bands, l.beside(fact.Label, style{size: bodySize, paint: chart.Muted}, 0, l.lines(fact.Value, body(), 68))...)
		}
	case document.Notes:
		for _, note := range block {
			bands = slices.Concat(bands, glued(l.lines(note.Label, strong(bodySize), 0)), l.lines(note.Value, body(), 0), space(3))
		}
	case document.Code:
		bands = l.code(block, 0)
	case document.Finding:
		bands = l.finding(block)
	case document.Table:
		bands = l.table(block)
	case document.Heatmap:
		bands = l.matrix(block)
	case document.Timeline:
		bands = l.timeline(block, chart.TimelineHeight(block.Ranks))
	case document.Slices:
		bands = l.slices(block)
	case document.Flame:
		bands = l.flame(block)
	case document.Graphs:
		bands = abreast(document.Each(block, l.graph))
	case document.Surfaces:
		bands = abreast(document.Each(block, l.surface))
	}
	return append(bands, space(6)...)
}

func (l *layout) finding(finding document.Finding) []band {
	const indent, labelled = 13, 30
	label := style{size: bodySize, face: bold, paint: chart.Muted}
	title := band{height: 20, draw: func(top float64) {
		l.fill(chart.Rule, chart.Box{X: left, Y: top, Width: textWidth, Height: 0.5})
		l.use(style{size: 10, face: bold, paint: chart.Bad})
		l.text(left+textWidth, top+15, finding.Loss, flushRight)
		room := textWidth - l.width(finding.Loss) - 10
		l.use(strong(11))
		l.text(left, top+15, l.cut(fmt.Sprintf("%d. %s", finding.Number, finding.Title), room), flushLeft)
	}}
	link := l.lines(finding.Link, style{size: noteSize, paint: chart.Accent}, labelled)
	for i, line := range link {
		link[i].draw = func(top float64) {
			line.draw(top)
			l.link(chart.Box{X: left + labelled, Y: top, Width: min(l.width(finding.Link), textWidth-labelled), Height: line.height},
				finding.Link)
		}
	}
	return together(slices.Concat([]band{title}, l.lines(finding.Text, body(), indent), space(2),
		l.beside("In", label, indent, l.lines(finding.Where, body(), labelled)),
		l.beside("Do", label, indent, l.lines(finding.Action, body(), labelled)), l.code(finding.Paste, labelled), link))
}

// code shrinks a long line, since breaking it would spoil the copy.
func (l *layout) code(lines []string, indent float64) []band {
	const size, padding = 8.5, 4
	var bands []band
	for _, line := range lines {
		line = strings.ReplaceAll(line, "\t", " ")
		look := style{size: size, face: mono, paint: chart.Ink}
		l.use(look)
		look.size *= min(1, (textWidth-indent-2*padding)/max(1, l.width(line)))
		bands = append(bands, band{height: 13, draw: func(top float64) {
			l.fill(chart.Blank, chart.Box{X: left + indent, Y: top + 1, Width: textWidth - indent, Height: 13.2})
			l.use(look)
			l.text(left+indent+padding, top+10.5, line, flushLeft)
		}})
	}
	return append(bands, space(2)...)
}

// Package text lays a document out for a terminal or a mail, in 80 columns.
package text

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"commprof/report/document"
)

// Brief returns about one screen.
func Brief(d *document.Document) []byte {
	p := newPage()
	p.front(d.Front)
	for _, table := range d.Brief.Top {
		p.gap()
		p.table(table, "")
	}
	p.gap()
	p.facts(slices.Concat(d.Facts, d.Glance), "")
	p.gap()
	if len(d.Brief.Gaps) == 1 {
		p.wrap("", indent, "Not measured: "+d.Brief.Gaps[0])
	} else if len(d.Brief.Gaps) > 1 {
		p.line("Not measured:")
		for _, gap := range d.Brief.Gaps {
			p.wrap("- ", indent, gap)
		}
	}
	if d.Split != nil {
		p.wrap("", "", d.Split.Key+" "+d.Footer)
	}
	return p.bytes()
}

// Full returns every section.
func Full(d *document.Document) []byte { return full(d).bytes() }

// Answer is Full with the footer, for a document that has no short form.
func Answer(d *document.Document) []byte {
	p := full(d)
	p.gap()
	p.wrap("", "", d.Footer)
	return p.bytes()
}

func full(d *document.Document) *page {
	p := newPage()
	p.front(d.Front)
	for _, block := range d.Opening {
		p.gap()
		p.block(block)
	}
	p.gap()
	p.facts(slices.Concat(d.Facts, d.Glance), "")
	if d.Split != nil {
		p.gap()
		p.wrap("", "", d.Split.Key)
	}
	for _, section := range d.Sections {
		p.heading(section)
		p.wrap(indent, indent, section.About)
		for _, block := range section.Blocks {
			if _, isNote := block.(document.Note); !isNote {
				p.gap()
			}
			p.block(block)
		}
	}
	return p
}

func (p *page) front(front document.Front) {
	p.wrap("", "", front.Verdict)
	p.wrap("", "", front.Lead)
	for _, caution := range front.Cautions {
		p.wrap("", "", caution)
	}
	if front.Split != nil {
		const track = 20
		p.gap()
		for _, part := range front.Split.Parts {
			bar := strings.Repeat("#", int(math.Round(part.Share*track)))
			p.line(fmt.Sprintf("%s%-15s %6s  %-*s  %s", indent, part.Label, part.Value, track, bar, part.Meaning))
		}
		p.wrap(indent, indent, front.Split.Note)
		p.wrap(indent, indent, front.Network)
	}
	for _, finding := range front.Findings {
		p.gap()
		p.finding(finding)
	}
}

func (p *page) finding(finding document.Finding) {
	const margin = "   "
	p.wrap("", margin, fmt.Sprintf("%d. %s: %s", finding.Number, finding.Title, finding.Loss))
	p.wrap(margin, margin, finding.Text)
	p.wrap(margin+"In: ", margin+"    ", finding.Where)
	p.wrap(margin+"Do: ", margin+"    ", finding.Action)
	p.block(document.Code(finding.Paste))
	if finding.Link != "" {
		p.line(margin + finding.Link)
	}
}

func (p *page) heading(section document.Section) {
	underline := "-"
	if section.Major {
		underline = "="
	}
	p.gap()
	p.wrap("", "", section.Heading)
	p.line(strings.Repeat(underline, min(width, p.cells.StringWidth(section.Heading))))
}

func (p *page) block(block document.Block) {
	switch block := block.(type) {
	case document.Paragraph:
		p.wrap(indent, indent, string(block))
	case document.Note:
		p.wrap(indent, indent, string(block))
	case document.Facts:
		p.facts(block, indent)
	case document.Notes:
		for _, note := range block {
			p.wrap(indent+"- ", indent+"  ", note.Label+". "+note.Value)
		}
	case document.Code:
		p.lines = append(p.lines, block...) // not indented, or Slurm would ignore an #SBATCH
	case document.Finding:
		p.finding(block)
	case document.Table:
		p.table(block, indent)
	case document.Heatmap:
		p.heatmap(block)
	case document.Timeline:
		p.timeline(*block.Coarse)
	case document.Slices:
		p.slices(block)
	case document.Graphs:
		for _, graph := range block {
			p.gap()
			p.graph(graph)
		}
	case document.Surfaces:
		for _, surface := range block {
			p.surface(surface)
		}
	}
}

func (p *page) facts(facts document.Facts, margin string) {
	for _, fact := range facts {
		label := fmt.Sprintf("%s%-9s ", margin, fact.Label)
		p.wrap(label, strings.Repeat(" ", len(label)), fact.Value)
	}
}

// Package text lays a document out for a terminal or a mail, in 80 columns.
package text

import (
	"fmt"
	"slices"
	"strings"

	"commprof/report/document"
)

// Brief returns about one screen.
func Brief(d *document.Document) []byte {
	p := NewPage(width)
	p.front(d.Front)
	for _, table := range d.Brief.Top {
		p.Gap()
		p.Table(table.Indented(), "")
	}
	p.Gap()
	p.facts(slices.Concat(d.Facts, d.Glance), "")
	p.Gap()
	if len(d.Brief.Gaps) == 1 {
		p.Wrap("", indent, "Not measured: "+d.Brief.Gaps[0])
	} else if len(d.Brief.Gaps) > 1 {
		p.Line("Not measured:")
		for _, gap := range d.Brief.Gaps {
			p.Wrap("- ", indent, gap)
		}
	}
	if d.Split != nil {
		p.Wrap("", "", d.Split.Key+" "+d.Footer)
	}
	return p.Bytes()
}

// Full returns every section.
func Full(d *document.Document) []byte { return full(d).Bytes() }

// Answer is Full with the footer, for a document that has no short form.
func Answer(d *document.Document) []byte {
	p := full(d)
	p.Gap()
	p.Wrap("", "", d.Footer)
	return p.Bytes()
}

func full(d *document.Document) *Page {
	p := NewPage(width)
	p.front(d.Front)
	for _, block := range d.Opening {
		p.Gap()
		p.block(block)
	}
	p.Gap()
	p.facts(slices.Concat(d.Facts, d.Glance), "")
	if d.Split != nil {
		p.Gap()
		p.Wrap("", "", d.Split.Key)
	}
	for _, section := range d.Sections {
		p.heading(section)
		p.Wrap(indent, indent, section.About)
		for _, block := range section.Blocks {
			if _, isNote := block.(document.Note); !isNote {
				p.Gap()
			}
			p.block(block)
		}
	}
	return p
}

func (p *Page) front(front document.Front) {
	p.Wrap("", "", front.Verdict)
	p.Wrap("", "", front.Lead)
	for _, caution := range front.Cautions {
		p.Wrap("", "", caution)
	}
	if front.Split != nil {
		p.Gap()
		p.Split(front.Split)
		p.Wrap(indent, indent, front.Split.Note)
		if overTime := front.Split.OverTime; overTime != nil && overTime.Coarse != nil {
			p.Gap()
			p.Stacked(*overTime.Coarse)
			p.Gap()
		}
		p.Wrap(indent, indent, front.Network)
	}
	for _, finding := range front.Findings {
		p.Gap()
		p.finding(finding)
	}
}

func (p *Page) finding(finding document.Finding) {
	const margin = "   "
	p.Wrap("", margin, fmt.Sprintf("%d. %s: %s", finding.Number, finding.Title, finding.Loss))
	p.Wrap(margin, margin, finding.Text)
	p.Wrap(margin+"In: ", margin+"    ", finding.Where)
	p.Wrap(margin+"Do: ", margin+"    ", finding.Action)
	p.block(document.Code(finding.Paste))
	if finding.Link != "" {
		p.Line(margin + finding.Link)
	}
}

func (p *Page) heading(section document.Section) {
	underline := "-"
	if section.Major {
		underline = "="
	}
	p.Gap()
	p.Wrap("", "", section.Heading)
	p.Line(strings.Repeat(underline, min(width, p.cells.StringWidth(section.Heading))))
}

func (p *Page) block(block document.Block) {
	switch block := block.(type) {
	case document.Paragraph, document.Note:
		p.Wrap(indent, indent, fmt.Sprint(block))
	case document.Facts:
		p.facts(block, indent)
	case document.Notes:
		for _, note := range block {
			p.Wrap(indent+"- ", indent+"  ", note.Label+". "+note.Value)
		}
	case document.Code:
		p.Lines = append(p.Lines, block...) // not indented, or Slurm would ignore an #SBATCH
	case document.Finding:
		p.finding(block)
	case document.Table:
		p.Table(block, indent)
	case document.Checks:
		p.checks(block)
	case document.Heatmap:
		p.heatmap(block)
	case document.Timeline:
		p.timeline(*block.Coarse)
	case document.Slices:
		p.slices(block)
	case document.Flame:
		p.Table(block.Outline, indent)
	case document.Graphs:
		for _, graph := range block {
			p.Gap()
			p.graph(graph)
		}
	case document.Surfaces:
		for _, surface := range block {
			p.surface(surface)
		}
	}
}

func (p *Page) facts(facts document.Facts, margin string) {
	for _, fact := range facts {
		label := fmt.Sprintf("%s%-9s ", margin, fact.Label)
		p.Wrap(label, strings.Repeat(" ", len(label)), fact.Value)
	}
}

func (p *Page) checks(checks document.Checks) {
	for _, check := range checks {
		p.Wrap(fmt.Sprintf("%-9s%-15s", check.Status, check.Name), strings.Repeat(" ", 9+15), check.Text)
		if check.Fix != "" {
			p.Line("         Fix: " + check.Fix)
		}
	}
}

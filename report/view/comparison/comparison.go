// Package comparison words what changed between two jobs.
package comparison

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"commprof/analysis/compare"
	"commprof/internal/stats"
	"commprof/internal/words"
	"commprof/report/document"
)

// Build lays out the difference between two jobs. A page has more rows and pictures than a terminal.
func Build(c *JSON, forPage bool) *document.Document {
	d := &document.Document{
		Title: "Comparison of " + document.Plain(c.A.Name, document.NameLength) + " and " + document.Plain(c.B.Name, document.NameLength),
		Facts: document.Facts{
			{Label: "A", Value: sideLine(c.A)}, {Label: "B", Value: sideLine(c.B)},
			{Label: "Noise", Value: fmt.Sprintf("up to %s: %s", words.Time(c.Noise.Seconds), c.Noise.Why)},
		},
		Footer: "--format json has every row." + document.OnlyIf(!forPage, " -o compare.html or -o compare.pdf draws the charts."),
	}
	tones := map[compare.Verdict]document.Tone{compare.Slower: document.Bad, compare.Faster: document.Good}
	d.Tone, d.Verdict, d.Lead = cmp.Or(tones[c.Verdict], document.Neutral), c.said.One("verdict"), c.said.One("lead")
	d.Cautions = document.Each(c.Cautions, document.Sentence)
	several := len(c.Programs) > 1 || slices.ContainsFunc(c.Parts, func(part Part) bool { return part.Cause == compare.Runs })
	if len(c.Parts) > 1 {
		d.Opening = []document.Block{partTable(c, several)}
	}
	rows := 5
	if forPage {
		rows = 25
	}
	d.Sections = document.WithContent(ledgerSection(c.Comparison, forPage), hotspotSection(c.Hotspots, rows))
	for _, program := range document.First(c.Programs, document.DetailedGroups) {
		p := program.Program
		if several || p.Runs.A > 1 {
			d.Sections = append(d.Sections, programHeading(p))
		}
		d.Sections = append(d.Sections, document.WithContent(
			setUpSection(program.Changes, p.Withheld), figureSection(p),
			callSection(p, rows), siteSection(p, rows, forPage), regionSection(p, rows),
			changedMatrix(p, min(rows, 10), forPage), pairedTimelineSection(p))...)
	}
	if more := len(c.Programs) - document.DetailedGroups; more > 0 {
		d.Footer = fmt.Sprintf("Not shown in detail: %s. %s", words.Counted(more, "shorter program"), d.Footer)
	}
	return d
}

func programHeading(p compare.Program) document.Section {
	text := fmt.Sprintf("%s in A, and %d in B.", words.Counted(p.Runs.A, "run"), p.Runs.B) +
		document.OnlyIf(p.Runs.A+p.Runs.B > 2,
			" Calls and sites are those of the mean run, and the rest those of the run of median length.")
	name := document.Plain(p.Name.B, document.NameLength) + " on " + words.Counted(p.Ranks.B, "rank")
	return document.Section{Heading: name, Major: true, Blocks: []document.Block{document.Paragraph(text)}}
}

func sideLine(side compare.Side) string {
	name := document.Name(side.Name)
	if side.Job.ID != 0 {
		job := "job " + document.Name(side.Job.DisplayID) + " (" + document.Plain(side.Job.Name, document.NameLength) + ")"
		name = document.Joined(", ", document.OnlyIf(side.Name != side.Job.DisplayID, name), job)
	}
	return document.Joined(", ", name, document.OnlyIf(!side.Job.Start.IsZero(), side.Job.Start.Format("2006-01-02 15:04 MST")),
		document.OnlyIf(side.Runs > 1, words.Counted(side.Runs, "MPI run")))
}

func partTable(c *JSON, several bool) document.Table {
	table := document.Table{
		Columns: append(document.Headings(1, "Change", "Time", "Share"), document.Column{Name: "Evidence", Sentence: true}),
	}
	largest := math.Abs(c.Difference)
	for _, part := range c.Parts {
		largest = max(largest, math.Abs(part.Seconds))
	}
	times, shares := runningSum{unit: math.Pow10(int(math.Floor(math.Log10(max(largest, 1e-6)))) - 2)}, runningSum{unit: 0.01}
	seconds := func(value float64) document.Value {
		if times.unit < 0.001 {
			return document.Value{Text: signed(value*1000, times.unit*1000) + " ms", Order: value}
		}
		return document.Value{Text: signed(value, times.unit) + " s", Order: value}
	}
	whole, told := document.Dash(), map[string]bool{}
	for _, part := range c.Parts {
		share := document.Dash()
		if part.Share != nil {
			share = document.Value{Text: fmt.Sprintf("%.0f%%", 100*shares.add(*part.Share)), Order: *part.Share}
			whole = document.ShareValue(1)
		}
		text := document.OnlyIf(several && part.Program != "" && !isLone(part.Part), part.Program+": ") + part.Text
		if fresh := slices.DeleteFunc(slices.Clone(part.Suspects), func(name string) bool { return told[name] }); len(fresh) > 0 {
			text += " Possible " + document.Pick(len(fresh), "cause: ", "causes: ") + strings.Join(fresh, "; ") + "."
		}
		for _, name := range part.Suspects {
			told[name] = true
		}
		row := table.Add(document.Value{Text: part.Title}, seconds(times.add(part.Seconds)),
			share, document.Value{Text: document.Sentence(text)})
		row.Bar = changeBar(part.Seconds, largest)
	}
	table.Add(document.Value{Text: "In all"}, seconds(times.shown*times.unit),
		whole, document.Value{}).Bar = changeBar(c.Difference, largest)
	table.Key = []document.Key{{Role: document.Waiting, Label: "B takes longer"}, {Role: document.Outside, Label: "B takes less"}}
	return table.Trimmed()
}

// runningSum rounds values so that those shown add up to their rounded sum.
type runningSum struct{ unit, exact, shown float64 }

func (r *runningSum) add(value float64) float64 {
	before := r.shown
	r.exact += value
	r.shown = math.Round(r.exact / r.unit)
	return (r.shown-before)*r.unit + 0 // + 0 turns -0 into 0
}

func signed(value, unit float64) string {
	return signOf(value) + strconv.FormatFloat(math.Abs(value), 'f', max(0, int(math.Round(-math.Log10(unit)))), 64)
}

func signOf(value float64) string {
	return document.OnlyIf(value > 0, "+") + document.OnlyIf(value < 0, "-")
}

func changeBar(change, largest float64) []document.Slice {
	if change < 0 {
		return []document.Slice{{Share: stats.ShareOf(-change, largest), Role: document.Outside}}
	}
	return []document.Slice{{Share: stats.ShareOf(change, largest), Role: document.Waiting}}
}

// byHowMuch words a time against an earlier one, to stand before "slower" or "faster".
func byHowMuch(now, before float64) string {
	switch ratio := max(now, before) / max(min(now, before), 1e-9); {
	case ratio >= 9.95:
		return words.Roughly(ratio) + " times"
	case ratio >= 1.95:
		return fmt.Sprintf("%.1f times", ratio)
	default:
		return words.Percent(math.Abs(now-before) / before)
	}
}

// Package comparison words what changed between two jobs.
package comparison

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"commprof/analysis/compare"
	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/report/document"
)

// Build words the difference between two jobs. A page has more rows and pictures than a terminal.
func Build(c *compare.Comparison, forPage bool) *document.Document {
	d := &document.Document{
		Title: fmt.Sprintf("Comparison of %s and %s", document.Plain(c.A.Name, document.NameLength), document.Plain(c.B.Name, document.NameLength)),
		Facts: document.Facts{
			{Label: "A", Value: sideLine(c.A)}, {Label: "B", Value: sideLine(c.B)},
			{Label: "Noise", Value: fmt.Sprintf("up to %s: %s", words.Time(c.Noise.Seconds), c.Noise.Why)},
		},
		Footer: "--format json has every row." + document.OnlyIf(!forPage, " -o compare.html or -o compare.pdf draws the charts."),
	}
	judgeComparison(&d.Front, c)
	for _, caution := range c.Cautions {
		d.Cautions = append(d.Cautions, document.Sentence(caution))
	}
	several := len(c.Programs) > 1 || slices.ContainsFunc(c.Parts, func(part compare.Part) bool { return part.Cause == compare.Runs })
	if len(c.Parts) > 1 {
		d.Opening = []document.Block{partTable(c, several)}
	}
	for _, program := range document.First(c.Programs, document.DetailedGroups) {
		if several || program.Runs.A > 1 {
			d.Sections = append(d.Sections, programHeading(program))
		}
		d.Sections = append(d.Sections, programSections(program, forPage)...)
	}
	d.Sections = document.WithContent(d.Sections...)
	if more := len(c.Programs) - document.DetailedGroups; more > 0 {
		d.Footer = fmt.Sprintf("Not shown in detail: %s. %s", words.Counted(more, "shorter program"), d.Footer)
	}
	return d
}

func sideLine(side compare.Side) string {
	name := document.Plain(side.Name, document.CommandLength)
	if side.Job.ID != 0 {
		job := fmt.Sprintf("job %s (%s)", document.Plain(side.Job.DisplayID, document.NameLength), document.Plain(side.Job.Name, document.NameLength))
		name = document.Joined(", ", document.OnlyIf(side.Name != side.Job.DisplayID, name), job)
	}
	return document.Joined(", ", name, document.OnlyIf(!side.Job.Start.IsZero(), side.Job.Start.Format("2006-01-02 15:04 MST")), document.OnlyIf(side.Runs > 1, words.Counted(side.Runs, "MPI run")))
}

func judgeComparison(f *document.Front, c *compare.Comparison) {
	times := fmt.Sprintf("%s against %s", words.Time(c.B.Seconds), words.Time(c.A.Seconds))
	f.Lead = "Times run from MPI_Init to MPI_Finalize" + document.OnlyIf(c.A.Runs+c.B.Runs > 2, ", summed over each job's runs") + "."
	switch f.Tone = document.Neutral; c.Verdict {
	case compare.Slower:
		f.Tone, f.Verdict = document.Bad, fmt.Sprintf("B is %s%s slower than A: %s", document.OnlyIf(c.B.CutShort, "at least "), byHowMuch(c.B.Seconds, c.A.Seconds), times)
	case compare.Faster:
		f.Tone, f.Verdict = document.Good, fmt.Sprintf("B is %s%s faster than A: %s", document.OnlyIf(c.A.CutShort, "at least "), byHowMuch(c.B.Seconds, c.A.Seconds), times)
	case compare.Same:
		f.Verdict = "B and A differ only within noise: " + times
		if len(c.Parts) > 1 {
			f.Verdict, f.Lead = "B takes as long as A, within noise: "+times, "Some parts changed, and cancel out. "+f.Lead
		}
	default:
		f.Verdict = "It is not known which is faster: B ran for " + words.Time(c.B.Seconds) + ", and A for " + words.Time(c.A.Seconds)
	}
}

func partTable(c *compare.Comparison, several bool) document.Table {
	table := document.Table{Columns: []document.Column{{Name: "Change"}, {Name: "Time", Numeric: true}, {Name: "Share", Numeric: true}, {Name: "Evidence", Sentence: true}}}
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
			share, whole = document.Value{Text: fmt.Sprintf("%.0f%%", 100*shares.add(*part.Share)), Order: *part.Share}, document.ShareValue(1)
		}
		text := document.OnlyIf(several && part.Program != "" && !strings.HasPrefix(part.Title, "Only"), part.Program+": ") + part.Text
		if fresh := slices.DeleteFunc(slices.Clone(part.Suspects), func(name string) bool { return told[name] }); len(fresh) > 0 {
			text += " Possible " + document.Pick(len(fresh), "cause: ", "causes: ") + strings.Join(fresh, "; ") + "."
		}
		for _, name := range part.Suspects {
			told[name] = true
		}
		row := table.Add(document.Value{Text: part.Title}, seconds(times.add(part.Seconds)), share, document.Value{Text: document.Sentence(text)})
		row.Bar = changeBar(part.Seconds, largest)
	}
	table.Add(document.Value{Text: "In all"}, seconds(times.shown*times.unit), whole, document.Value{}).Bar = changeBar(c.Difference, largest)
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

func changeValue(change float64, format func(float64) string) document.Value {
	if change == 0 {
		return document.Value{Text: "same"}
	}
	return document.Value{Text: signOf(change) + format(math.Abs(change)), Order: change}
}

func changeBar(change, largest float64) []document.Slice {
	if change < 0 {
		return []document.Slice{{Share: words.ShareOf(-change, largest), Role: document.Outside}}
	}
	return []document.Slice{{Share: words.ShareOf(change, largest), Role: document.Waiting}}
}

func programHeading(p compare.Program) document.Section {
	return document.Section{Heading: document.Plain(p.Name.B, document.NameLength) + " on " + words.Counted(p.Ranks.B, "rank"), Major: true, Blocks: []document.Block{document.Paragraph(fmt.Sprintf(
		"%s in A, and %d in B.%s", words.Counted(p.Runs.A, "run"), p.Runs.B,
		document.OnlyIf(p.Runs.A+p.Runs.B > 2, " Calls and sites are those of the mean run, and the rest those of the run of median length.")))}}
}

func programSections(p compare.Program, forPage bool) []document.Section {
	rows := 5
	if forPage {
		rows = 25
	}
	return []document.Section{
		setUpSection(p), figureSection(p), changedCalls(p, rows), changedSites(p, rows, forPage), changedRegions(p, rows),
		changedMatrix(p, min(rows, 10), forPage), pairedTimelineSection(p),
	}
}

func setUpSection(p compare.Program) document.Section {
	section := document.Section{Heading: "What was different", Blocks: []document.Block{document.Paragraph("No change was seen in the arguments, the build, the MPI library, its settings or the nodes. Input files are not seen.")}}
	if len(p.Changes) == 0 {
		return section
	}
	var notes document.Notes
	for _, change := range document.First(p.Changes, document.MostRows) {
		what := document.Name(change.What)
		if change.Kind != compare.OfSetting {
			what = document.Capitalised(what)
		}
		notes = append(notes, document.Fact{Label: what, Value: fmt.Sprintf("A: %s; B: %s", document.Name(change.A), document.Name(change.B))})
	}
	section.Blocks = append([]document.Block{notes}, document.LeftOut(len(notes), len(p.Changes))...)
	return section
}

func timeChange(change, noise float64) document.Value {
	value := changeValue(change, words.Time)
	if math.Abs(change) <= noise {
		value.Text = "noise"
	}
	return value
}

func figureSection(p compare.Program) document.Section {
	table := document.Table{Columns: document.Headings(1, "Figure", "A", "B", "Change")}
	times := func(depth int, name string, seconds compare.Pair[float64], noise float64) {
		table.Add(document.Value{Text: name}, document.TimeValue(seconds.A), document.TimeValue(seconds.B), timeChange(compare.Growth(seconds), noise)).Depth = depth
	}
	times(0, "Run time", p.Seconds, p.NoiseSeconds)
	times(1, "outside MPI, mean rank", p.Outside, p.NoiseSeconds)
	times(1, "the rest", compare.Pair[float64]{A: p.Seconds.A - p.Outside.A, B: p.Seconds.B - p.Outside.B}, p.NoiseSeconds)
	if p.Ranks.A != p.Ranks.B {
		times(0, "Run time x ranks", compare.Pair[float64]{A: p.Seconds.A * float64(p.Ranks.A), B: p.Seconds.B * float64(p.Ranks.B)},
			p.NoiseSeconds*float64(max(p.Ranks.A, p.Ranks.B)))
	}
	factor := func(depth int, name string, of func(summary.Efficiency) float64) {
		a, b := of(p.Efficiency.A), of(p.Efficiency.B)
		change := changeValue(b-a, func(share float64) string { return fmt.Sprintf("%.0f points", 100*share) })
		// Noise that adds to the work moves a score by 1 - a of its share, and noise that adds to the rest by a.
		if math.Abs(b-a) <= max(0.005, max(a, 1-a)*words.ShareOf(p.NoiseSeconds, max(p.Seconds.A, p.Seconds.B))) {
			change.Text = "noise"
		}
		table.Add(document.Value{Text: name}, document.ShareValue(a), document.ShareValue(b), change).Depth = depth
	}
	factor(0, "Parallel efficiency", func(e summary.Efficiency) float64 { return e.Parallel })
	factor(1, "Load balance", func(e summary.Efficiency) float64 { return e.LoadBalance })
	factor(1, "Communication", func(e summary.Efficiency) float64 { return e.Communication })
	// Start-up varies far more than a run does.
	times(0, "MPI_Init, not in the run time", p.InitSeconds, max(p.NoiseSeconds, 0.5, min(p.InitSeconds.A, p.InitSeconds.B)))
	return document.Section{Heading: "Time and efficiency", Blocks: []document.Block{table}}
}

// timingTable has the columns of times, after those that the rows already have.
func timingTable(table document.Table, timings []compare.Timing) document.Table {
	table.Columns, table.Sortable = append(table.Columns, document.Headings(0, "A", "B", "Change")...), true
	for i, timing := range timings {
		change := compare.Growth(timing.Seconds)
		row, shown := &table.Rows[i], changeValue(change, words.Time)
		if row.Bar = changeBar(change, math.Abs(compare.Growth(timings[0].Seconds))); timing.WithinNoise {
			shown.Text, row.Bar = "noise", nil
		}
		row.Values = append(row.Values, timeOrDash(timing.Seconds.A), timeOrDash(timing.Seconds.B), shown)
	}
	return table
}

func timeOrDash(seconds float64) document.Value {
	if seconds == 0 {
		return document.Dash()
	}
	return document.TimeValue(seconds)
}

// amountChange gives the factor, as the amounts themselves would not fit beside the times.
func amountChange(amounts compare.Pair[float64]) document.Value {
	switch ratio := amounts.B / amounts.A; {
	case amounts.A == 0 && amounts.B == 0:
		return document.Dash()
	case amounts.A == 0:
		return document.Value{Text: "new", Order: math.MaxFloat32}
	case amounts.B == 0:
		return document.Value{Text: "gone"}
	case math.Abs(ratio-1) < 1e-12:
		return document.Value{Text: "same", Order: 1}
	case ratio >= 2:
		return document.Value{Text: "x" + document.Roughly(ratio), Order: ratio}
	default:
		return document.Value{Text: changeValue(ratio-1, words.Percent).Text, Order: ratio}
	}
}

func rowTable(table document.Table, rows []compare.Row) document.Table {
	var timings []compare.Timing
	for _, row := range rows {
		timings = append(timings, row.Timing)
	}
	table = timingTable(table, timings)
	table.Columns = append(table.Columns, document.Headings(0, "Calls", "Bytes")...)
	for i, row := range rows {
		table.Rows[i].Values = append(table.Rows[i].Values, amountChange(row.Count), amountChange(row.BytesSent))
	}
	return table.Trimmed()
}

func changedCalls(p compare.Program, most int) document.Section {
	if len(p.Calls) == 0 {
		return document.Section{}
	}
	table, rows := document.Table{Columns: document.Headings(1, "Call")}, document.First(p.Calls, most)
	for _, row := range rows {
		table.Add(document.NameValue(row.Call))
	}
	return document.Section{
		Heading: "MPI calls", About: "Times are the mean rank's, with its waiting for late ranks. Calls and bytes are summed over ranks.",
		Blocks: append([]document.Block{rowTable(table, rows)}, document.LeftOut(len(rows), len(p.Calls))...),
	}
}

func changedSites(p compare.Program, most int, wide bool) document.Section {
	if len(p.Sites) == 0 {
		return document.Section{}
	}
	table, rows := document.Table{Columns: document.Headings(2, "Called from", "Call")}, document.First(p.Sites, most)
	var moved bool
	for _, row := range rows {
		place := *row.Place
		if scopes := strings.Split(place.Function, "::"); !wide && len(scopes) > 2 && !strings.ContainsAny(place.Function, "<(") {
			place.Function = strings.Join(scopes[len(scopes)-2:], "::") // or a terminal has room only for the namespace
		}
		name := document.Where(place)
		if row.Several {
			name = "several places"
		} else if row.Former != "" {
			name += ", was " + document.Plain(row.Former, document.NameLength)
		}
		moved = moved || row.Several
		table.Add(document.Value{Text: name}, document.NameValue(row.Call))
	}
	if table = rowTable(table, rows); !wide && table.Columns[len(table.Columns)-1].Name == "Bytes" {
		table.Drop(len(table.Columns) - 1)
	}
	return document.Section{
		Heading: "Call sites", About: document.Joined(" ", "Sites are matched by function. The line is that of its heaviest call in B.",
			document.OnlyIf(moved, "Those that a build has renamed, inlined or left without names are summed for each call.")),
		Blocks: append([]document.Block{table}, document.LeftOut(len(rows), len(p.Sites))...),
	}
}

func changedRegions(p compare.Program, most int) document.Section {
	if len(p.Regions) == 0 {
		return document.Section{}
	}
	table := document.Table{Columns: document.Headings(1, "Region")}
	var timings []compare.Timing
	for _, region := range document.First(p.Regions, most) {
		table.Add(document.NameValue(region.Name))
		timings = append(timings, region.Timing)
	}
	return document.Section{Heading: "Regions", Blocks: append([]document.Block{timingTable(table, timings)}, document.LeftOut(len(timings), len(p.Regions))...)}
}

// byHowMuch words a time against an earlier one, to stand before "slower" or "faster".
func byHowMuch(now, before float64) string {
	switch ratio := max(now, before) / max(min(now, before), 1e-9); {
	case ratio >= 9.95:
		return document.Roughly(ratio) + " times"
	case ratio >= 1.95:
		return fmt.Sprintf("%.1f times", ratio)
	default:
		return words.Percent(math.Abs(now-before) / before)
	}
}

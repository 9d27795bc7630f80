package comparison

import (
	"fmt"
	"math"
	"strings"

	"commprof/analysis/compare"
	"commprof/internal/stats"
	"commprof/internal/words"
	"commprof/report/document"
	"commprof/report/view/job"
)

func figureSection(p compare.Program) document.Section {
	table := document.Table{Columns: document.Headings(1, "Figure", "A", "B", "Change")}
	add := func(depth int, name string, a, b document.Value, noise float64, format func(float64) string) {
		change := changeValue(b.Order-a.Order, format)
		if math.Abs(change.Order) <= noise {
			change.Text = "noise"
		}
		table.Add(document.Value{Text: name}, a, b, change).Depth = depth
	}
	times := func(depth int, name string, a, b, noise float64) {
		add(depth, name, document.TimeValue(a), document.TimeValue(b), noise, words.Time)
	}
	points := func(share float64) string { return fmt.Sprintf("%.0f points", 100*share) }
	score := func(depth int, name string, a, b float64) {
		// Noise that adds to the work moves a score by 1 - a of its share, and noise that adds to the rest by a.
		noise := max(0.005, max(a, 1-a)*stats.ShareOf(p.NoiseSeconds, max(p.Seconds.A, p.Seconds.B)))
		add(depth, name, document.ShareValue(a), document.ShareValue(b), noise, points)
	}
	times(0, "Run time", p.Seconds.A, p.Seconds.B, p.NoiseSeconds)
	times(1, "outside MPI, mean rank", p.Outside.A, p.Outside.B, p.NoiseSeconds)
	times(1, "the rest", p.Seconds.A-p.Outside.A, p.Seconds.B-p.Outside.B, p.NoiseSeconds)
	if a, b := float64(p.Ranks.A), float64(p.Ranks.B); a != b {
		times(0, "Run time x ranks", p.Seconds.A*a, p.Seconds.B*b, p.NoiseSeconds*max(a, b))
	}
	score(0, "Parallel efficiency", p.Efficiency.A.Parallel, p.Efficiency.B.Parallel)
	score(1, "Load balance", p.Efficiency.A.LoadBalance, p.Efficiency.B.LoadBalance)
	score(1, "Communication", p.Efficiency.A.Communication, p.Efficiency.B.Communication)
	// Start-up varies far more than a run does.
	start := p.InitSeconds
	times(0, "MPI_Init, not in the run time", start.A, start.B, max(p.NoiseSeconds, 0.5, min(start.A, start.B)))
	return document.Section{Heading: "Time and efficiency", Blocks: []document.Block{table}}
}

// timingTable has the times of some things in both jobs, the largest change first. Each row starts with its names.
func timingTable(rows []compare.Row, namesOf func(compare.Row) []document.Value, names ...string) document.Table {
	table := document.Table{Columns: document.Headings(len(names), append(names, "A", "B", "Change", "Calls", "Bytes")...), Sortable: true}
	for _, row := range rows {
		change, largest := compare.Growth(row.Seconds), math.Abs(compare.Growth(rows[0].Seconds))
		shown, bar := changeValue(change, words.Time), changeBar(change, largest)
		if row.WithinNoise {
			shown.Text, bar = "noise", nil
		}
		a, b := timeOrDash(row.Seconds.A), timeOrDash(row.Seconds.B)
		table.Add(append(namesOf(row), a, b, shown, amountChange(row.Count), amountChange(row.BytesSent))...).Bar = bar
	}
	return table
}

func timingSection(heading, about string, table document.Table, all int) document.Section {
	if all == 0 {
		return document.Section{}
	}
	blocks := append([]document.Block{table.Trimmed()}, document.LeftOut(len(table.Rows), all)...)
	return document.Section{Heading: heading, About: about, Blocks: blocks}
}

func byName(row compare.Row) []document.Value { return []document.Value{document.NameValue(row.Call)} }

func callSection(p compare.Program, most int) document.Section {
	const about = "Times are the mean rank's, with its waiting for late ranks. Calls and bytes are summed over ranks."
	return timingSection("MPI calls", about, timingTable(document.First(p.Calls, most), byName, "Call"), len(p.Calls))
}

func siteSection(p compare.Program, most int, wide bool) document.Section {
	moved := ""
	table := timingTable(document.First(p.Sites, most), func(row compare.Row) []document.Value {
		place := *row.Place
		if scopes := strings.Split(place.Function, "::"); !wide && len(scopes) > 2 && !strings.ContainsAny(place.Function, "<(") {
			place.Function = strings.Join(scopes[len(scopes)-2:], "::") // or a terminal has room only for the namespace
		}
		name := document.Joined(", was ", job.Where(place), document.Plain(row.Former, document.NameLength))
		if row.Several {
			name, moved = "several places", " Those that a build has renamed, inlined or left without names are summed for each call."
		}
		return []document.Value{{Text: name}, document.NameValue(row.Call)}
	}, "Called from", "Call")
	if !wide {
		table.Drop(len(table.Columns) - 1)
	}
	about := "Sites are matched by function. The line is that of its heaviest call in B." + moved
	return timingSection("Call sites", about, table, len(p.Sites))
}

func regionSection(p compare.Program, most int) document.Section {
	asRow := func(region compare.Region) compare.Row { return compare.Row{Call: region.Name, Timing: region.Timing} }
	rows := document.Each(p.Regions, asRow)
	return timingSection("Regions", "", timingTable(document.First(rows, most), byName, "Region"), len(rows))
}

// timeOrDash has a dash of its own, so that a column with only those is not trimmed.
func timeOrDash(seconds float64) document.Value {
	if seconds == 0 {
		return document.Value{Text: document.Dash().Text}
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
		return document.Value{Text: "x" + words.Roughly(ratio), Order: ratio}
	default:
		return document.Value{Text: changeValue(ratio-1, words.Percent).Text, Order: ratio}
	}
}

func changeValue(change float64, format func(float64) string) document.Value {
	if change == 0 {
		return document.Value{Text: "same"}
	}
	return document.Value{Text: signOf(change) + format(math.Abs(change)), Order: change}
}

package job

import (
	"fmt"

	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/report/document"
)

// How many kinds of run the short forms list, and the overview.
const briefGroups, listedGroups = 4, 40

func worldName(world *summary.World) string {
	return short(world.Program) + " on " + words.Counted(world.Ranks, "rank")
}

// details says which of a group's runs they are of.
func details(g summary.Group) document.Fact {
	which := "the longest of " + words.Counted(g.Runs, "run")
	if g.Runs == 1 {
		which = "the one run"
	} else if g.Blamed && g.Shown.Seconds < g.Lengths.Max {
		which = "the worst of " + words.Counted(g.Runs, "run")
	}
	return document.Fact{Label: "Details", Value: "of " + which + " of " + worldName(g.Shown)}
}

const lengthColumn = 4

// groupTable has shares of the job's core time, so that its columns add up to the split.
func groupTable(report *summary.Report, groups []summary.Group, most int) document.Table {
	table := document.Table{
		Columns:  document.Headings(1, "Program", "Of the job", "Ranks", "Runs", "Each took", "In MPI", "Waiting"),
		Sortable: true, Key: timeKey(report.Time.WaitSource),
	}
	add := func(name string, t summary.Totals, ranks, length document.Value) *document.Row {
		return table.Add(document.NameValue(name), document.ShareValue(t.JobShares.Sum()), ranks, document.CountValue(t.Runs), length,
			document.ShareValue(t.JobShares.MPI()), waitValue(t.JobShares.MPIWait, t.WaitSource))
	}
	var largest float64
	for _, g := range groups {
		largest = max(largest, g.JobShares.Sum())
	}
	for _, g := range document.First(groups, most) {
		length := document.Value{
			Text: document.Extent{Least: g.Lengths.Min, Most: g.Lengths.Max}.Described(words.Time), Order: g.Lengths.Max,
		}
		add(g.Shown.Program, g.Totals, document.CountValue(g.Shown.Ranks), length).Bar = timeBar(g.JobShares, largest)
	}
	if len(groups) > most {
		add(words.Counted(len(groups)-most, "other"), report.Totals(groups[:most]...), document.Dash(), document.Dash())
	}
	return table
}

func briefGroupTable(report *summary.Report, groups []summary.Group) document.Table {
	table := groupTable(report, groups, briefGroups)
	table.Drop(lengthColumn)
	return table.Trimmed()
}

func overview(report *summary.Report, groups []summary.Group) document.Section {
	rest := fmt.Sprintf("The %d largest follow in detail. The JSON report has every run.", document.DetailedGroups)
	return tabled(words.Counted(len(report.Worlds), "MPI run"),
		"Runs of one program on one number of ranks share a row. Shares are of the job's core time.",
		groupTable(report, groups, listedGroups), 0, document.OnlyIf(len(groups) > document.DetailedGroups, rest))
}

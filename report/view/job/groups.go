package job

import (
	"cmp"
	"fmt"
	"slices"

	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/report/document"
)

// How many kinds of run the short forms list, and the overview.
const briefGroups, listedGroups = 4, 40

const lengthHeading = "Each took"

// group is the runs of one program on one number of ranks.
type group struct {
	times
	shown   *summary.World // stands for them all
	blamed  bool           // a finding names the shown run; otherwise it is the longest
	lengths document.Extent
}

// groupsOf returns the largest group first.
func groupsOf(report *summary.Report) []group {
	type kind struct {
		program string
		ranks   int
	}
	var groups []group
	index := map[kind]int{}
	for i := range report.Worlds {
		world := &report.Worlds[i]
		at, found := index[kind{world.Program, world.Ranks}]
		if !found {
			at, index[kind{world.Program, world.Ranks}], groups = len(groups), len(groups), append(groups, group{shown: world})
		}
		g := &groups[at]
		g.add(worldTimes(world))
		g.lengths.Include(world.Seconds)
		if world.Seconds > g.shown.Seconds {
			g.shown = world
		}
	}
	for _, finding := range slices.Backward(report.Findings) {
		if finding.World >= 0 && finding.World < len(report.Worlds) {
			world := &report.Worlds[finding.World]
			g := &groups[index[kind{world.Program, world.Ranks}]]
			g.shown, g.blamed = world, true
		}
	}
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(b.all, a.all) })
	return groups
}

func worldName(world *summary.World) string {
	return fmt.Sprintf("%s on %s", document.Plain(world.Program, document.NameLength), words.Counted(world.Ranks, "rank"))
}

func (g group) name() string { return worldName(g.shown) }

// sample says which run the details are of.
func (g group) sample() string {
	switch {
	case g.runs == 1:
		return "the one run of " + g.name()
	case g.blamed && g.shown.Seconds < g.lengths.Most:
		return fmt.Sprintf("the worst of %s of %s", words.Counted(g.runs, "run"), g.name())
	default:
		return fmt.Sprintf("the longest of %s of %s", words.Counted(g.runs, "run"), g.name())
	}
}

func groupTable(groups []group, most int) document.Table {
	all := timesOf(groups)
	table := document.Table{Columns: document.Headings(1, "Program", "Of all time", "Ranks", "Runs", lengthHeading, "In MPI", "Waiting"), Sortable: true, Key: all.key()}
	for _, g := range document.First(groups, most) {
		table.Add(document.NameValue(g.shown.Program), document.ShareValue(words.ShareOf(g.all, all.all)), document.CountValue(g.shown.Ranks), document.CountValue(g.runs), document.Value{Text: g.lengths.Described(words.Time), Order: g.lengths.Most},
			document.ShareValue(words.ShareOf(g.inMPI, g.all)), g.waitValue()).Bar = g.bar(words.ShareOf(g.all, groups[0].all))
	}
	if len(groups) > most {
		rest := timesOf(groups[most:])
		table.Add(document.NameValue(words.Counted(len(groups)-most, "other")), document.ShareValue(words.ShareOf(rest.all, all.all)), document.Dash(), document.CountValue(rest.runs), document.Dash(),
			document.ShareValue(words.ShareOf(rest.inMPI, rest.all)), rest.waitValue())
	}
	return table.Trimmed()
}

func briefGroupTable(groups []group) document.Table {
	table := groupTable(groups, briefGroups)
	table.Drop(slices.IndexFunc(table.Columns, func(column document.Column) bool { return column.Name == lengthHeading }))
	return table
}

func overview(groups []group, runs int) document.Section {
	section := document.Section{
		Heading: words.Counted(runs, "MPI run"), Blocks: []document.Block{groupTable(groups, listedGroups)},
		About: "Runs of one program on one number of ranks share a row. Time is summed over ranks.",
	}
	if len(groups) > document.DetailedGroups {
		section.Blocks = append(section.Blocks, document.Note(fmt.Sprintf("The %d largest follow in detail. The JSON report has every run.", document.DetailedGroups)))
	}
	return section
}

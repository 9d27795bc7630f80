package document

import (
	"cmp"
	"fmt"
	"slices"

	"commprof/analysis/summary"
	"commprof/internal/words"
)

// How many kinds of run the short forms list, and the overview.
const briefGroups, listedGroups = 4, 40

const lengthHeading = "Each took"

// group is the runs of one program on one number of ranks.
type group struct {
	times
	shown   *summary.World // stands for them all
	blamed  bool           // a finding names the shown run; otherwise it is the longest
	lengths extent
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
		g.lengths.include(world.Seconds)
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
	return fmt.Sprintf("%s on %s", plain(world.Program, nameLength), words.Counted(world.Ranks, "rank"))
}

func (g group) name() string { return worldName(g.shown) }

// sample says which run the details are of.
func (g group) sample() string {
	switch {
	case g.runs == 1:
		return "the one run of " + g.name()
	case g.blamed && g.shown.Seconds < g.lengths.most:
		return fmt.Sprintf("the worst of %s of %s", words.Counted(g.runs, "run"), g.name())
	default:
		return fmt.Sprintf("the longest of %s of %s", words.Counted(g.runs, "run"), g.name())
	}
}

func groupTable(groups []group, most int) Table {
	all := timesOf(groups)
	table := Table{Columns: Headings(1, "Program", "Of all time", "Ranks", "Runs", lengthHeading, "In MPI", "Waiting"), Sortable: true, Key: all.key()}
	for _, g := range first(groups, most) {
		table.add(nameValue(g.shown.Program), shareValue(words.ShareOf(g.all, all.all)), countValue(g.shown.Ranks), countValue(g.runs), Value{g.lengths.described(words.Time), g.lengths.most},
			shareValue(words.ShareOf(g.inMPI, g.all)), g.waitValue()).Bar = g.bar(words.ShareOf(g.all, groups[0].all))
	}
	if len(groups) > most {
		rest := timesOf(groups[most:])
		table.add(nameValue(words.Counted(len(groups)-most, "other")), shareValue(words.ShareOf(rest.all, all.all)), Dash(), countValue(rest.runs), Dash(),
			shareValue(words.ShareOf(rest.inMPI, rest.all)), rest.waitValue())
	}
	return table.Trimmed()
}

func briefGroupTable(groups []group) Table {
	table := groupTable(groups, briefGroups)
	table.drop(slices.IndexFunc(table.Columns, func(column Column) bool { return column.Name == lengthHeading }))
	return table
}

func overview(groups []group, runs int) Section {
	section := Section{
		Heading: words.Counted(runs, "MPI run"), Blocks: []Block{groupTable(groups, listedGroups)},
		About: "Runs of one program on one number of ranks share a row. Time is summed over ranks.",
	}
	if len(groups) > detailedGroups {
		section.Blocks = append(section.Blocks, Note(fmt.Sprintf("The %d largest follow in detail. The JSON report has every run.", detailedGroups)))
	}
	return section
}

package job

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/profile"
	"commprof/report/document"
)

func settingLine(world *summary.World) string {
	settings := world.Settings
	changes := document.OnlyIf(len(settings.Environment) > 0, words.Counted(len(settings.Environment), "setting")+" changed")
	if len(settings.Forced) > 0 {
		changes = words.Counted(len(settings.Forced), "algorithm") + " forced"
	}
	return document.Joined("; ", document.Joined(" over ", short(world.Library), short(settings.Transport)), changes)
}

func eagerLimits(settings summary.Settings) map[string]string {
	limits := maps.Clone(settings.EagerLimits)
	for name, limit := range limits {
		if limit == summary.Unset && name == "UCX_RNDV_THRESH" {
			limits[name] = "not set, so UCX chooses"
		} else if limit == summary.Unset {
			limits[name] = "not set, so the library chooses"
		}
	}
	return limits
}

func settingSection(world *summary.World) document.Section {
	settings := world.Settings
	facts := document.Facts{
		{Label: "Library", Value: short(world.Library)}, {Label: "Transport", Value: document.Name(settings.Transport)},
		{Label: "Modules", Value: document.Sentence(strings.Join(settings.Modules, ", "))},
	}.Stated()
	section := document.Section{Heading: "MPI library and settings", About: document.Joined(" ",
		"As the lowest rank saw them. The transport is the way that messages travel.",
		document.OnlyIf(len(settings.EagerLimits) > 0,
			"A message under an eager limit, in bytes, is sent at once; a larger one waits for its receiver."),
		document.OnlyIf(len(settings.Forced) > 0, "A forced algorithm overrides the library's own choice for a collective."))}
	if len(facts) > 0 {
		section.Blocks = []document.Block{facts}
	}
	table := document.Table{Columns: append(document.Headings(2, "Setting", "Kind"), document.Column{Name: "Value", Sentence: true})}
	all := 0
	for _, kind := range []struct {
		name   string
		values map[string]string
	}{
		{"forced", settings.Forced}, {"environment", settings.Environment},
		{"eager limit", eagerLimits(settings)}, {"MPI_T", settings.Control},
	} {
		for _, name := range document.First(slices.Sorted(maps.Keys(kind.values)), document.MostRows) {
			table.Add(document.NameValue(name), document.Value{Text: kind.name}, document.NameValue(cmp.Or(kind.values[name], "(empty)")))
		}
		all += len(kind.values)
	}
	if all > 0 {
		section.Blocks = slices.Concat(section.Blocks, []document.Block{table}, document.LeftOut(len(table.Rows), all))
	}
	return section
}

// variableNames puts those that moved first.
func variableNames(world *summary.World) []string {
	names := slices.Sorted(maps.Keys(world.MPIT))
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(min(1, world.MPIT[b].Max), min(1, world.MPIT[a].Max)) })
	return names
}

func variableLine(world *summary.World) string {
	names := variableNames(world)
	if len(names) == 0 {
		return ""
	}
	// The queue of messages that came before their receive tells most.
	name := names[0]
	if at := slices.IndexFunc(names, func(name string) bool { return profile.Variable{Name: name}.IsUnexpectedQueue() }); at >= 0 {
		return fmt.Sprintf("the queue of unexpected messages reached %s", atLeast(world)+words.Quantity(world.MPIT[names[at]].Max))
	}
	return fmt.Sprintf("%s; %s reached %s", words.Counted(len(names), "variable"), short(name),
		atLeast(world)+words.Quantity(world.MPIT[name].Max))
}

func variableSection(world *summary.World) document.Section {
	names := variableNames(world)
	classes := map[string]string{profile.ClassCounter: "count", profile.ClassHighWatermark: "highest", profile.ClassLowWatermark: "lowest"}
	table := document.Table{Columns: document.Headings(2, "Variable", "Kind", "Least", "Mean", "Most", "On rank"), Sortable: true}
	for _, name := range document.First(names, document.MostRows) {
		variable := world.MPIT[name]
		class := document.NameValue(cmp.Or(classes[variable.Class], variable.Class))
		table.Add(append([]document.Value{document.NameValue(name), class}, rangeValues(variable.Range, words.Quantity)...)...)
	}
	return tabled("Inside the MPI library (MPI_T)",
		"Figures that the library keeps itself, for one rank. A count or a timer is its growth "+
			"over the run, and a level its highest sampled reading. An unexpected message is one that came before its receive."+
			lowerBounds(world),
		table, len(names))
}

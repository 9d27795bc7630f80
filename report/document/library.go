package document

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/profile"
)

func settingLine(world *summary.World) string {
	settings := world.Settings
	changes := onlyIf(len(settings.Environment) > 0, words.Counted(len(settings.Environment), "setting")+" changed")
	if len(settings.Forced) > 0 {
		changes = words.Counted(len(settings.Forced), "algorithm") + " forced"
	}
	return joined("; ", joined(" over ", plain(world.Library, nameLength), plain(settings.Transport, nameLength)), changes)
}

func settingSection(world *summary.World) Section {
	settings := world.Settings
	facts := slices.DeleteFunc(Facts{
		{"Library", plain(world.Library, nameLength)}, {"Transport", plain(settings.Transport, commandLength)},
		{"Modules", plain(strings.Join(settings.Modules, ", "), sentenceLength)},
	}, func(fact Fact) bool { return fact.Value == "" })
	section := Section{Heading: "MPI library and settings", About: joined(" ",
		"As the lowest rank saw them. The transport is the way that messages travel.",
		onlyIf(len(settings.EagerLimits) > 0, "A message under an eager limit, in bytes, is sent at once; a larger one waits for its receiver."),
		onlyIf(len(settings.Forced) > 0, "A forced algorithm overrides the library's own choice for a collective."))}
	if len(facts) > 0 {
		section.Blocks = []Block{facts}
	}
	table := Table{Columns: append(Headings(2, "Setting", "Kind"), Column{Name: "Value", Sentence: true})}
	all := 0
	for _, kind := range []struct {
		name   string
		values map[string]string
	}{{"forced", settings.Forced}, {"environment", settings.Environment}, {"eager limit", settings.EagerLimits}, {"MPI_T", settings.Control}} {
		for _, name := range first(slices.Sorted(maps.Keys(kind.values)), mostRows) {
			table.add(nameValue(name), Value{Text: kind.name}, nameValue(cmp.Or(kind.values[name], "(empty)")))
		}
		all += len(kind.values)
	}
	if all > 0 {
		section.Blocks = slices.Concat(section.Blocks, []Block{table}, leftOut(len(table.Rows), all))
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
	name := names[max(0, slices.IndexFunc(names, func(name string) bool { return strings.Contains(name, "unexpected") }))]
	if strings.Contains(name, "unexpected") && strings.HasSuffix(name, "length") {
		return fmt.Sprintf("the queue of unexpected messages reached %s", Quantity(world.MPIT[name].Max))
	}
	return fmt.Sprintf("%s; %s reached %s", words.Counted(len(names), "variable"), plain(name, nameLength), Quantity(world.MPIT[name].Max))
}

func variableSection(world *summary.World) Section {
	names := variableNames(world)
	if len(names) == 0 {
		return Section{}
	}
	table := Table{Columns: Headings(2, "Variable", "Kind", "Least", "Mean", "Most", "On rank"), Sortable: true}
	for _, name := range first(names, mostRows) {
		variable := world.MPIT[name]
		table.add(append([]Value{nameValue(name), nameValue(classWords(variable.Class))}, rangeValues(variable.Range, Quantity)...)...)
	}
	return Section{
		Heading: "Inside the MPI library (MPI_T)", Blocks: append([]Block{table.Trimmed()}, leftOut(mostRows, len(names))...),
		About: "Figures that the library keeps itself, for one rank. A count or a timer is its growth over the run, and a level its highest sampled reading. " +
			"An unexpected message is one that came before its receive.",
	}
}

func classWords(class string) string {
	switch class {
	case profile.ClassCounter:
		return "count"
	case profile.ClassHighWatermark:
		return "highest"
	case profile.ClassLowWatermark:
		return "lowest"
	default:
		return class
	}
}

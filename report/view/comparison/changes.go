package comparison

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"commprof/analysis/compare"
	"commprof/internal/words"
	"commprof/report/document"
)

// Change is something other than time that differs.
type Change struct {
	Kind compare.Subject `json:"kind"`
	What string          `json:"what"`
	compare.Pair[string]
}

func changeOf(change compare.Change) Change {
	what := map[compare.Subject]string{
		compare.OfBuild:      "build of " + cmp.Or(change.Name, "the program"),
		compare.OfLibrary:    "MPI library",
		compare.OfTransport:  "transport",
		compare.OfSetting:    change.Name,
		compare.OfTrace:      "commprof's trace",
		compare.OfNodeCount:  "number of nodes",
		compare.OfNeighbours: "ranks on rank 0's node",
		compare.OfCPUs:       "CPUs allowed to a rank",
		compare.OfThreads:    "threads of a rank",
		compare.OfContention: "time waiting for a CPU",
	}[change.Subject]
	values := compare.Both(change.Pair, func(value any) string { return valueOf(change.Subject, value) })
	return Change{change.Subject.Kind(), cmp.Or(what, string(change.Subject)), values}
}

func valueOf(subject compare.Subject, value any) string {
	const mostNodes = 4
	switch value := value.(type) {
	case bool:
		return map[bool]string{true: "on", false: "off"}[value]
	case []int:
		return rankList(value)
	case compare.Names:
		list := slices.Clip(value.Own)
		if subject == compare.OfNodes && len(list) > mostNodes {
			list = append(slices.Clone(list[:mostNodes]), fmt.Sprint(len(list)-mostNodes, " more"))
		}
		list = append(list, document.OnlyIf(value.Common > 0, fmt.Sprint(value.Common, " in common")))
		return cmp.Or(document.Joined(", ", list...), "none")
	case float64:
		if subject == compare.OfContention {
			return words.Percent(value)
		}
	}
	return cmp.Or(fmt.Sprint(value), document.OnlyIf(subject == compare.OfSetting, "not set"), "none")
}

func asSuspect(change compare.Change) string {
	const longest = 48
	switch c := changeOf(change); {
	case c.Kind == compare.OfBuild:
		return "a new " + c.What
	case len(c.A)+len(c.B) > longest:
		return "the changed " + c.What
	default:
		return fmt.Sprintf("%s (A: %s, B: %s)", c.What, c.A, c.B)
	}
}

// rankList gives "0-3, 8", cut short after a few spans.
func rankList(ranks []int) string {
	const most = 4
	var spans []string
	for i := 0; i < len(ranks); i++ {
		if len(spans) == most {
			return fmt.Sprintf("%s and %d more", strings.Join(spans, ", "), len(ranks)-i)
		}
		span, first := strconv.Itoa(ranks[i]), i
		for i+1 < len(ranks) && ranks[i+1] == ranks[i]+1 {
			i++
		}
		if i > first {
			span += "-" + strconv.Itoa(ranks[i])
		}
		spans = append(spans, span)
	}
	return strings.Join(spans, ", ")
}

func setUpSection(changes []Change, withheld bool) document.Section {
	const same = "No change was seen in the arguments, the build, the MPI library, its settings or the nodes. Input files are not seen."
	section := document.Section{Heading: "What was different", Blocks: []document.Block{document.Paragraph(same)}}
	var notes document.Notes
	for _, change := range document.First(changes, document.MostRows) {
		what := document.Name(change.What)
		if change.Kind != compare.OfSetting {
			what = document.Capitalised(what)
		}
		notes = append(notes, document.Fact{Label: what, Value: "A: " + document.Name(change.A) + "; B: " + document.Name(change.B)})
		section.Blocks = append([]document.Block{notes}, document.LeftOut(len(notes), len(changes))...)
	}
	if withheld {
		section.Blocks = append(section.Blocks, document.Paragraph("Withheld arguments and settings could not be compared, "+
			"as the two runs' hashes have different keys."))
	}
	return section
}

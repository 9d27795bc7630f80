package overview

import (
	"fmt"
	"slices"
	"strings"

	"commprof/analysis/centre"
	"commprof/internal/words"
	"commprof/report/document"
)

func (b builder) nodeLine() string {
	if b.Health == nil || b.Health.NodesSeen == 0 {
		return ""
	}
	return fmt.Sprintf("%s seen, %s of them repeatedly slow%s", words.Grouped(uint64(b.Health.NodesSeen)),
		words.Grouped(uint64(len(b.Health.Nodes))), document.OnlyIf(b.Health.FabricSeen, " or with fabric errors"))
}

func (b builder) nodeSection() document.Section {
	if b.Health == nil || len(b.Health.Nodes) == 0 {
		return document.Section{}
	}
	section := document.Section{
		Heading: "Nodes in trouble",
		About: "Those that were slow in at least two jobs, or had errors on their fabric ports. " +
			"Trouble in the jobs of several users points to the node rather than to a program.",
	}
	if b.pictures {
		section.Blocks = append(section.Blocks, b.healthMap())
	}
	columns := document.Headings(1, "Node", "Jobs", "Troubled", "Their users", "Slow in", "Errors", "Last trouble")
	section.Blocks = append(section.Blocks, tableOf(b.top, columns, b.Health.Nodes, func(node centre.NodeHealth) document.Row {
		errors := quantity(new(float64(node.FabricErrors)))
		if !b.Health.FabricSeen {
			errors = document.Dash()
		}
		return document.Row{Values: []document.Value{
			document.NameValue(node.Name), document.CountValue(node.Jobs), document.CountValue(node.TroubledJobs),
			document.CountValue(node.Users), document.CountValue(node.SlowJobs),
			errors, {Text: date(node.LastTrouble), Order: float64(node.LastTrouble.Unix())},
		}}
	})...)
	if once := b.Health.SlowOnce; once > 0 {
		section.Blocks = append(section.Blocks,
			document.Note(fmt.Sprintf("Not listed: %s slow in only one job.", words.Counted(once, "node"))))
	}
	return section
}

// healthMap sorts the worst nodes by name, so that a bad rack or switch shows as a block.
func (b builder) healthMap() document.Calendar {
	axis, nodes := b.dayAxis(), slices.Clone(b.Health.Nodes)
	heatmap := document.Heatmap{
		Name: "Each node's jobs, by the " + axis.Title + " on which they ended", X: axis.Axis, Blank: "no profiled job",
	}
	if most := 2 * b.top; most > 0 && len(nodes) > most {
		heatmap.Name += fmt.Sprintf(": the %d worst of %s", most, words.Counted(len(nodes), "node"))
		nodes = nodes[:most]
	}
	slices.SortFunc(nodes, func(a, b centre.NodeHealth) int { return strings.Compare(a.Name, b.Name) })
	used := map[int]bool{}
	for row, node := range nodes {
		heatmap.Y.Names, heatmap.Y.Labels = append(heatmap.Y.Names, document.Name(node.Name)), append(heatmap.Y.Labels, rowLabel(node.Name))
		columns := make([]centre.NodeCounts, len(axis.Names))
		for _, day := range node.Days {
			columns[axis.column(day.Day)].Add(day.NodeCounts)
		}
		for column, counts := range columns {
			if counts.Jobs > 0 {
				heatmap.Cells = append(heatmap.Cells,
					document.Cell{Row: row, Column: column, Level: stateOf(counts), Detail: describe(counts)})
				used[stateOf(counts)] = true
			}
		}
	}
	for state, label := range [...]string{
		"no job", document.StateFine: "no trouble", document.StateSometimesSlow: "slow in some", document.StateMostlySlow: "slow in most",
		document.StateSometimesErrors: "errors in some", document.StateMostlyErrors: "errors in most",
		document.StateSlowAndErrors: "slow, and errors",
	} {
		if state == 0 || used[state] {
			heatmap.Legend = append(heatmap.Legend, document.Shade{Level: state, Label: label})
		}
	}
	return document.Calendar{Heatmap: heatmap}
}

// rowLabel keeps the end of a long name, where its number is.
func rowLabel(node string) string {
	const longest = 15
	host, _, _ := strings.Cut(document.Name(node), ".")
	if runes := []rune(host); len(runes) > longest {
		return "…" + string(runes[len(runes)-longest+1:])
	}
	return host
}

func stateOf(c centre.NodeCounts) int {
	switch {
	case c.SlowJobs > 0 && c.ErrorJobs > 0:
		return document.StateSlowAndErrors
	case 2*c.SlowJobs > c.Jobs:
		return document.StateMostlySlow
	case c.SlowJobs > 0:
		return document.StateSometimesSlow
	case 2*c.ErrorJobs > c.Jobs:
		return document.StateMostlyErrors
	case c.ErrorJobs > 0:
		return document.StateSometimesErrors
	default:
		return document.StateFine
	}
}

func describe(c centre.NodeCounts) string {
	return document.Joined(", ", words.Counted(c.Jobs, "job"),
		document.OnlyIf(c.SlowJobs > 0, "slow in "+words.Grouped(c.SlowJobs)),
		document.OnlyIf(c.ErrorJobs > 0, words.Counted(c.FabricErrors, "fabric error")+" in "+words.Grouped(c.ErrorJobs)),
		document.OnlyIf(c.TroubledJobs == 0, "no trouble"))
}

package job

import (
	"slices"

	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/profile"
	"commprof/report/document"
)

// A table of sites has at least and at most so many rows. Between those, it ends where the time gets slight.
const (
	briefRows, leastRows = 3, 12
	slightShare          = 0.001
)

// runCalls returns the calls between start-up and shut-down.
func runCalls(world *summary.World) []summary.Call {
	return slices.DeleteFunc(slices.Clone(world.Calls), func(call summary.Call) bool { return call.Family == profile.FamilyLifecycle })
}

func callSeconds(world *summary.World) (seconds float64) {
	for _, call := range runCalls(world) {
		seconds += call.Seconds
	}
	return seconds
}

func callsByName(world *summary.World) map[string]summary.Call {
	calls := map[string]summary.Call{}
	for _, call := range runCalls(world) {
		calls[call.Name] = call
	}
	return calls
}

func runSites(world *summary.World) []summary.Site {
	calls := callsByName(world)
	return slices.DeleteFunc(slices.Clone(world.Sites), func(site summary.Site) bool { _, found := calls[site.Call]; return !found })
}

func perRank(world *summary.World, total float64) float64 {
	return total / float64(max(1, world.MeasuredRanks))
}

// cost is the time of a call or a site.
type cost struct {
	seconds float64
	waiting *float64
	sampled bool
}

// cells returns the share of the MPI time, and the waiting and the transfer of the mean rank.
func (c cost) cells(world *summary.World, all float64) (share, waiting, transfer document.Value) {
	share = document.ShareValue(words.ShareOf(c.seconds, all)).EstimatedIf(c.sampled)
	if c.waiting == nil {
		return share, document.Dash(), document.TimeValue(perRank(world, c.seconds)).EstimatedIf(c.sampled)
	}
	return share, document.TimeValue(perRank(world, *c.waiting)).Estimated(), document.TimeValue(perRank(world, c.seconds-*c.waiting)).Estimated()
}

func (c cost) bar(longest float64) []document.Slice {
	if c.waiting == nil {
		return []document.Slice{{Share: words.ShareOf(c.seconds, longest), Role: document.InMPI}}
	}
	return []document.Slice{{Share: words.ShareOf(*c.waiting, longest), Role: document.Waiting}, {Share: words.ShareOf(c.seconds-*c.waiting, longest), Role: document.InMPI}}
}

func costTable(world *summary.World, names ...string) document.Table {
	table := document.Table{Columns: document.Headings(len(names), append(names, "Share", "Waiting", "Time", "Calls", "Sent")...), Sortable: true}
	if hasWaits(&world.Figures) {
		table.Columns[len(names)+2].Name, table.Key = "Transfer", []document.Key{{Role: document.Waiting, Label: "waiting"}, {Role: document.InMPI, Label: "transfer"}}
	}
	return table
}

func callLine(world *summary.World) string {
	var parts []string
	for _, call := range document.First(runCalls(world), briefRows) {
		parts = append(parts, document.Plain(call.Name, document.NameLength)+" "+document.ShareValue(words.ShareOf(call.Seconds, callSeconds(world))).EstimatedIf(call.Untimed > 0).Text)
	}
	return document.Joined(", ", parts...)
}

func callSection(world *summary.World) document.Section {
	calls, all := runCalls(world), callSeconds(world)
	if len(calls) == 0 {
		return document.Section{}
	}
	table := costTable(world, "Call")
	sampled, rough := false, false
	for _, call := range document.First(calls, document.MostRows) {
		c := cost{call.Seconds, call.WaitSeconds, call.Untimed > 0}
		share, waiting, transfer := c.cells(world, all)
		table.Add(document.NameValue(call.Name), share, waiting, transfer, document.CountValue(call.Count), document.SentValue(call.BytesSent)).Bar = c.bar(calls[0].Seconds)
		sampled, rough = sampled || c.sampled, rough || call.WaitIsRough
	}
	section := document.Section{
		Heading: "MPI calls", Blocks: append([]document.Block{table.Trimmed()}, document.LeftOut(len(table.Rows), len(calls))...),
		About: document.Joined(" ", "Share is of all time in MPI. Times are the mean rank's; calls and bytes are totals.", document.OnlyIf(hasWaits(&world.Figures),
			"Waiting is the time beyond that of the fastest like call, and transfer is the rest. A dash means that it does not apply.")),
	}
	if note := document.Joined(" ", document.OnlyIf(sampled, "Every poll is counted, but only a sample is timed."),
		document.OnlyIf(rough, "Where a call's sizes are unknown, as in MPI_Wait, some transfer may count as waiting.")); note != "" {
		section.Blocks = append(section.Blocks, document.Note(note))
	}
	return section
}

func siteSection(world *summary.World) document.Section {
	sites, calls, all := runSites(world), callsByName(world), callSeconds(world)
	if len(sites) == 0 {
		return document.Section{}
	}
	table := costTable(world, "Called from", "Call")
	hasLines := false
	for i, site := range document.First(sites, document.MostRows) {
		if i >= leastRows && words.ShareOf(site.Seconds, all) < slightShare {
			break
		}
		c := cost{site.Seconds, site.WaitSeconds, calls[site.Call].Untimed > 0}
		share, waiting, transfer := c.cells(world, all)
		table.Add(document.Value{Text: document.Where(site.Place)}, document.NameValue(site.Call), share, waiting, transfer,
			document.CountValue(site.Count), document.SentValue(site.BytesSent)).Bar = c.bar(sites[0].Seconds)
		hasLines = hasLines || site.File != ""
	}
	return document.Section{
		Heading: "Call sites", Blocks: append([]document.Block{table.Trimmed()}, document.LeftOut(len(table.Rows), len(sites))...),
		About: document.Joined(" ", "The places in the code that call MPI, with the same figures as for the calls.",
			document.OnlyIf(!hasLines, "Files and lines appear for code that was compiled with -g.")),
	}
}

// topTables gives the few heaviest sites, unless the findings fill the screen, and the callers where those say more.
func topTables(world *summary.World, heading string, findings int) (tables []document.Table) {
	sites, calls, all := runSites(world), callsByName(world), callSeconds(world)
	table := document.Table{Columns: document.Headings(2, heading, "Call", "Of MPI time")}
	for _, site := range document.First(sites, briefRows) {
		c := cost{site.Seconds, site.WaitSeconds, calls[site.Call].Untimed > 0}
		share, _, _ := c.cells(world, all)
		table.Add(document.Value{Text: document.Where(site.Place)}, document.NameValue(site.Call), share).Bar = c.bar(all)
	}
	if len(sites) > 0 && findings < leadingFindings {
		tables = append(tables, table)
	}
	if callers, telling := callerTable(world, "Who asked", briefRows); telling {
		tables = append(tables, callers)
	}
	return tables
}

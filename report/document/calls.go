package document

import (
	"fmt"
	"path/filepath"
	"slices"

	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/profile"
)

// A table of sites has at least and at most so many rows. Between those, it ends where the time gets slight.
const (
	briefRows, leastRows, mostRows = 3, 12, 40
	slightShare                    = 0.001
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

// where puts the line first, as that is what a reader goes to, and long names are cut from the end.
func where(place summary.Place) string {
	if place == (summary.Place{Function: "other"}) {
		return "other places"
	}
	if place.File == "" {
		return plain(place.Function, commandLength)
	}
	return plain(fileAndLine(place)+" in "+place.Function, commandLength)
}

func fileAndLine(place summary.Place) string {
	return fmt.Sprintf("%s:%d", filepath.Base(place.File), place.Line)
}

// cost is the time of a call or a site.
type cost struct {
	seconds float64
	waiting *float64
	sampled bool
}

// cells returns the share of the MPI time, and the waiting and the transfer of the mean rank.
func (c cost) cells(world *summary.World, all float64) (share, waiting, transfer Value) {
	share = shareValue(words.ShareOf(c.seconds, all)).estimatedIf(c.sampled)
	if c.waiting == nil {
		return share, Dash(), timeValue(perRank(world, c.seconds)).estimatedIf(c.sampled)
	}
	return share, timeValue(perRank(world, *c.waiting)).estimated(), timeValue(perRank(world, c.seconds-*c.waiting)).estimated()
}

func (c cost) bar(longest float64) []Slice {
	if c.waiting == nil {
		return []Slice{{words.ShareOf(c.seconds, longest), InMPI}}
	}
	return []Slice{{words.ShareOf(*c.waiting, longest), Waiting}, {words.ShareOf(c.seconds-*c.waiting, longest), InMPI}}
}

func costTable(world *summary.World, names ...string) Table {
	table := Table{Columns: Headings(len(names), append(names, "Share", "Waiting", "Time", "Calls", "Sent")...), Sortable: true}
	if hasWaits(&world.Figures) {
		table.Columns[len(names)+2].Name, table.Key = "Transfer", []Key{{Waiting, "waiting"}, {InMPI, "transfer"}}
	}
	return table
}

func callLine(world *summary.World) string {
	var parts []string
	for _, call := range first(runCalls(world), briefRows) {
		parts = append(parts, plain(call.Name, nameLength)+" "+shareValue(words.ShareOf(call.Seconds, callSeconds(world))).estimatedIf(call.Untimed > 0).Text)
	}
	return joined(", ", parts...)
}

func callSection(world *summary.World) Section {
	calls, all := runCalls(world), callSeconds(world)
	if len(calls) == 0 {
		return Section{}
	}
	table := costTable(world, "Call")
	sampled, rough := false, false
	for _, call := range first(calls, mostRows) {
		c := cost{call.Seconds, call.WaitSeconds, call.Untimed > 0}
		share, waiting, transfer := c.cells(world, all)
		table.add(nameValue(call.Name), share, waiting, transfer, countValue(call.Count), sentValue(call.BytesSent)).Bar = c.bar(calls[0].Seconds)
		sampled, rough = sampled || c.sampled, rough || call.WaitIsRough
	}
	section := Section{
		Heading: "MPI calls", Blocks: append([]Block{table.Trimmed()}, leftOut(len(table.Rows), len(calls))...),
		About: joined(" ", "Share is of all time in MPI. Times are the mean rank's; calls and bytes are totals.", onlyIf(hasWaits(&world.Figures),
			"Waiting is the time beyond that of the fastest like call, and transfer is the rest. A dash means that it does not apply.")),
	}
	if note := joined(" ", onlyIf(sampled, "Every poll is counted, but only a sample is timed."),
		onlyIf(rough, "Where a call's sizes are unknown, as in MPI_Wait, some transfer may count as waiting.")); note != "" {
		section.Blocks = append(section.Blocks, Note(note))
	}
	return section
}

func siteSection(world *summary.World) Section {
	sites, calls, all := runSites(world), callsByName(world), callSeconds(world)
	if len(sites) == 0 {
		return Section{}
	}
	table := costTable(world, "Called from", "Call")
	hasLines := false
	for i, site := range first(sites, mostRows) {
		if i >= leastRows && words.ShareOf(site.Seconds, all) < slightShare {
			break
		}
		c := cost{site.Seconds, site.WaitSeconds, calls[site.Call].Untimed > 0}
		share, waiting, transfer := c.cells(world, all)
		table.add(Value{Text: where(site.Place)}, nameValue(site.Call), share, waiting, transfer,
			countValue(site.Count), sentValue(site.BytesSent)).Bar = c.bar(sites[0].Seconds)
		hasLines = hasLines || site.File != ""
	}
	return Section{
		Heading: "Call sites", Blocks: append([]Block{table.Trimmed()}, leftOut(len(table.Rows), len(sites))...),
		About: joined(" ", "The places in the code that call MPI, with the same figures as for the calls.",
			onlyIf(!hasLines, "Files and lines appear for code that was compiled with -g.")),
	}
}

// topTables gives the few heaviest sites, unless the findings fill the screen, and the callers where those say more.
func topTables(world *summary.World, heading string, findings int) (tables []Table) {
	sites, calls, all := runSites(world), callsByName(world), callSeconds(world)
	table := Table{Columns: Headings(2, heading, "Call", "Of MPI time")}
	for _, site := range first(sites, briefRows) {
		c := cost{site.Seconds, site.WaitSeconds, calls[site.Call].Untimed > 0}
		share, _, _ := c.cells(world, all)
		table.add(Value{Text: where(site.Place)}, nameValue(site.Call), share).Bar = c.bar(all)
	}
	if len(sites) > 0 && findings < leadingFindings {
		tables = append(tables, table)
	}
	if callers, telling := callerTable(world, "Who asked", briefRows); telling {
		tables = append(tables, callers)
	}
	return tables
}

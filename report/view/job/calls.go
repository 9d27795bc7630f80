package job

import (
	"slices"

	"commprof/analysis/ledger"
	"commprof/analysis/summary"
	"commprof/internal/stats"
	"commprof/report/document"
)

// rankMean is the mean rank's part of some seconds.
func rankMean(world *summary.World, seconds float64) document.Value {
	return document.TimeValue(seconds / float64(max(1, world.MeasuredRanks)))
}

// cost is the time of a call or a site.
type cost struct {
	summary.Cost
	sampled bool
}

func (c cost) share(run summary.RunCalls) document.Value {
	return shareOf(c.Seconds, run.Seconds).EstimatedIf(c.sampled)
}

// values are for a costTable.
func (c cost) values(world *summary.World, run summary.RunCalls, names ...document.Value) []document.Value {
	estimated, waiting := c.WaitSeconds != nil && world.WaitSource == ledger.Estimated, document.Dash()
	if c.WaitSeconds != nil {
		waiting = rankMean(world, *c.WaitSeconds).EstimatedIf(estimated)
	}
	sent := document.Dash()
	if c.BytesSent > 0 {
		sent = document.SizeValue(c.BytesSent)
	}
	return append(names, c.share(run), waiting, rankMean(world, c.Transfer()).EstimatedIf(estimated || c.sampled),
		document.CountValue(c.Count), sent)
}

func (c cost) bar(longest float64) []document.Slice {
	if c.WaitSeconds == nil {
		return document.Bar(document.InMPI, c.Seconds, longest)
	}
	return []document.Slice{slice(document.Waiting, *c.WaitSeconds, longest), slice(document.InMPI, c.Transfer(), longest)}
}

func costOfSite(run summary.RunCalls, site summary.Site) cost {
	return cost{site.Cost, run.ByName[site.Call].Untimed > 0}
}

func costTable(world *summary.World, names ...string) document.Table {
	table := document.Table{Sortable: true}
	table.Columns = document.Headings(len(names), append(names, "Share", "Waiting", "Time", "Calls", "Sent")...)
	if world.WaitSource != "" {
		table.Columns[len(names)+2].Name = "Transfer"
		table.Key = []document.Key{{Role: document.Waiting, Label: "waiting"}, {Role: document.InMPI, Label: "transfer"}}
	}
	return table
}

func callLine(world *summary.World) string {
	var parts []string
	run := world.RunCalls()
	for _, call := range document.First(run.Calls, briefRows) {
		parts = append(parts, short(call.Name)+" "+cost{call.Cost, call.Untimed > 0}.share(run).Text)
	}
	return document.Joined(", ", parts...)
}

func callSection(world *summary.World) document.Section {
	run, table := world.RunCalls(), costTable(world, "Call")
	sampled, rough := false, false
	for _, call := range document.First(run.Calls, document.MostRows) {
		c := cost{call.Cost, call.Untimed > 0}
		table.Add(c.values(world, run, document.NameValue(call.Name))...).Bar = c.bar(run.Calls[0].Seconds)
		sampled, rough = sampled || c.sampled, rough || call.WaitIsRough
	}
	about := "Share is of all time in MPI. Times are the mean rank's; calls and bytes are totals." + map[ledger.Source]string{
		ledger.Estimated: " Waiting is the time beyond that of the fastest like call, and transfer is the rest. " +
			"A dash means that it does not apply.",
		ledger.Traced: " Waiting is from the trace, and transfer is the rest. A dash means that the trace cannot tell.",
	}[world.WaitSource]
	return tabled("MPI calls", about, table, len(run.Calls),
		document.OnlyIf(sampled, "Every poll is counted, but only a sample is timed."),
		document.OnlyIf(rough, "Where a call's sizes are unknown, as in MPI_Wait, some transfer may count as waiting."))
}

func siteValues(place summary.Place, call string) []document.Value {
	return []document.Value{{Text: Where(place)}, document.NameValue(call)}
}

func siteSection(world *summary.World) document.Section {
	run, table := world.RunCalls(), costTable(world, "Called from", "Call")
	if !slices.ContainsFunc(run.Sites, func(site summary.Site) bool { return !site.IsInMPI4Py() }) {
		return document.Section{} // it would repeat the table of calls
	}
	hasLines := false
	for i, site := range document.First(run.Sites, document.MostRows) {
		if i >= leastRows && stats.ShareOf(site.Seconds, run.Seconds) < slightShare {
			break
		}
		c := costOfSite(run, site)
		table.Add(c.values(world, run, siteValues(site.Place, site.Call)...)...).Bar = c.bar(run.Sites[0].Seconds)
		hasLines = hasLines || site.File != ""
	}
	return tabled("Call sites", "The places in the code that call MPI, with the same figures as for the calls."+
		document.OnlyIf(!hasLines, " Files and lines appear for code that was compiled with -g."), table, len(run.Sites))
}

// topTables gives the few heaviest sites, unless the findings fill the screen, and the callers where those say more.
func topTables(world *summary.World, heading string, findings int) (tables []document.Table) {
	run := world.RunCalls()
	table := document.Table{Columns: document.Headings(2, heading, "Call", "Of MPI time")}
	for _, site := range document.First(run.Sites, briefRows) {
		c := costOfSite(run, site)
		table.Add(append(siteValues(site.Place, site.Call), c.share(run))...).Bar = c.bar(run.Seconds)
	}
	callers := callerTable(world, "Who asked", briefRows)
	if len(run.Sites) > 0 && findings < leadingFindings && (!run.Sites[0].IsInMPI4Py() || len(callers.Rows) == 0) {
		tables = append(tables, table)
	}
	if len(callers.Rows) > 0 {
		tables = append(tables, callers)
	}
	return tables
}

package job

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"commprof/analysis/summary"
	"commprof/profile"
	"commprof/report/document"
)

// heaviestRegions returns the regions with the most time in MPI, in their own order. None is lighter than one inside it.
func heaviestRegions(world *summary.World, most int) []*summary.Region {
	order := make([]int, len(world.Regions))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(world.Regions[b].MPISeconds, world.Regions[a].MPISeconds) })
	order = slices.Sorted(slices.Values(document.First(order, most)))
	return document.Each(order, func(i int) *summary.Region { return &world.Regions[i] })
}

func regionLine(world *summary.World) string {
	parts := document.Each(heaviestRegions(world, 2), func(region *summary.Region) string {
		return short(region.Name) + " has " + percentOf(region.MPISeconds, world.MPISeconds)
	})
	return document.OnlyIf(len(parts) > 0, fmt.Sprintf("%d marked; %s of the MPI time", len(world.Regions), strings.Join(parts, " and ")))
}

func regionSection(world *summary.World) document.Section {
	regions := heaviestRegions(world, document.MostRows)
	table := document.Table{Key: timeKey(world.WaitSource)}
	table.Columns = document.Headings(2, "Region", "Top call", "Of run", "In MPI", "Waiting", "Balance", "Visits")
	for _, region := range regions {
		path, call, shares := strings.Split(region.Name, profile.RegionSeparator), document.Dash(), region.Shares()
		if len(region.Calls) > 0 {
			call = document.NameValue(region.Calls[0].Name)
		}
		row := table.Add(document.NameValue(path[len(path)-1]), call, shareOf(region.RankSeconds, world.RankSeconds),
			document.ShareValue(shares.MPI()), waitValue(shares.MPIWait, region.WaitSource),
			document.ShareValue(region.Efficiency.LoadBalance), document.CountValue(region.Visits))
		row.Depth, row.Bar = min(len(path)-1, document.MaxDepth), timeBar(region.Divided(), world.RankSeconds)
	}
	section := tabled("Regions", "The parts that the program marked, each with those inside it. In MPI and waiting are shares of the "+
		"region's own time. Balance is the mean rank's work there against the busiest rank's.", table, len(world.Regions))
	section.Blocks = append(section.Blocks, regionEvents(regions)...)
	return section
}

func regionEvents(regions []*summary.Region) []document.Block {
	const mostEvents = 4
	seen := map[string]summary.RegionEvent{}
	for _, region := range regions {
		maps.Copy(seen, region.PAPI)
	}
	if len(seen) == 0 {
		return nil
	}
	names := document.First(slices.Sorted(maps.Keys(seen)), mostEvents)
	table := document.Table{Columns: document.Headings(1, "Events by region"), Sortable: true}
	for _, name := range names {
		table.Columns = append(table.Columns, document.Column{Name: document.Plain(strings.TrimPrefix(name, "perf::"), 14), Numeric: true})
	}
	for _, region := range regions {
		row := table.Add(document.NameValue(region.Name))
		for _, name := range names {
			value := document.Dash()
			if event, counted := region.PAPI[name]; counted {
				value = document.Measured(&event.Total, eventFormat(name)).Estimated()
			}
			row.Values = append(row.Values, value)
		}
	}
	return append([]document.Block{table}, document.LeftOut(mostEvents, len(seen))...)
}

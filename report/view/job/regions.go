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

// heaviestRegions returns the regions with the most time in MPI, in their own order. None is lighter than one inside it.
func heaviestRegions(world *summary.World, most int) []*summary.Region {
	order := make([]int, len(world.Regions))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(world.Regions[b].MPISeconds, world.Regions[a].MPISeconds) })
	var regions []*summary.Region
	for _, i := range slices.Sorted(slices.Values(document.First(order, most))) {
		regions = append(regions, &world.Regions[i])
	}
	return regions
}

func regionLine(world *summary.World) string {
	var parts []string
	for _, region := range heaviestRegions(world, 2) {
		parts = append(parts, fmt.Sprintf("%s has %s", document.Plain(region.Name, document.NameLength), words.Percent(words.ShareOf(region.MPISeconds, world.MPISeconds))))
	}
	if len(parts) == 0 {
		return ""
	}
	return fmt.Sprintf("%d marked; %s of the MPI time", len(world.Regions), strings.Join(parts, " and "))
}

func regionSection(world *summary.World) document.Section {
	regions := heaviestRegions(world, document.MostRows)
	if len(regions) == 0 {
		return document.Section{}
	}
	table := document.Table{Columns: document.Headings(2, "Region", "Top call", "Of run", "In MPI", "Waiting", "Balance", "Visits"), Key: worldTimes(world).key()}
	for _, region := range regions {
		t := times{all: region.RankSeconds, inMPI: region.MPISeconds, waiting: region.WaitSeconds, hasWaits: hasWaits(&region.Figures)}
		path, call := strings.Split(region.Name, profile.RegionSeparator), document.Dash()
		if len(region.Calls) > 0 {
			call = document.NameValue(region.Calls[0].Name)
		}
		share := words.ShareOf(region.RankSeconds, world.RankSeconds)
		row := table.Add(document.NameValue(path[len(path)-1]), call, document.ShareValue(share),
			document.ShareValue(words.ShareOf(t.inMPI, t.all)), t.waitValue(), document.ShareValue(region.Efficiency.LoadBalance), document.CountValue(region.Visits))
		row.Depth, row.Bar = min(len(path)-1, document.MaxDepth), t.bar(share)
	}
	section := document.Section{
		Heading: "Regions", Blocks: append([]document.Block{table.Trimmed()}, document.LeftOut(len(regions), len(world.Regions))...),
		About: "The parts that the program marked, each with those inside it. In MPI and waiting are shares of the region's own time. " +
			"Balance is the mean rank's work there against the busiest rank's.",
	}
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
		values := []document.Value{document.NameValue(region.Name)}
		for _, name := range names {
			value := document.Dash()
			if event, counted := region.PAPI[name]; counted {
				value = estimateOf(&event.Total, eventFormat(name))
			}
			values = append(values, value)
		}
		table.Add(values...)
	}
	return append([]document.Block{table}, document.LeftOut(mostEvents, len(seen))...)
}

package job

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/report/document"
)

const listedRanks = 16

func laggardSection(world *summary.World) document.Section {
	if hadEarlyDeath(world) {
		return document.Section{}
	}
	table := document.Table{Columns: document.Headings(2, "Rank", "Node", "Outside MPI", "Beyond the mean", "More work")}
	for _, rank := range document.First(world.WaitedFor, leastRows) {
		more := document.Dash()
		if mean := rank.OutsideSeconds - rank.ExcessSeconds; mean > 0 {
			more = document.Value{Text: "+" + words.Percent(rank.ExcessSeconds/mean), Order: rank.ExcessSeconds}
		}
		table.Add(document.NameValue(fmt.Sprint("rank ", rank.Rank)), document.NameValue(rank.Node),
			document.TimeValue(rank.OutsideSeconds), document.TimeValue(rank.ExcessSeconds),
			more).Bar = document.Bar(document.Outside, rank.OutsideSeconds, world.Seconds)
	}
	return tabled("Ranks that others wait for",
		"These ranks work longest outside MPI, so the rest stand still until they arrive. A full bar is the whole run.",
		table, len(world.WaitedFor))
}

func usageLine(world *summary.World) string {
	usage := world.Usage
	if usage == nil {
		return ""
	}
	queued := world.QueuedShare()
	return document.Joined("; ",
		fmt.Sprintf("%.2f CPUs busy a rank", usage.BusyCPUs),
		document.OnlyIf(queued >= 0.02, words.Percent(queued)+" queued for a CPU"),
		"peak memory "+atLeast(world)+words.FloatSize(usage.PeakMemoryBytes.Max))
}

// atLeast goes before a figure that ends at the last reading of a rank that was killed.
func atLeast(world *summary.World) string { return document.OnlyIf(world.KilledRanks > 0, "at least ") }

// lowerBounds ends the words about a table of such figures.
func lowerBounds(world *summary.World) string {
	return document.OnlyIf(world.KilledRanks > 0, " Ranks were killed, so these are lower bounds.")
}

func usageSection(world *summary.World) document.Section {
	section := document.Section{Heading: "What each rank used", About: "From MPI's start-up on."}
	if world.Usage != nil {
		section.About = "What the kernel says of the ranks, from MPI's start-up on. " +
			"A rank that waits in MPI mostly spins, which counts as CPU time." + lowerBounds(world) +
			document.OnlyIf(world.Usage.Ranks < world.MeasuredRanks, " They cover only "+words.Counted(world.Usage.Ranks, "rank")+".")
		section.Blocks = []document.Block{usageTable(world.Usage)}
	}
	if len(world.PerRank) == 0 {
		return section
	}
	ranks := world.PerRank
	if len(ranks) > listedRanks {
		ranks = slices.Clone(ranks)
		slices.SortStableFunc(ranks, func(a, b summary.Rank) int { return cmp.Compare(b.Outside(), a.Outside()) })
		ranks = slices.Delete(ranks, listedRanks/2, len(ranks)-listedRanks/2)
	}
	section.Blocks = append(section.Blocks, rankTable(world, ranks))
	if len(ranks) < len(world.PerRank) {
		section.Blocks = append(section.Blocks, document.Note(
			fmt.Sprintf("The %d ranks with the most work, and the %[1]d with the least. The JSON report has all.", listedRanks/2)))
	}
	return section
}

func usageTable(usage *summary.Usage) document.Table {
	table := document.Table{Columns: document.Headings(1, "For one rank", "Least", "Mean", "Most", "On rank")}
	count := func(value float64) string { return words.Quantity(math.Round(value*10) / 10) }
	for _, row := range []struct {
		name   string
		spread *summary.Range
		format func(float64) string
	}{
		{"CPU time, of all threads", &usage.CPUSeconds, words.Time},
		{"Ready, but had no CPU", &usage.QueuedSeconds, words.Time},
		{"Asleep, as for I/O", &usage.BlockedSeconds, words.Time},
		{"Peak memory", &usage.PeakMemoryBytes, words.FloatSize},
		{"Read (files, sockets)", usage.ReadBytes, words.FloatSize},
		{"Written (files, sockets)", usage.WrittenBytes, words.FloatSize},
		{"Times pushed off its CPU", usage.Preemptions, count},
		{"Threads, MPI's own too", &usage.Threads, count},
		{"CPUs that it may run on", &usage.AllowedCPUs, count},
	} {
		if row.spread != nil {
			table.Add(append([]document.Value{{Text: row.name}}, rangeValues(*row.spread, row.format)...)...)
		}
	}
	return table
}

// rangeValues gives the least, the mean, the most, and the rank that has the most if one does.
func rangeValues(spread summary.Range, format func(float64) string) []document.Value {
	rank := document.Dash()
	if spread.Max > spread.Min {
		rank = document.Value{Text: fmt.Sprint(spread.MaxRank), Order: float64(spread.MaxRank)}
	}
	return []document.Value{
		document.Measured(&spread.Min, format), document.Measured(&spread.Mean, format), document.Measured(&spread.Max, format), rank,
	}
}

func rankTable(world *summary.World, ranks []summary.Rank) document.Table {
	table := document.Table{
		Columns:  document.Headings(3, "Rank", "Node", "On CPUs", "In MPI", "Waiting", "CPU time", "Memory"),
		Sortable: true, Key: timeKey(world.WaitSource),
	}
	for _, rank := range ranks {
		spent, waiting := rank.Time(), document.Dash()
		if world.WaitSource != "" {
			waiting = document.ShareValue(spent.Shares().MPIWait).Estimated()
		}
		cpus, cpuTime, memory := document.Dash(), document.Dash(), document.Dash()
		if rank.RankUsage != nil {
			cpus = document.NameValue(cmp.Or(rank.Affinity, cpus.Text))
			cpuTime, memory = document.TimeValue(rank.CPUSeconds), document.SizeValue(rank.PeakMemoryBytes)
		}
		table.Add(document.NameValue(fmt.Sprint("rank ", rank.Rank)), document.NameValue(rank.Node), cpus,
			document.ShareValue(spent.Shares().MPI()), waiting, cpuTime, memory).Bar = timeBar(spent.Divided(), world.Seconds)
	}
	return table.Trimmed()
}

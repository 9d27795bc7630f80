package job

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/report/document"
)

func flopRate(rate float64) string { return words.Prefixed(rate, "flop/s") }
func ratio(value float64) string   { return fmt.Sprintf("%.2f", value) }

func isMultiplexed(world *summary.World) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(world.PAPI)), func(event summary.Event) bool { return event.Multiplexed })
}

func eventLine(world *summary.World) string {
	rates, scaled := world.Rates, isMultiplexed(world)
	var parts []string
	if rates.IPCOutside != nil {
		parts = append(parts, "~"+ratio(*rates.IPCOutside)+" instructions a cycle outside MPI")
	} else if rates.IPC != nil {
		parts = append(parts, document.OnlyIf(scaled, "~")+ratio(*rates.IPC)+" instructions a cycle")
	}
	if rates.Flops != nil {
		parts = append(parts, document.OnlyIf(scaled, "~")+flopRate(*rates.Flops))
	}
	if len(parts) == 0 {
		for _, name := range document.First(slices.Sorted(maps.Keys(world.PAPI)), 2) {
			event := world.PAPI[name]
			parts = append(parts, short(name)+" "+atLeast(world)+document.OnlyIf(event.Multiplexed, "~")+eventFormat(name)(event.Total))
		}
	}
	return document.Joined("; ", append(parts, document.OnlyIf(scaled, "multiplexed"))...)
}

// eventFormat shows the kernel's clocks, which count nanoseconds, as times.
func eventFormat(name string) func(float64) string {
	if strings.HasSuffix(name, "TASK-CLOCK") || strings.HasSuffix(name, "CPU-CLOCK") {
		return func(nanoseconds float64) string { return words.Time(nanoseconds / 1e9) }
	}
	return words.Quantity
}

func eventMeaning(name string) string {
	return map[string]string{
		"PAPI_TOT_INS": "instructions", "PAPI_TOT_CYC": "cycles", "PAPI_FP_OPS": "flops",
		"PAPI_DP_OPS": "64-bit flops", "PAPI_SP_OPS": "32-bit flops",
		"PAPI_L1_DCM": "L1 misses", "PAPI_L2_TCM": "L2 misses", "PAPI_L3_TCM": "L3 misses", "perf::TASK-CLOCK": "CPU time",
	}[name]
}

func eventSection(world *summary.World) document.Section {
	table := document.Table{Columns: document.Headings(1, "Event", "Total", "Outside MPI", "Least", "Most", "Counted"), Sortable: true}
	for _, name := range document.First(slices.Sorted(maps.Keys(world.PAPI)), document.MostRows) {
		event, format, share := world.PAPI[name], eventFormat(name), document.Dash()
		if event.Multiplexed {
			share = document.ShareValue(event.CountedShare)
		}
		scaled := func(count float64) document.Value {
			return document.Measured(&count, format).EstimatedIf(event.Multiplexed)
		}
		table.Add(document.NameValue(document.Joined(", ", name, eventMeaning(name))), scaled(event.Total),
			document.Measured(event.Outside, format).Estimated(), scaled(event.Min), scaled(event.Max), share)
	}
	section := tabled("Processor counters (PAPI)", "Totals are over all ranks, and include the spinning of ranks that wait in MPI. "+
		"Least and most are of one rank. The part outside MPI is estimated from a sample of calls."+lowerBounds(world),
		table, len(world.PAPI),
		document.OnlyIf(isMultiplexed(world),
			"Some events were multiplexed: they took turns on a counter, were counted for the share of time shown, and are scaled up."))
	if rates := rateTable(world.Rates, isMultiplexed(world)); len(rates.Rows) > 0 {
		section.Blocks = append(section.Blocks, rates)
	}
	return section
}

func rateTable(rates summary.Rates, scaled bool) document.Table {
	table := document.Table{Columns: document.Headings(1, "Rate", "Whole run", "Outside MPI")}
	add := func(name string, whole, outside *float64, format func(float64) string) {
		if whole != nil || outside != nil {
			table.Add(document.Value{Text: name}, document.Measured(whole, format).EstimatedIf(scaled),
				document.Measured(outside, format).Estimated())
		}
	}
	add("Instructions a cycle", rates.IPC, rates.IPCOutside, ratio)
	add("Floating-point work of all ranks"+document.OnlyIf(rates.DoublePrecisionOnly, ", 64-bit only"),
		rates.Flops, rates.FlopsOutside, flopRate)
	add("Last-level cache misses in 1,000 instructions", nil, rates.MissesOutside, ratio)
	return table.Trimmed()
}

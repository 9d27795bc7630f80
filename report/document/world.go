package document

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"commprof/internal/analysis/summary"
	"commprof/internal/profile"
)

const topCalls, topSites = 8, 5

func worldFacts(world summary.World) []Fact {
	ranks := fmt.Sprintf("%s on %s", grouped(uint64(world.Ranks)), counted(world.Nodes, "node"))
	if world.MeasuredRanks < world.Ranks {
		ranks = fmt.Sprintf("%s, of which %s measured on %s",
			grouped(uint64(world.Ranks)), grouped(uint64(world.MeasuredRanks)), counted(world.Nodes, "node"))
	}
	return []Fact{{"Command", plain(world.Command, commandLength)}, {"Ranks", ranks}, {"Library", plain(world.Library, nameLength)}}
}

func worldSections(world summary.World) []Section {
	sections := []Section{timeSplit(world), callTable(world), siteTable(world), callerTable(world), matrix(world)}
	return slices.DeleteFunc(sections, func(section Section) bool { return len(section.Blocks) == 0 })
}

// runCalls returns the calls between start-up and shut-down, and their total time.
func runCalls(world summary.World) (calls []summary.Call, seconds float64) {
	for _, call := range world.Calls {
		if call.Family != profile.FamilyLifecycle {
			calls, seconds = append(calls, call), seconds+call.Seconds
		}
	}
	return calls, seconds
}

func kindOf(family string) string {
	switch family {
	case "send", "receive", "request":
		return "send and receive"
	case "wait", "poll":
		return "wait and test"
	case profile.FamilyCollective:
		return "collectives"
	case "one-sided":
		return "one-sided"
	case "io":
		return "file I/O"
	default:
		return "set-up"
	}
}

func timeSplit(world summary.World) Section {
	inMPI := shareOf(world.MPISeconds, world.RankSeconds)
	calls, seconds := runCalls(world)
	var parts Bars
	for _, call := range calls {
		at := slices.IndexFunc(parts, func(bar Bar) bool { return bar.Label == kindOf(call.Family) })
		if at < 0 {
			at, parts = len(parts), append(parts, Bar{Label: kindOf(call.Family), InMPI: true, Part: true})
		}
		parts[at].Share += inMPI * shareOf(call.Seconds, seconds)
	}
	parts = slices.DeleteFunc(parts, func(bar Bar) bool { return bar.Share < 0.001 })
	slices.SortStableFunc(parts, func(a, b Bar) int { return cmp.Compare(b.Share, a.Share) })
	bars := append(Bars{{Label: "Outside MPI", Share: 1 - inMPI}, {Label: "In MPI", Share: inMPI, InMPI: true}}, parts...)
	for i := range bars {
		bars[i].Value = percent(bars[i].Share)
	}

	note := fmt.Sprintf("Shares of %s, over all ranks. Not included: %s to start MPI", timeSpan(world.Seconds), timeSpan(world.InitSeconds))
	if world.FinalizeSeconds > 0 {
		note += fmt.Sprintf(" and %s to end it", timeSpan(world.FinalizeSeconds))
	}
	return Section{Heading: "Time in and outside MPI", Blocks: []Block{bars, Paragraph(note + ".")}}
}

func callTable(world summary.World) Section {
	calls, seconds := runCalls(world)
	if len(calls) == 0 {
		return Section{}
	}
	table := Table{Columns: []Column{{Name: "Call"}, {"Of MPI time", true}, {"Time per rank", true}, {"Calls", true}, {"Sent", true}}}
	note := "Calls and bytes are totals over all ranks."
	estimated := false
	for _, call := range calls[:min(len(calls), topCalls)] {
		time, sent := timeSpan(call.Seconds/float64(world.MeasuredRanks)), "-"
		if call.Untimed > 0 {
			time, estimated = "~"+time, true
		}
		if call.BytesSent > 0 {
			sent = byteSize(call.BytesSent)
		}
		table.Rows = append(table.Rows, []string{plain(call.Name, nameLength), percent(shareOf(call.Seconds, seconds)), time, grouped(call.Count), sent})
	}
	if estimated {
		note += " ~ marks an estimate: every poll is counted, but only a sample is timed."
	}
	return Section{Heading: "Top MPI calls", Blocks: []Block{table, Paragraph(note)}}
}

// where puts the line first, as that is what a reader goes to, and long names are cut from the end.
func where(place summary.Place) string {
	if place.File == "" {
		return plain(place.Function, commandLength)
	}
	return plain(fmt.Sprintf("%s:%d in %s", filepath.Base(place.File), place.Line, place.Function), commandLength)
}

func siteTable(world summary.World) Section {
	calls, seconds := runCalls(world)
	table := Table{Columns: []Column{{Name: "Called from"}, {Name: "Call"}, {"Of MPI time", true}}}
	hasLines := false
	for _, site := range world.Sites {
		if len(table.Rows) < topSites && slices.ContainsFunc(calls, func(call summary.Call) bool { return call.Name == site.Call }) {
			table.Rows = append(table.Rows, []string{where(site.Place), plain(site.Call, nameLength), percent(shareOf(site.Seconds, seconds))})
			hasLines = hasLines || site.File != ""
		}
	}
	if len(table.Rows) == 0 {
		return Section{}
	}
	section := Section{Heading: "Top call sites", Blocks: []Block{table}}
	if !hasLines {
		section.Blocks = append(section.Blocks, Paragraph("Files and lines appear for code that was compiled with -g."))
	}
	return section
}

// callerTable appears when a fair part of the MPI time is reached through a library, and from more than main alone.
func callerTable(world summary.World) Section {
	_, seconds := runCalls(world)
	table := Table{Columns: []Column{{Name: "Your code"}, {Name: "Through"}, {"Of MPI time", true}}}
	covered, hasLines := 0.0, false
	for _, caller := range world.Callers[:min(len(world.Callers), topSites)] {
		share := shareOf(caller.Seconds, seconds)
		table.Rows = append(table.Rows, []string{where(caller.Place), plain(caller.Through, nameLength), "~" + percent(share)})
		covered, hasLines = covered+share, hasLines || caller.File != ""
	}
	if covered < 0.1 || !hasLines && shareOf(world.Callers[0].Seconds, seconds) > 0.9*covered {
		return Section{}
	}
	return Section{Heading: "Who asked", Blocks: []Block{table, Paragraph("MPI time inside libraries, traced to your code. Estimated from sampled stacks.")}}
}

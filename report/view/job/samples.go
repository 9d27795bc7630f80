package job

import (
	"fmt"
	"path/filepath"
	"slices"

	"commprof/analysis/samples"
	"commprof/analysis/summary"
	"commprof/internal/stats"
	"commprof/internal/words"
	"commprof/profile"
	"commprof/report/document"
)

// A share of the time is worth a row of a table from listedShare, and a place in the short forms from briefShare.
const listedShare, briefShare = 0.01, 0.05

func hasSamples(report *summary.Report) bool { return report.ThreadSeconds != nil }

// sampleSections say on which lines the whole job's time went.
func sampleSections(report *summary.Report) []document.Section {
	sections := []document.Section{flameSection(report.Tree)}
	if hasCompute(report) {
		sections = []document.Section{
			hotspotSection(report), lineSection(report), sections[0], librarySection(report), spreadSection(report),
		}
	}
	return document.WithContent(append(sections,
		threadSection(report), waitSection(report), fileSection(report), programSection(report))...)
}

// hasCompute is false where a few stray samples, such as a launcher's, would pass for the hot spots.
func hasCompute(report *summary.Report) bool {
	return stateShare(report, profile.StateCompute) >= briefShare || report.ThreadSeconds[profile.StateCompute] >= 1
}

// sampleTables are for the short forms.
func sampleTables(report *summary.Report) []document.Table {
	return slices.DeleteFunc([]document.Table{briefHotspots(report), briefWaits(report)},
		func(table document.Table) bool { return len(table.Rows) == 0 })
}

// sampleGlance has a line only for what matters in this job.
func sampleGlance(report *summary.Report) document.Facts {
	return document.Facts{
		{Label: "Programs", Value: programLine(report)}, {Label: "Computing", Value: libraryLine(report)},
		{Label: "Balance", Value: balanceLine(report)}, {Label: "Threads", Value: threadLine(report)},
		{Label: "Files", Value: fileLine(report)}, {Label: "Memory", Value: memoryLine(report.Memory)},
	}.Stated()
}

// weight chooses what is shown, and is never shown itself. It is a share of the threads' time, less that without a CPU, which
// would hide all that the program does.
func weight(report *summary.Report, seconds float64) float64 {
	return stats.ShareOf(seconds, report.ThreadSeconds.Sum()-report.ThreadSeconds[profile.StateQueued])
}

func stateShare(report *summary.Report, state profile.State) float64 {
	return weight(report, report.ThreadSeconds[state])
}

// jobShare turns a share of one state's time into one of the job's core time, by the ledger.
func jobShare(report *summary.Report, state profile.State, share float64) document.Value {
	if !report.Time.Sampled {
		return document.Dash()
	}
	shares := report.Time.Shares
	return sampledShare(share * map[profile.State]float64{
		profile.StateCompute: shares.Compute, profile.StateAsleep: shares.Asleep, profile.StateThreadWait: shares.ThreadWait,
		profile.StateIO: max(0, shares.IO-report.Time.Parts.FileIO),
	}[state])
}

func sampledShare(share float64) document.Value { return document.ShareValue(share).Estimated() }

func sampledTime(seconds float64) document.Value { return document.TimeValue(seconds).Estimated() }

func programName(name string) string {
	if name == "" {
		return "other programs"
	}
	return short(name)
}

// lineOf gives "halo.c:7", or the function where there are no line numbers.
func lineOf(place samples.Place) string {
	if place.Line == 0 {
		return document.Name(place.Function)
	}
	return document.Name(fmt.Sprintf("%s:%d", filepath.Base(place.File), place.Line))
}

// lineIn gives "halo.c:7 in exchange".
func lineIn(place samples.Place) string {
	if place.Line == 0 {
		place.File = ""
	}
	return Where(summary.Place(place))
}

// likely goes before a line that is inferred, so that no cut can take it away. inferredNote explains it.
func likely(isInferred bool) string { return document.OnlyIf(isInferred, "likely ") }

func inferredNote(isInferred bool) string {
	return document.OnlyIf(isInferred,
		`A line marked "likely" is inferred from neighbouring samples, as the stack could not be followed to it.`)
}

// heavy gives the first items that have a share worth listing, or at least one.
func heavy[Item any](items []Item, most int, shareOf func(Item) float64) []Item {
	items = document.First(items, most)
	if light := slices.IndexFunc(items, func(item Item) bool { return shareOf(item) < listedShare }); light >= 0 {
		return items[:max(1, light)]
	}
	return items
}

// sharesLine gives "60% in a, 30% in b" for the few items that have briefShare.
func sharesLine[Item any](items []Item, describe func(Item) (name string, share float64)) string {
	var parts []string
	for _, item := range document.First(items, briefRows) {
		if name, share := describe(item); share >= briefShare {
			parts = append(parts, words.Percent(share)+" "+name)
		}
	}
	return document.Joined(", ", parts...)
}

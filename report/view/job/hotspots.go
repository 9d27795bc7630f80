package job

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"commprof/analysis/samples"
	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/profile"
	"commprof/report/document"
)

const listedHotspots = 20

// mostUnsampled is the share of the computing without samples beyond which the hot spots of the rest say nothing of the job.
const mostUnsampled = 0.75

func spotShare(spot samples.Hotspot) float64 { return spot.Share }

func lineShare(line samples.Line) float64 { return line.Share }

// spotPlace gives the user's line, "hot.c:7", or the library and the line that asked, "OpenBLAS, from solve.c:12".
func spotPlace(place samples.Place, library string, asker *samples.Line) string {
	where := short(library)
	switch {
	case library != "":
	case place.Line > 0:
		where = lineOf(place)
	case place.Module != "":
		where = short(filepath.Base(place.Module))
	}
	if asker == nil || asker.Line == 0 && strings.Contains(asker.Function, "+0x") { // an offset would tell the reader nothing
		return where
	}
	return document.Joined(", ", where, likely(asker.Inferred)+"from "+lineOf(asker.Place))
}

// spotPhrase is for a sentence: "forces (md.c:7)", or without a name "a function under sort (numpy, from run.py:7)".
func spotPhrase(place samples.Place, entry, library string, asker *samples.Line) string {
	name, where := short(place.Function), spotPlace(place, library, asker)
	if entry != "" {
		name = "a function under " + short(entry)
	}
	return name + document.OnlyIf(where != "", " ("+where+")")
}

// spotWhere gives the way into a function that has no name in the place of its library, after which it is named anyway.
// It starts with the program, if that is not the first spot's.
func spotWhere(spot, first samples.Hotspot) document.Value {
	if spot.Entry != "" {
		spot.Library = "under " + spot.Entry
	}
	where, program := spotPlace(spot.Place, spot.Library, spot.AskedBy), programName(spot.Program)
	if where != program && spot.Program != first.Program {
		where = document.Joined(": ", program, where)
	}
	return document.Value{Text: where}
}

func briefHotspots(report *summary.Report) document.Table {
	if stateShare(report, profile.StateCompute) < briefShare || report.Unwinding != nil && report.Unwinding.UnsampledShare > mostUnsampled {
		return document.Table{}
	}
	return HotspotTable(report.Hotspots, briefRows)
}

// HotspotTable lists the few heaviest.
func HotspotTable(spots []samples.Hotspot, most int) document.Table {
	table := document.Table{Columns: document.Headings(2, "Hot spots", "Where", "Of compute")}
	for _, spot := range heavy(spots, most, spotShare) {
		row := table.Add(document.NameValue(spot.Function), spotWhere(spot, spots[0]), sampledShare(spot.Share))
		row.Bar = document.Bar(document.Outside, spot.Share, 1)
	}
	return table
}

func hotspotSection(report *summary.Report) document.Section {
	table := document.Table{Columns: document.Headings(1, "Function", "Of compute", "Of job")}
	table.Columns = append(table.Columns, document.Column{Name: "Where", Sentence: true}) // so that it wraps, and no line is cut off
	spots := heavy(report.Hotspots, listedHotspots, spotShare)
	isInferred, hasLines := false, false
	for i, spot := range spots {
		row := table.Add(document.NameValue(spot.Function), sampledShare(spot.Share), jobShare(report, profile.StateCompute, spot.Share),
			spotWhere(spot, spots[0]))
		row.Bar = document.Bar(document.Outside, spot.Share, 1)
		if lines := heavy(spot.Lines, briefRows, lineShare); len(lines) > 1 && spot.Library == "" && i < briefRows {
			for _, line := range lines {
				row := table.Add(document.Value{Text: lineOf(line.Place)}, sampledShare(line.Share),
					jobShare(report, profile.StateCompute, line.Share), document.Value{})
				row.Depth, row.Bar = 1, document.Bar(document.Amount, line.Share, 1)
			}
		}
		isInferred = isInferred || spot.AskedBy != nil && spot.AskedBy.Inferred
		hasLines = hasLines || spot.Line > 0 && spot.Library == "" || spot.AskedBy != nil && spot.AskedBy.Line > 0
	}
	about := "The functions in which the computing was done, not counting those that they call. Each is shown with its heaviest line, or " +
		"with its library and your line that called it." +
		document.OnlyIf(!hasLines, " Files and lines appear for code that was compiled with -g.")
	section := tabled("Hot spots", about, table, len(report.Hotspots)-len(spots)+len(table.Rows),
		kernelNote(spots), inferredNote(isInferred))
	if len(spots) > 0 {
		section.Blocks = append(section.Blocks, noted(unwindingNote(report.Unwinding))...)
	}
	return section
}

func kernelNote(spots []samples.Hotspot) string {
	at := slices.IndexFunc(spots, func(spot samples.Hotspot) bool { return spot.KernelShare >= max(listedShare, spot.Share/4) })
	if at < 0 {
		return ""
	}
	return fmt.Sprintf("Of the time in %s, %s was in the kernel, as for system calls or the first use of memory.",
		short(spots[at].Function), percentOf(spots[at].KernelShare, spots[at].Share))
}

func unwindingNote(u *samples.Unwinding) string {
	if u == nil {
		return ""
	}
	const least = 0.005
	sentences := []string{
		"Stacks were followed to the program's own code for " + words.Percent(u.OwnShare) + " of the compute time" +
			document.OnlyIf(u.InferredShare >= least, ", and inferred for another "+words.Percent(u.InferredShare)) + ".",
		document.OnlyIf(u.UnsampledShare >= least, "No sample fell in "+words.Percent(u.UnsampledShare)+"."),
	}
	for i, stop := range document.First(u.Stops, briefRows) {
		if stop.Share >= least || i == 0 && u.OwnShare+u.InferredShare+u.UnsampledShare < 0.98 {
			sentences = append(sentences, stopSentence(stop))
		}
	}
	return document.Joined(" ", sentences...)
}

func stopSentence(stop samples.Stop) string {
	share, module := words.Percent(stop.Share), cmp.Or(libraryName(stop.Module), "code that belongs to no file")
	switch stop.Cut {
	case "":
		return "Another " + share + " was in " + module + ", with none of the program's code on the stack."
	case profile.CutFolded:
		return "Another " + share + " was in " + module + ", in stacks too rare to be kept whole."
	}
	return "For " + share + " they stopped in " + module + map[profile.Cut]string{
		profile.CutNoUnwindData: ", which has no unwind data there",
		profile.CutTooDeep:      ", as they were too deep to copy",
		profile.CutUnreadable:   ", which could not be read",
		profile.CutNoRegister:   ", as the kernel shows too little of a waiting thread",
		profile.CutProcessGone:  ", as the process had ended or could not be read",
	}[stop.Cut] + "."
}

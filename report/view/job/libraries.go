package job

import (
	"cmp"
	"slices"

	"commprof/analysis/samples"
	"commprof/analysis/summary"
	"commprof/profile"
	"commprof/report/document"
)

func libraryShare(library samples.Library) float64 { return library.Share }

func libraryLine(report *summary.Report) string {
	line := sharesLine(report.Libraries, func(library samples.Library) (string, float64) {
		return "in " + libraryName(library.Name), library.Share
	})
	return document.OnlyIf(stateShare(report, profile.StateCompute) >= briefShare, line)
}

func addLine(report *summary.Report, table *document.Table, line samples.Line) *document.Row {
	row := table.Add(document.Value{Text: likely(line.Inferred) + lineIn(line.Place)}, document.NameValue(line.Call),
		sampledShare(line.Share), jobShare(report, profile.StateCompute, line.Share))
	row.Bar = document.Bar(document.Amount, line.Share, 1)
	return row
}

func librarySection(report *summary.Report) document.Section {
	if len(report.Libraries) == 0 || report.Libraries[0].Share < briefShare {
		return document.Section{}
	}
	table := document.Table{Columns: document.Headings(2, "Library, and your lines", "Call", "Of compute", "Of job")}
	libraries := heavy(report.Libraries, leastRows/2, libraryShare)
	var notes []string
	isInferred := false
	for _, library := range libraries {
		table.Add(document.NameValue(library.Name), document.Value{}, sampledShare(library.Share),
			jobShare(report, profile.StateCompute, library.Share)).Bar = document.Bar(document.Outside, library.Share, 1)
		for _, line := range heavy(library.AskedBy, leastRows, lineShare) {
			addLine(report, &table, line).Depth = 1
			isInferred = isInferred || line.Inferred
		}
		if library.IsBLAS {
			notes = append(notes, "The BLAS is "+document.Joined(", from ", libraryName(library.Name), document.Name(library.Module))+".")
		}
	}
	return tabled("Libraries", "The compute time beneath your calls into libraries, and the lines that made them. Where one library calls "+
		"another, such as a BLAS, the inner one is charged.", table, len(report.Libraries)-len(libraries)+len(table.Rows),
		append(notes, inferredNote(isInferred))...)
}

// libraryName is for within a sentence. MPI's compute time is that of its threads and of such calls as MPI_Wtime.
func libraryName(name string) string {
	return cmp.Or(map[string]string{
		"BLAS": "an unknown BLAS", profile.ReferenceBLAS: "the reference BLAS", "C library": "the C library", "MPI": "the MPI library",
	}[name], short(name))
}

// lineSection is for a program whose work is spread over libraries or an interpreter, so that its hot spots say little of its own code.
func lineSection(report *summary.Report) document.Section {
	lines := slices.DeleteFunc(slices.Clone(heavy(report.Lines, leastRows, lineShare)),
		func(line samples.Line) bool { return line.Line == 0 })
	calls, inCalls := 0, 0.0
	for _, line := range lines {
		if line.Call != "" {
			calls, inCalls = calls+1, inCalls+line.Share
		}
	}
	if calls <= briefRows || inCalls < 0.25 {
		return document.Section{}
	}
	table := document.Table{Columns: document.Headings(2, "Line", "Call", "Of compute", "Of job"), Sortable: true}
	for _, line := range lines {
		addLine(report, &table, line).Bar = document.Bar(document.Outside, line.Share, 1)
	}
	return tabled("Your lines", "The compute time of each of your own lines, with that of the libraries which it called.", table,
		len(report.Lines), inferredNote(slices.ContainsFunc(lines, func(line samples.Line) bool { return line.Inferred })))
}

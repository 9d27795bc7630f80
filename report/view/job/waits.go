package job

import (
	"cmp"
	"slices"

	"commprof/analysis/samples"
	"commprof/analysis/summary"
	"commprof/profile"
	"commprof/report/document"
)

// waitsOf are those worth listing. OpenMP's waiting is left to the section on threads, which tells its cause.
func waitsOf(report *summary.Report) []samples.Wait {
	return slices.DeleteFunc(slices.Clone(report.Waits), func(wait samples.Wait) bool {
		isSlight := weight(report, wait.Seconds) < listedShare ||
			report.Time.Sampled && jobShare(report, wait.State, wait.Share).Order < slightShare
		return isSlight || wait.State == profile.StateThreadWait &&
			slices.ContainsFunc(report.Threads, func(t samples.Threads) bool { return t.Program == wait.Program && t.OpenMP != nil })
	})
}

func waitValues(wait samples.Wait) []document.Value {
	where := likely(wait.Inferred) + lineIn(wait.Place)
	if wait.Function == "" {
		where = programName(wait.Program) + ", line unknown"
	}
	state := map[profile.State]string{profile.StateAsleep: "asleep", profile.StateIO: "I/O", profile.StateThreadWait: "for a thread"}
	cause := map[samples.WaitCause]string{samples.InterpreterLock: "for Python's GIL", samples.BLASThreads: "among the BLAS's threads"}
	return []document.Value{{Text: where}, {Text: cmp.Or(cause[wait.Cause], document.Joined(", in ", state[wait.State], short(wait.Call)))}}
}

func waitBar(report *summary.Report, wait samples.Wait) []document.Slice {
	role := map[profile.State]document.Role{
		profile.StateAsleep: document.Asleep, profile.StateIO: document.FileIO, profile.StateThreadWait: document.ThreadWait,
	}[wait.State]
	return document.Bar(role, jobShare(report, wait.State, wait.Share).Order, 1)
}

func briefWaits(report *summary.Report) document.Table {
	table := document.Table{Columns: document.Headings(2, "Longest waits", "How", "Of job")}
	for _, wait := range document.First(waitsOf(report), briefRows) {
		if share := jobShare(report, wait.State, wait.Share); share.Order >= briefShare && (wait.Function != "" || wait.Call != "") {
			table.Add(append(waitValues(wait), share)...).Bar = waitBar(report, wait)
		}
	}
	return table
}

func waitSection(report *summary.Report) document.Section {
	table := document.Table{Columns: document.Headings(2, "Line", "How", "Time", "Of job"), Sortable: true}
	isInferred := false
	for _, wait := range document.First(waitsOf(report), leastRows) {
		values := append(waitValues(wait), sampledTime(wait.Seconds), jobShare(report, wait.State, wait.Share))
		table.Add(values...).Bar = waitBar(report, wait)
		isInferred = isInferred || wait.Inferred
	}
	return tabled("Sleep and other waits", "Your lines that slept, waited for a file or waited for another thread, and the calls in which "+
		"they did. Times are summed over threads.", table, 0, inferredNote(isInferred))
}

package job

import (
	"cmp"
	"fmt"
	"slices"

	"commprof/analysis/samples"
	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/profile"
	"commprof/report/document"
)

// leadsVerdict reports whether the loss outside MPI is the job's largest, and no finding is about the same seconds.
func leadsVerdict(report *summary.Report) bool {
	return report.Outside != nil && (len(report.Findings) == 0 ||
		report.Outside.Share > report.Findings[0].LostShare && report.Outside.Unclaimed > report.Outside.Share/3)
}

// besideFindings tells of a loss outside MPI that comes second.
func besideFindings(report *summary.Report) string {
	if report.Outside == nil {
		return ""
	}
	verdict, lead := outsideVerdict(report, report.Outside.Unclaimed)
	return document.Joined(" ", "It also "+verdict+".", lead)
}

// outsideVerdict words that loss, and says where it was.
func outsideVerdict(report *summary.Report, lost float64) (verdict, lead string) {
	share := words.Percent(lost)
	switch report.Outside.Cause {
	case summary.Asleep:
		if isForUnevenWork(report) {
			return "spent " + share + " of its time asleep, because its work was uneven",
				document.Joined(" ", chiefPlace(report, profile.StateAsleep), document.Capitalised(balanceLine(report))+".")
		}
		return "spent " + share + " of its time asleep", document.Joined(" ", chiefPlace(report, profile.StateAsleep), unevenWork(report))
	case summary.InIO:
		return "spent " + share + " of its time on files", document.Joined(" ", chiefPlace(report, profile.StateIO), chiefFile(report))
	case summary.ThreadsWaiting:
		return "lost " + share + " to threads that waited for each other", waitingThreads(report)
	case summary.Queued:
		return "spent " + share + " of its time waiting for a CPU",
			"Its threads were ready to run, but were bound to too few cores or shared them with other work."
	case summary.SlowBLAS:
		return "spent " + share + " of its time in the reference BLAS",
			"That BLAS is not tuned for speed. OpenBLAS, BLIS and Intel MKL do the same work several times as fast."
	default:
		return "left " + share + " of its cores' time unused", cmp.Or(serialTime(report), unevenWork(report), coresInUse(report))
	}
}

func isForUnevenWork(report *summary.Report) bool {
	return balanceLine(report) != "" && slices.ContainsFunc(report.Imbalances, func(i samples.Imbalance) bool {
		return i.IsUneven && i.WaitedSeconds > report.ThreadSeconds[profile.StateAsleep]*2/3
	})
}

func chiefPlace(report *summary.Report, state profile.State) string {
	at := slices.IndexFunc(report.Waits, func(wait samples.Wait) bool { return wait.State == state })
	if at < 0 || report.Waits[at].Share < 0.25 {
		return ""
	}
	wait, part := report.Waits[at], "The largest part of that time"
	if wait.Share > 0.5 {
		part = "Most of that time"
	}
	switch wait.Cause {
	case samples.InterpreterLock:
		return "They waited for Python's global interpreter lock (GIL), which lets only one thread run Python code at a time."
	case samples.BLASThreads:
		return part + " was in the BLAS library's own threads, which wait while the program does other work."
	}
	where := "in " + programName(wait.Program)
	if wait.Line > 0 {
		where = likely(wait.Inferred) + "at " + lineIn(wait.Place)
	}
	return fmt.Sprintf("%s was %s%s.", part, where, document.OnlyIf(wait.Call != "", ", which calls "+short(wait.Call)))
}

func chiefFile(report *summary.Report) string {
	for _, file := range document.First(samples.Alike(report.Files), 1) {
		if file.Seconds > 0 && file.Path != "" {
			return document.Joined(", with ", "It spent longest on "+fileName(file), habits(file)) + "."
		}
	}
	return ""
}

func unevenWork(report *summary.Report) string {
	line := balanceLine(report)
	return document.OnlyIf(line != "", "Its work was uneven: "+line+".")
}

func waitingThreads(report *summary.Report) string {
	for _, threads := range document.First(threadedOf(report), 1) {
		if why := chiefWait(threads); why != "" {
			return "They waited" + why[1:] + "."
		}
	}
	return chiefPlace(report, profile.StateThreadWait)
}

func serialTime(report *summary.Report) string {
	account := report.Ledger
	if account.SerialSeconds < account.Elapsed*report.Outside.Share/2 {
		return ""
	}
	text := fmt.Sprintf("For %s of its %s, it had work for only one core.", words.Time(account.SerialSeconds), words.Time(account.Elapsed))
	var names []string
	var named float64
	for _, program := range report.Programs {
		if program.AloneSeconds > account.SerialSeconds/5 && program.Name != "" {
			names, named = append(names, short(program.Name)), named+program.AloneSeconds
		}
	}
	return text + document.OnlyIf(named > account.SerialSeconds*2/3, " Most of that time went to "+words.Listed("and", names...)+".")
}

func coresInUse(report *summary.Report) string {
	return document.OnlyIf(report.Ledger.MostInUse < 0.75*float64(report.Job.CPUs),
		fmt.Sprintf("It used no more than %.0f of its %s at once.", report.Ledger.MostInUse, words.Counted(report.Job.CPUs, "CPU")))
}

// chiefHotspot says where a healthy job's computing went, as that is where any gain now lies.
func chiefHotspot(report *summary.Report) string {
	if u := report.Unwinding; u != nil && u.UnsampledShare > mostUnsampled && len(report.Hotspots) > 0 {
		return "Too little of its computing was sampled to name a line, as happens when processes are very short."
	}
	for _, spot := range document.First(report.Hotspots, 1) {
		if part := "About " + words.Percent(spot.Share); spot.Share >= 0.1 {
			if spot.Share >= 0.995 {
				part = "Nearly all"
			}
			return fmt.Sprintf("%s of its computing is in %s.", part, spotPhrase(spot.Place, spot.Entry, spot.Library, spot.AskedBy))
		}
	}
	return ""
}

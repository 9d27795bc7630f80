package job

import (
	"cmp"
	"fmt"
	"slices"

	"commprof/analysis/centre"
	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/profile"
	"commprof/report/document"
	"commprof/report/view/advice"
)

const namedOutliers, listedOutliers = 5, 20

// ForArray words the one mail of a job array. The report is that of the array's Shown task.
func ForArray(array *centre.Array, shown *summary.Report) *document.Document {
	task := short(array.Shown.DisplayID)
	name := arrayName(array, shown)
	d := &document.Document{Title: "MPI profile of array " + name, Footer: "Any task's report: commprof report " + task}
	judgeArray(&d.Front, array, shown)
	d.Verdict = "Array " + name + " " + d.Verdict
	if count := len(array.Outliers); count > 0 {
		d.Verdict += fmt.Sprintf("; %s out", document.Pick(count, "1 task stands", words.Counted(count, "task")+" stand"))
		d.Brief.Top = []document.Table{outlierTable(array)}
		if d.Tone == document.Good {
			d.Tone = document.Neutral
		}
	}
	d.Lead = document.Joined(" ", d.Lead, outlierSentence(array))
	if len(array.Unheard) > 0 {
		d.Verdict += " [incomplete]"
		d.Cautions = []string{
			fmt.Sprintf("No profile came from %s. A node or its collector may have been down, or the site had switched profiling off.",
				someOf(array.Unheard)),
		}
	}
	if array.Unjudged > 0 && array.IsMeasured() {
		d.Cautions = append(d.Cautions, "Too little was seen of "+words.Counted(array.Unjudged, "task")+
			" for a verdict. The figures cover only the part that was seen.")
	}
	if array.IsMeasured() {
		held := "These shares are of the " + words.CoreTime(array.Time.CoreSeconds/3600) + " that the tasks held."
		d.Split = Split(array.Time, document.Joined(" ", held, PartlySampled(array.SampledShare)))
	}
	if !shown.TooShort {
		d.Findings = document.First(frontFindings(shown), 1)
	}
	for i := range d.Findings {
		d.Findings[i].Title += " in task " + task
	}
	d.Facts = document.Facts{
		{Label: "Tasks", Value: fmt.Sprintf("%s, with a median time of %s",
			words.Grouped(uint64(array.Tasks)), wholeSeconds(array.MedianSeconds))},
		{Label: "Attached", Value: "the report of task " + task},
	}
	if !array.IsMeasured() || shown.UnseenMPI {
		d.Brief.Gaps = briefGaps(shown)
	}
	return d
}

// PartlySampled qualifies the split of several jobs, given the share of their core time that was sampled.
func PartlySampled(share float64) string {
	return document.OnlyIf(share > 0 && share < 1, "Only "+words.Percent(share)+" of that time was sampled. In the rest, "+
		"waiting threads, sleep, waiting for a CPU and I/O outside MPI count as computing or as not seen.")
}

func arrayName(array *centre.Array, shown *summary.Report) string {
	return fmt.Sprintf("%d (%s)", array.ID, short(shown.Job.Name))
}

func judgeArray(f *document.Front, array *centre.Array, shown *summary.Report) {
	sums := array.Sums
	spent := mainShare(array.Time)
	switch f.Tone = document.Neutral; {
	case !array.IsMeasured():
		f.Verdict, f.Lead = "has no MPI profile", "No MPI calls were seen in any task."
	case shown.UnseenMPI && len(array.Findings) == 0:
		f.Verdict, f.Lead = partlySeen, unseenLead
	case shown.TooShort:
		f.Verdict, f.Lead = "spent "+spent, "Its tasks were too short to judge, so this mail gives only figures."
	case len(array.Findings) > 0:
		top := array.Findings[0]
		f.Tone, f.Verdict = document.Bad, fmt.Sprintf("has %s in %s of %s", advice.Title(top.ID),
			words.Grouped(uint64(len(top.Tasks))), words.Counted(array.Tasks, "task"))
		f.Lead = fmt.Sprintf("It is in %s. In all, the array lost about %s (%s).", someOf(top.Tasks),
			words.CoreTime(sums.LostCoreSeconds/3600), percentOf(sums.LostCoreSeconds, sums.CoreSeconds))
	case array.Healthy > array.Tasks/2 && array.Unjudged == 0 && len(array.Unheard) == 0:
		f.Tone, f.Verdict, f.Lead = document.Good, "is healthy: it spent "+spent, healthyLead(shown)
	case leadsVerdict(shown):
		verdict, lead := outsideVerdict(shown, shown.Outside.Share)
		f.Verdict, f.Lead = "spent "+spent, document.Joined(" ", "Task "+jobID(shown.Job)+" "+verdict+".", lead)
	default:
		f.Verdict = "spent " + spent
	}
}

func outlierSentence(array *centre.Array) string {
	if len(array.Outliers) == 0 {
		return "No task failed, or took much longer than the rest."
	}
	tasks := document.Each(array.Outliers, func(outlier centre.Outlier) string { return outlier.DisplayID })
	return document.Capitalised(someOf(tasks)) + document.Pick(len(tasks), " differs", " differ") + " from the rest."
}

// someOf names the first few of some tasks.
func someOf(tasks []string) string {
	if rest := len(tasks) - namedOutliers; rest > 0 {
		tasks = append(slices.Clone(tasks[:namedOutliers]), words.Grouped(uint64(rest))+" more")
	}
	return document.Pick(len(tasks), "task ", "tasks ") + document.Name(words.Listed("and", tasks...))
}

func outlierTable(array *centre.Array) document.Table {
	table := document.Table{Columns: document.Headings(2, "Task", "Stands out because it", "Time", "In MPI")}
	for _, outlier := range document.First(array.Outliers, listedOutliers) {
		inMPI := document.Dash()
		if outlier.RankSeconds > 0 {
			inMPI = document.ShareValue(outlier.Time().Shares.MPI())
		}
		table.Add(document.NameValue(outlier.DisplayID), document.Value{Text: oddity(outlier, array.MedianSeconds)},
			document.Value{Text: wholeSeconds(outlier.Seconds()), Order: outlier.Seconds()}, inMPI)
	}
	if rest := len(array.Outliers) - listedOutliers; rest > 0 {
		table.AddText("...", "and "+words.Grouped(uint64(rest))+" more: see commprof jobs", "", "")
	}
	return table.Trimmed()
}

func oddity(outlier centre.Outlier, medianSeconds float64) string {
	switch outlier.Oddity {
	case centre.NotCompleted:
		return ending(outlier.State)
	case centre.Slow:
		if medianSeconds < 1 {
			return "took far longer than the median"
		}
		return fmt.Sprintf("took %.1f times the median", outlier.Seconds()/medianSeconds)
	case centre.Incomplete:
		return "has killed, missing or unseen ranks"
	case centre.MoreInMPI:
		return "spent far more of its time in MPI"
	default:
		return "ended far sooner than the others"
	}
}

func ending(state string) string {
	known := map[string]string{
		"FAILED": "failed", "TIMEOUT": "reached its time limit", "OUT_OF_MEMORY": "ran out of memory", "NODE_FAIL": "lost a node",
		profile.UnknownState: "ended in a way that Slurm did not record",
	}
	return cmp.Or(known[state], "was "+State(state))
}

// wholeSeconds is for Slurm's times, which have no fractions.
func wholeSeconds(seconds float64) string {
	switch {
	case seconds < 1:
		return "under 1 s"
	case seconds < 120:
		return fmt.Sprintf("%.0f s", seconds)
	default:
		return words.Time(seconds)
	}
}

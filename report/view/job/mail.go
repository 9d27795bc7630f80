package job

import (
	"fmt"
	"slices"

	"commprof/analysis/centre"
	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/profile"
	"commprof/report/document"
)

// MentionEarlier tells how like jobs went. Their input is not known, so it blames nothing.
func MentionEarlier(d *document.Document, e *centre.Earlier) {
	how := "faster"
	if e.Seconds > e.OwnSeconds {
		how = "slower"
	}
	line := fmt.Sprintf("Your %s of %s at this size %s %s, perhaps on other input: %s a run, against %s now. See: commprof compare %s %s",
		document.Pick(e.Jobs, "last job", fmt.Sprintf("last %d jobs", e.Jobs)),
		short(e.Application), document.Pick(e.Jobs, "was", "were"), how,
		words.Time(e.Seconds), words.Time(e.OwnSeconds), short(e.Latest), short(e.Mine))
	d.Facts = slices.Concat(document.Facts{{Label: "Earlier", Value: line}}, d.Facts)
}

// ExplainUnasked tells the reader why a mail came that they did not ask for, and how to stop it.
func ExplainUnasked(d *document.Document) {
	d.Glance = append(d.Glance, document.Fact{Label: "This mail", Value: "Your site profiles these jobs by default, and writes only " +
		"about a large loss. To stop such mails for good, run: commprof mail off"})
}

// PromiseReport turns the mail of a job whose nodes have not reported into a notice. The array may be nil.
func PromiseReport(d *document.Document, report *summary.Report, array *centre.Array) {
	if d.Verdict = subjectName(report); array != nil {
		d.Verdict = "Array " + arrayName(array, report)
	}
	d.Verdict += " has no report yet"
	d.Lead = "Nodes have not reported, so its use of MPI is not known. If their data still arrives, the report follows in another mail."
}

// ExplainUnattached is for a mail that goes again without its attachments.
func ExplainUnattached(d *document.Document, report *summary.Report) {
	d.Facts = slices.DeleteFunc(slices.Clone(d.Facts), func(fact document.Fact) bool { return fact.Label == "Attached" })
	d.Glance = append(d.Glance, document.Fact{Label: "Attached", Value: "nothing, as the mail system refused the attachments. " +
		"To get them, run: commprof save " + jobID(report.Job)})
}

// ForFailure words the mail of a job whose report cannot be made.
func ForFailure(job profile.Job) *document.Document {
	report := &summary.Report{Job: summary.Job{ID: job.ID, DisplayID: job.DisplayID, Name: job.Name}}
	return &document.Document{Title: "MPI profile of " + named(report, "job", ""), Front: document.Front{
		Tone: document.Neutral, Verdict: subjectName(report) + " has no report: commprof could not analyse it",
		Lead: "The fault is commprof's, and did not affect your job. Your administrators will find the reason in its server's log.",
	}}
}

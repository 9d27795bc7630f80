// Package overview turns a summary of many jobs into text, JSON, CSV or a page.
package overview

import (
	"cmp"
	"fmt"
	"strings"

	"commprof/analysis/centre"
	"commprof/analysis/ledger"
	"commprof/internal/words"
	"commprof/report"
	"commprof/report/document"
	"commprof/report/html"
	"commprof/report/text"
	"commprof/report/view/job"
)

// builder words a summary.
type builder struct {
	*centre.Summary
	top      int
	pictures bool
}

func (b builder) document() *document.Document {
	cluster, period := document.Name(b.Cluster), dates(b.From, b.Last())
	d := &document.Document{Title: "MPI on " + cluster + ", " + period}
	d.Tone, d.Verdict = document.Neutral, b.verdict()
	d.Lead = fmt.Sprintf("Jobs that ended on %s, %s (UTC).", cluster, period)
	if len(b.Accounts) > 0 {
		d.Lead += fmt.Sprintf(" Only those of %s and of these accounts are shown: %s.",
			document.Name(b.Viewer), document.Name(strings.Join(b.Accounts, ", ")))
	} else if !b.AllJobs {
		d.Lead += fmt.Sprintf(" Only those of %s are shown: staff see everyone's.", document.Name(b.Viewer))
	}
	if b.Total.Jobs == 0 {
		d.Lead += " Try an earlier --since. A job counts once it has ended, if it had --profile-comm."
		return d
	}
	if d.Glance = b.glance(); (b.Total.MPIJobs > 0 || b.Time.Sampled) && b.Time.CoreSeconds > 0 {
		d.Split = job.Split(b.Time, document.Joined(" ", "These shares are of the "+coreTime(b.Total.CoreHours)+" that the jobs held.",
			job.PartlySampled(orZero(b.Total.Sampled))))
		d.Split.Key = "~ marks an estimate, and - what was not measured."
	}
	d.Sections = []document.Section{
		b.groupSection(), b.findingSection(), b.bucketSection(), b.daySection(), b.nodeSection(), b.trafficSection(),
	}
	d.Sections = append(append(d.Sections, b.censusSections()...), b.gapSection())
	d.Sections = document.WithContent(d.Sections...)
	d.Footer = "Made by commprof summary. --format json has every row."
	return d
}

func (b builder) verdict() string {
	whose := "Your profiled jobs"
	if b.AllJobs {
		whose = "Profiled jobs"
	} else if len(b.Accounts) > 0 {
		whose = "Your accounts' profiled jobs"
	}
	switch total := b.Total; {
	case total.Jobs == 0 && b.AllJobs:
		return "No profiled job ended in this period"
	case total.Jobs == 0:
		return "No profiled job of yours ended in this period"
	case total.LostCoreHours == nil:
		return fmt.Sprintf("%s used %s, but none could be judged", whose, coreTime(total.CoreHours))
	case *total.LostCoreHours == 0:
		return fmt.Sprintf("%s used %s, and none has a finding", whose, coreTime(total.CoreHours))
	default:
		return fmt.Sprintf("%s lost about %s of their %s", whose, coreTime(*total.LostCoreHours), coreTime(total.CoreHours))
	}
}

// phrase sets a value within its words. It is empty if the value was not measured.
func phrase(format string, value document.Value) string {
	return document.OnlyIf(value != document.Dash(), fmt.Sprintf(format, value.Text))
}

func (b builder) glance() document.Facts {
	t := b.Total
	flops := document.Measured(t.FlopRate, func(rate float64) string { return words.Prefixed(rate, "flop/s") })
	fact := func(label string, phrases ...string) document.Fact {
		return document.Fact{Label: label, Value: document.Joined(", ", phrases...)}
	}
	return document.Facts{
		fact("Profiled", words.Counted(t.Jobs, "job"), coreTime(t.CoreHours), phrase("%s of those sampled", percent(t.Sampled))),
		fact("Coverage", b.coverage()),
		fact("Lost", phrase("%s of the "+coreTime(t.JudgedCoreHours)+" that could be judged", percent(t.LostShare).Estimated())),
		fact("Ranks", phrase("parallel efficiency %s", percent(t.ParallelEfficiency)), phrase("load balance %s", percent(t.LoadBalance))),
		fact("Rank time", phrase("%s in MPI", percent(t.MPIShare)), phrase("%s waiting", b.waiting(t)),
			phrase("%s point to point", percent(t.PointToPointShare)), phrase("%s in collectives", percent(t.CollectiveShare)),
			phrase("%s in MPI-IO", percent(t.IOShare))),
		fact("Traffic", phrase("%s sent", size(t.BytesSent)), phrase("%s messages a second from each rank", quantity(t.MessageRate)),
			phrase("mean size %s", size(t.MeanMessageBytes))),
		fact("PAPI", phrase("%s instructions a cycle outside MPI", quantity(t.IPC).Estimated()), phrase("%s a rank", flops)),
		fact("Nodes", b.nodeLine()),
	}.Stated()
}

// waiting is an estimate unless all of the period's came from traces.
func (b builder) waiting(f centre.Figures) document.Value {
	return percent(f.WaitShare).EstimatedIf(b.Time.WaitSource != ledger.Traced)
}

func (b builder) coverage() string {
	switch {
	case !b.AllJobs:
		return ""
	case b.ProfiledShare == nil:
		return "their share of all core-hours was not measured"
	case b.AllFrom != nil && b.AllFrom.After(b.From):
		return fmt.Sprintf("%s of all %s since the first profiled job, on %s",
			percent(b.ProfiledShare).Text, coreTime(orZero(b.AllCoreHours)), date(*b.AllFrom))
	default:
		return fmt.Sprintf("%s of all %s", percent(b.ProfiledShare).Text, coreTime(orZero(b.AllCoreHours)))
	}
}

// tableOf makes a row of each of the first items, and says how many it left out.
func tableOf[Item any](top int, columns []document.Column, items []Item, row func(Item) document.Row) []document.Block {
	if len(items) == 0 {
		return nil
	}
	shown := document.First(items, cmp.Or(top, len(items)))
	blocks := []document.Block{document.Table{Columns: columns, Sortable: true, Rows: document.Each(shown, row)}.Trimmed()}
	if len(shown) < len(items) {
		blocks = append(blocks, document.Note(words.Counted(len(items)-top, "more row")+": add --top 0."))
	}
	return blocks
}

// Render returns the summary in one format. Text and HTML show the top rows of each table, or all for 0. CSV holds one table.
func Render(summary *centre.Summary, format report.Format, top int, table string) ([]byte, error) {
	switch format {
	case report.JSON:
		return report.Answer(summary, nil, format)
	case report.CSV:
		return renderCSV(summary, table)
	case report.HTML:
		return html.Page(builder{summary, top, true}.document())
	default:
		return text.Full(builder{summary, top, false}.document()), nil
	}
}

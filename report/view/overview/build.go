package overview

import (
	"fmt"
	"slices"
	"strings"

	"commprof/analysis/centre"
	"commprof/analysis/ledger"
	"commprof/internal/stats"
	"commprof/internal/words"
	"commprof/report/document"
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
	if d.Glance = b.glance(); b.Total.MPIJobs > 0 && b.Time.CoreSeconds > 0 {
		d.Split = job.Split(b.Time, "These shares are of the "+coreTime(b.Total.CoreHours)+" that the jobs held.")
		d.Split.Key = "~ marks an estimate, and - what was not measured."
	}
	d.Sections = []document.Section{b.groupSection(), b.findingSection(), b.daySection(), b.nodeSection(), b.trafficSection()}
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

// phrases joins the measured values, each within its words.
type phrases []string

func (p phrases) and(format string, value document.Value) phrases {
	if value == document.Dash() {
		return p
	}
	return append(p, fmt.Sprintf(format, value.Text))
}

func (p phrases) String() string { return strings.Join(p, ", ") }

func (b builder) glance() document.Facts {
	t := b.Total
	flops := document.Measured(t.FlopRate, func(rate float64) string { return document.Prefixed(rate, "flop/s") })
	return slices.DeleteFunc(document.Facts{
		{Label: "Profiled", Value: words.Counted(t.Jobs, "job") + ", " + coreTime(t.CoreHours)},
		{Label: "Sample", Value: b.sample()},
		{Label: "Lost", Value: phrases{}.and("%s of the "+coreTime(t.JudgedCoreHours)+" that could be judged",
			percent(t.LostShare).Estimated()).String()},
		{Label: "Ranks", Value: phrases{}.and("parallel efficiency %s", percent(t.ParallelEfficiency)).and("load balance %s",
			percent(t.LoadBalance)).String()},
		{Label: "Rank time", Value: phrases{}.and("%s in MPI", percent(t.MPIShare)).and("%s waiting", b.waiting(t)).
			and("%s point to point", percent(t.PointToPointShare)).and("%s in collectives", percent(t.CollectiveShare)).
			and("%s in file I/O", percent(t.IOShare)).String()},
		{Label: "Traffic",
			Value: phrases{}.and("%s sent", size(t.BytesSent)).and("%s messages a second from each rank", quantity(t.MessageRate)).
				and("mean size %s", size(t.MeanMessageBytes)).String()},
		{Label: "PAPI", Value: phrases{}.and("%s instructions a cycle outside MPI",
			quantity(t.IPC).Estimated()).and("%s a rank", flops).String()},
		{Label: "Nodes", Value: b.nodeLine()},
	}, func(fact document.Fact) bool { return fact.Value == "" })
}

// waiting is an estimate unless all of the period's came from traces.
func (b builder) waiting(f centre.Figures) document.Value {
	return percent(f.WaitShare).EstimatedIf(b.Time.WaitSource != ledger.Traced)
}

func (b builder) sample() string {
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
	table := document.Table{Columns: columns, Sortable: true}
	for _, item := range items {
		if top > 0 && len(table.Rows) == top {
			return []document.Block{table.Trimmed(), document.Note(words.Counted(len(items)-top, "more row") + ": add --top 0.")}
		}
		table.Rows = append(table.Rows, row(item))
	}
	return []document.Block{table.Trimmed()}
}

func bar(part, whole float64, role document.Role) []document.Slice {
	return []document.Slice{{Share: stats.ShareOf(part, whole), Role: role}}
}

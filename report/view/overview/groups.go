package overview

import (
	"cmp"
	"slices"

	"commprof/analysis/centre"
	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/report/document"
	"commprof/report/view/advice"
)

const aboutFindings = "A job is in the row of each finding that it has, with that finding's loss alone."

func groupName(by centre.Dimension, group centre.Group) document.Value {
	switch {
	case by == centre.ByFinding:
		healths := map[summary.Health]string{
			summary.Healthy: "(healthy)", summary.Unexplained: "(no cause in MPI)", summary.Unknown: "(no verdict)",
		}
		return document.NameValue(cmp.Or(document.Capitalised(advice.Title(group.Name)), healths[summary.Health(group.Name)], group.Name))
	case group.Name != "":
		return document.NameValue(group.Name)
	case by == centre.ByApplication || by == centre.ByLibrary:
		return document.NameValue("(no MPI seen)")
	default:
		return document.NameValue("(none)")
	}
}

func (b builder) groupSection() document.Section {
	section := document.Section{
		Heading: "Losses by " + string(b.By),
		About: "Lost is the estimated core-hours that went to findings, and Share is their part of the row's judged core-hours. " +
			"MPI and Wait are shares of rank time. Balance and Effic. are load balance and parallel efficiency.",
	}
	if b.By == centre.ByFinding {
		section.About += " " + aboutFindings
	}
	columns := document.Headings(1, document.Capitalised(string(b.By)), "Lost",
		"Share", "Jobs", "Core-h", "MPI", "Wait", "Balance", "Effic.")
	section.Blocks = tableOf(b.top, columns, b.Groups, func(g centre.Group) document.Row {
		return document.Row{
			Bar: document.Bar(document.Waiting, orZero(g.LostCoreHours), orZero(b.Groups[0].LostCoreHours)), Values: []document.Value{
				groupName(b.By, g), hours(g.LostCoreHours), percent(g.LostShare), document.CountValue(g.Jobs), hours(&g.CoreHours),
				percent(g.MPIShare), b.waiting(g.Figures), percent(g.LoadBalance), percent(g.ParallelEfficiency),
			},
		}
	})
	return section
}

func (b builder) findingSection() document.Section {
	if b.By == centre.ByFinding {
		return document.Section{}
	}
	causes := slices.DeleteFunc(slices.Clone(b.Findings), func(g centre.Group) bool { return orZero(g.LostCoreHours) == 0 })
	columns := document.Headings(1, "Finding", "Lost", "Jobs", "Their core-h")
	return document.Section{
		Heading: "Causes", About: aboutFindings, Blocks: tableOf(2*b.top, columns, causes, func(g centre.Group) document.Row {
			return document.Row{
				Bar: document.Bar(document.Waiting, *g.LostCoreHours, *causes[0].LostCoreHours),
				Values: []document.Value{
					groupName(centre.ByFinding, g), hours(g.LostCoreHours), document.CountValue(g.Jobs), hours(&g.CoreHours),
				},
			}
		}),
	}
}

func (b builder) trafficSection() document.Section {
	withMPI := slices.DeleteFunc(slices.Clone(b.Groups), func(g centre.Group) bool { return g.MPIJobs == 0 })
	columns := document.Headings(1, document.Capitalised(string(b.By)), "P2P", "Coll.", "I/O", "Sent", "Msg/s", "Size", "IPC", "Flop/s")
	return document.Section{
		Heading: "Traffic by " + string(b.By),
		About: "The ranks' time in point-to-point calls, collectives and MPI-IO. " +
			"Msg/s and Flop/s are of one rank, and Size is the mean message's. IPC is instructions a cycle outside MPI.",
		Blocks: tableOf(b.top, columns, withMPI, func(g centre.Group) document.Row {
			flops := document.Measured(g.FlopRate, func(rate float64) string { return words.Prefixed(rate, "") })
			return document.Row{Values: []document.Value{
				groupName(b.By, g), percent(g.PointToPointShare), percent(g.CollectiveShare), percent(g.IOShare),
				size(g.BytesSent), quantity(g.MessageRate), size(g.MeanMessageBytes), quantity(g.IPC).Estimated(), flops,
			}}
		}),
	}
}

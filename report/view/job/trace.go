package job

import (
	"cmp"
	"fmt"
	"slices"

	"commprof/analysis/summary"
	"commprof/internal/stats"
	"commprof/internal/words"
	"commprof/profile"
	"commprof/report/document"
	"commprof/report/view/reasons"
)

// networkAnswer says whether a faster network would help, or how to find out.
func networkAnswer(report *summary.Report, e edition) string {
	if answer := report.FasterNetwork(); answer != nil {
		return savingWords(answer, len(report.Worlds))
	}
	for _, world := range report.Worlds {
		if world.Trace != nil && !report.Running {
			return "The trace does not show what a faster network would save: " +
				document.Name(reasons.ReplayFailure(world.Trace.Why)) + "."
		}
	}
	switch {
	case !e.advises || !report.WorthTracing():
		return ""
	case report.Job.ID == 0:
		return "Would a faster network help? Run it --with trace to find out."
	default:
		return "Would a faster network help? Run it with --profile-comm=trace to find out."
	}
}

// savingWords gives the saving in seconds, as a share of the run time would be a second whole beside the split's.
func savingWords(n *summary.FasterNetwork, runs int) string {
	if n.TooLittle {
		return traceScope(n.Cut) + " That is too little to tell what a faster network would save."
	}
	measured := words.Time(n.MeasuredSeconds)
	of := "the " + measured + " that it ran"
	if runs > 1 {
		of = fmt.Sprintf("the %s of %sthe %d runs%s", measured, document.OnlyIf(n.Runs < runs, fmt.Sprint(n.Runs, " of ")), runs,
			document.OnlyIf(n.Cut != nil, ", as far as their traces go"))
	} else if n.Cut != nil {
		of = fmt.Sprintf("the first %s of the run's %s: %s", measured, words.Time(n.Cut.Seconds), whyCut(n.Cut.Trace.End))
	}
	saved := "next to nothing"
	if stats.ShareOf(n.SavedSeconds, n.MeasuredSeconds) >= slightShare {
		saved = words.Time(n.SavedSeconds)
	}
	return document.Joined(" ",
		fmt.Sprintf("An infinitely fast network would save %s of %s.", saved, of),
		document.OnlyIf(n.Unmodelled != "", fmt.Sprintf("It may be more: calls that cannot be modelled, chiefly %s, keep their %s.",
			short(n.Unmodelled), words.Percent(n.UnmodelledShare))),
		map[summary.Comparison]string{
			summary.MoreThanTransfer: "That is more than the time of transfer, because other ranks wait while it lasts.",
			summary.LessThanTransfer: "That is less than the time of transfer, because the ranks would then wait for others instead.",
			summary.WaitingStays:     "Most of the waiting would stay.",
		}[n.Comparison],
		map[summary.Caveat]string{
			summary.SharedCores: "But ranks shared cores, and their time without one during a call counts as the network's.",
			summary.OneNode:     "The ranks were on one node, so that is MPI's own work and copying.",
		}[n.Caveat])
}

func whyCut(end profile.TraceEnd) string {
	known := map[profile.TraceEnd]string{profile.TraceCapped: "the trace reached its size limit", profile.TraceKilled: "a rank was killed"}
	return cmp.Or(known[end], "the trace stops there")
}

// traceLine is for the glance.
func traceLine(world *summary.World) string {
	replay := world.Replay()
	if replay == nil {
		return ""
	}
	line := fmt.Sprintf("serialisation %s and transfer %s efficient", words.Percent(replay.Serialisation), words.Percent(replay.Transfer))
	if len(replay.CriticalPath) > 0 {
		step := replay.CriticalPath[0]
		part, seconds := "computing before", step.ComputeSeconds
		if step.InCallSeconds > seconds {
			part, seconds = "in", step.InCallSeconds
		}
		line += fmt.Sprintf("; the critical path is %s %s %s at %s",
			percentOf(seconds, replay.PathSeconds), part, short(step.Call), Where(step.Place))
	}
	return line
}

// traceScope says what the replay's figures cover, if that is not what the others do.
func traceScope(world *summary.World) string {
	switch replay := world.Replay(); {
	case replay == nil || world.ExactReplay() != nil:
		return ""
	case replay.Prefix:
		return fmt.Sprintf("The trace covers only the first %s of the run's %s: %s.",
			words.Time(replay.MeasuredSeconds), words.Time(world.Seconds), whyCut(world.Trace.End))
	default:
		return "The trace includes the time for which profiling was paused, and the other figures do not."
	}
}

func traceSections(world *summary.World) []document.Section {
	if replay := world.Replay(); replay != nil {
		return []document.Section{waitStateSection(world, replay), criticalPathSection(world, replay), notModelledSection(world, replay)}
	}
	return nil
}

func waitStateSection(world *summary.World, replay *summary.Replayed) document.Section {
	table := document.Table{Sortable: true}
	table.Columns = document.Headings(3, "Called from", "Call", "Waits for a", "Of rank time", "Waiting", "Waits")
	for i, wait := range document.First(replay.Waits, document.MostRows) {
		share := shareOf(wait.Seconds, replay.RankSeconds)
		if i >= leastRows/2 && share.Order < slightShare {
			break
		}
		row := table.Add(append(siteValues(wait.Place, wait.Call),
			document.NameValue(wait.Kind), share, rankMean(world, wait.Seconds), document.CountValue(wait.Count))...)
		row.Bar = document.Bar(document.Waiting, wait.Seconds, replay.Waits[0].Seconds)
	}
	text := fmt.Sprintf("The ranks waited for each other for %s of their time.", percentOf(replay.WaitSeconds, replay.RankSeconds))
	if scope := traceScope(world); scope != "" {
		text += " " + scope + " So the split and the figures marked ~ use the profile's estimate."
	}
	return document.Section{
		Heading: "Wait states",
		Blocks:  slices.Insert(tabled("", "", table, len(replay.Waits)).Blocks, 0, document.Block(document.Paragraph(text))),
		About: "From the trace, and not an estimate: the time in a call until the other rank made its own. A late sender holds up a " +
			"receive, a late receiver a large or synchronous send, and a late member a collective. Times are the mean rank's.",
	}
}

func criticalPathSection(world *summary.World, replay *summary.Replayed) document.Section {
	table := document.Table{
		Columns: document.Headings(2, "Called from", "Call", "Of path", "Before it", "In it"), Sortable: true,
		Key: []document.Key{{Role: document.Outside, Label: "computing before the call"}, {Role: document.InMPI, Label: "in the call"}},
	}
	for i, step := range document.First(replay.CriticalPath, document.MostRows) {
		if longest := replay.CriticalPath[0].Share * replay.PathSeconds; i < leastRows/2 || step.Share >= 5*slightShare {
			row := table.Add(append(siteValues(step.Place, step.Call),
				document.ShareValue(step.Share), document.TimeValue(step.ComputeSeconds), document.TimeValue(step.InCallSeconds))...)
			row.Bar = []document.Slice{
				slice(document.Outside, step.ComputeSeconds, longest), slice(document.InMPI, step.InCallSeconds, longest),
			}
		}
	}
	section := tabled("Critical path", "The chain of work and messages, from rank to rank, that set the run time. "+
		"Only what is on it can shorten the run. Computing is put down to the call that it leads up to.", table, len(replay.CriticalPath))
	if len(section.Blocks) > 0 {
		text := fmt.Sprintf("Of the path's %s, %s is computing and %s is in MPI.",
			words.Time(replay.PathSeconds), words.Percent(1-replay.PathInMPI), words.Percent(replay.PathInMPI))
		section.Blocks = slices.Insert(section.Blocks, 0, document.Block(document.Paragraph(document.Joined(" ", text, traceScope(world)))))
	}
	return section
}

func notModelledSection(world *summary.World, replay *summary.Replayed) document.Section {
	table := document.Table{Columns: document.Headings(1, "Call", "Of rank time", "Time", "Calls")}
	for _, call := range document.First(replay.NotModelled, leastRows) {
		if share := shareOf(call.Seconds, replay.RankSeconds); share.Order >= slightShare {
			table.Add(document.NameValue(call.Call), share, rankMean(world, call.Seconds), document.CountValue(call.Count))
		}
	}
	return tabled("Not modelled", "These calls keep their measured time on the infinitely fast network, so they count against "+
		"serialisation, and any waiting in them is not among the wait states.", table, len(replay.NotModelled))
}

package job

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/profile"
	"commprof/report/document"
)

// A share of all time that is worth a sentence.
const notableShare = 0.05

// replays sums the runs whose traces were replayed. Shares of the run time weigh each by its ranks, as the split does.
type replays struct {
	times
	measured, ideal         float64
	span, saved, unmodelled float64        // summed over ranks
	cut                     *summary.World // the first whose trace covers only its start
	longestUnmodelled       summary.Unmodelled
	spread, crowded         bool
}

func replaysOf(worlds []summary.World) (sum replays) {
	for i := range worlds {
		world := &worlds[i]
		replay, ranks := world.Replay(), float64(world.Ranks)
		if replay == nil {
			continue
		}
		sum.add(worldTimes(world))
		sum.measured, sum.ideal = sum.measured+replay.MeasuredSeconds, sum.ideal+replay.IdealSeconds
		sum.span, sum.saved = sum.span+ranks*replay.MeasuredSeconds, sum.saved+ranks*(replay.MeasuredSeconds-replay.IdealSeconds)
		sum.unmodelled += replay.NotModelledSeconds
		if replay.Prefix && sum.cut == nil {
			sum.cut = world
		}
		for _, call := range document.First(replay.NotModelled, 1) {
			if call.Seconds > sum.longestUnmodelled.Seconds {
				sum.longestUnmodelled = call
			}
		}
		sum.spread = sum.spread || world.Nodes > 1
		sum.crowded = sum.crowded || world.Usage != nil && world.Usage.QueuedSeconds.Mean > 2*notableShare*world.Seconds
	}
	return sum
}

// networkAnswer says whether a faster network would help, or how to find out.
func networkAnswer(report *summary.Report, all times, e edition) string {
	if sum := replaysOf(report.Worlds); sum.runs > 0 {
		return sum.answer(len(report.Worlds))
	}
	for _, world := range report.Worlds {
		if world.Trace != nil && !report.Running {
			return "The trace does not show what a faster network would save: " + strings.TrimSuffix(document.Plain(world.Trace.Failure, document.CommandLength), ".") + "."
		}
	}
	const muchInMPI = 0.2
	if report.TraceWanted || !e.advises || report.Running || !report.Complete || report.Health == summary.Healthy ||
		words.ShareOf(all.inMPI-all.fileIO, all.all) < muchInMPI || !slices.ContainsFunc(report.Worlds, func(world summary.World) bool { return world.Ranks > 1 }) {
		return ""
	}
	if report.Job.ID == 0 {
		return "Would a faster network help? Run it --with trace to find out."
	}
	return "Would a faster network help? Run it with --profile-comm=trace to find out."
}

func (r replays) answer(runs int) string {
	saving := words.ShareOf(r.saved, r.span)
	of := "of the run time"
	switch {
	case runs > 1:
		of = fmt.Sprintf("of the time of %s%d runs%s", document.OnlyIf(r.runs < runs, fmt.Sprint(r.runs, " of "))+"the ", runs, document.OnlyIf(r.cut != nil, ", as far as their traces go"))
	case r.cut != nil && r.cut.Trace.End != profile.TraceCapped && r.cut.Replay().CoveredShare < 2*notableShare: // a start that ended so may be unlike the rest
		return traceScope(r.cut) + " That is too little to tell what a faster network would save."
	case r.cut != nil:
		of = fmt.Sprintf("of the first %s, which is %s of the run: %s", words.Time(r.measured), words.Percent(r.cut.Replay().CoveredShare), whyCut(r.cut.Trace.End))
	case saving >= 0.001:
		of += fmt.Sprintf(" (%s of %s)", words.Time(r.measured-r.ideal), words.Time(r.measured))
	}
	sentences := []string{fmt.Sprintf("An infinitely fast network would save %s %s.", words.Percent(saving), of)}
	if unmodelled := words.ShareOf(r.unmodelled, r.span); unmodelled >= notableShare {
		sentences = append(sentences, fmt.Sprintf("It may be more: calls that cannot be modelled, chiefly %s, keep their %s of the time.",
			document.Plain(r.longestUnmodelled.Call, document.NameLength), words.Percent(unmodelled)))
	} else if r.isExact() && !r.crowded {
		sentences = append(sentences, r.againstTheSplit(saving))
	}
	switch {
	case r.crowded && saving >= notableShare:
		sentences = append(sentences, "But ranks shared cores, and their time without one during a call counts as the network's.")
	case !r.spread && saving >= notableShare:
		sentences = append(sentences, "The ranks were on one node, so that is MPI's own work and copying.")
	}
	return document.Joined(" ", sentences...)
}

// againstTheSplit explains a saving that is far from the share of transfer.
func (r replays) againstTheSplit(saving float64) string {
	transfer, waiting := words.ShareOf(r.inMPI-r.waiting, r.all), words.ShareOf(r.waiting, r.all)
	switch {
	case saving > transfer+notableShare:
		return "That is more than the share of transfer, because other ranks wait while it lasts."
	case saving < transfer-notableShare:
		return "That is less than the share of transfer, because the ranks would then wait for others instead."
	case waiting > 2*notableShare:
		return "Most of the waiting would stay."
	default:
		return ""
	}
}

func whyCut(end profile.TraceEnd) string {
	switch end {
	case profile.TraceCapped:
		return "the trace reached its size limit"
	case profile.TraceKilled:
		return "a rank was killed"
	default:
		return "the trace stops there"
	}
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
		line += fmt.Sprintf("; the critical path is %s %s %s at %s", words.Percent(step.Share*words.ShareOf(seconds, step.ComputeSeconds+step.InCallSeconds)),
			part, document.Plain(step.Call, document.NameLength), document.Where(step.Place))
	}
	return line
}

// traceScope says what the replay's figures cover, if that is not what the others do.
func traceScope(world *summary.World) string {
	switch replay := world.Replay(); {
	case replay == nil || world.ExactReplay() != nil:
		return ""
	case replay.Prefix:
		return fmt.Sprintf("The trace covers only the first %s, %s of the run: %s.", words.Time(replay.MeasuredSeconds), words.Percent(replay.CoveredShare), whyCut(world.Trace.End))
	default:
		return "The trace includes the time for which profiling was paused, and the other figures do not."
	}
}

// untracedWaiting is the estimate for the calls that a replay does not model, such as MPI_Win_fence, if that is worth telling.
func untracedWaiting(world *summary.World) (seconds float64) {
	calls := callsByName(world)
	for _, kept := range world.Replay().NotModelled {
		if call := calls[kept.Call]; call.WaitSeconds != nil {
			seconds += *call.WaitSeconds * words.ShareOf(kept.Seconds, call.Seconds)
		}
	}
	if seconds < world.RankSeconds/100 {
		return 0
	}
	return seconds
}

func waitStateSection(world *summary.World) document.Section {
	replay := world.Replay()
	if replay == nil {
		return document.Section{}
	}
	span := replay.MeasuredSeconds * float64(world.Ranks)
	if world.ExactReplay() != nil {
		span = world.RankSeconds
	}
	section := document.Section{Heading: "Wait states", About: "From the trace, and not an estimate: the time in a call until the other rank made its own. " +
		"A late sender holds up a receive, a late receiver a large or synchronous send, and a late member a collective. Times are the mean rank's."}
	table := document.Table{Columns: document.Headings(3, "Called from", "Call", "Waits for a", "Of all time", "Waiting", "Waits"), Sortable: true}
	for i, wait := range document.First(replay.Waits, document.MostRows) {
		if i >= leastRows/2 && words.ShareOf(wait.Seconds, span) < slightShare {
			break
		}
		table.Add(document.Value{Text: document.Where(wait.Place)}, document.NameValue(wait.Call), document.NameValue(wait.Kind), document.ShareValue(words.ShareOf(wait.Seconds, span)),
			document.TimeValue(perRank(world, wait.Seconds)), document.CountValue(wait.Count)).Bar = []document.Slice{{Share: words.ShareOf(wait.Seconds, replay.Waits[0].Seconds), Role: document.Waiting}}
	}
	exact := words.ShareOf(replay.WaitSeconds, span)
	text := fmt.Sprintf("The ranks waited for each other for %s of the time.", words.Percent(exact))
	text = document.Joined(" ", text, traceScope(world))
	if estimate := words.ShareOf(world.WaitSeconds, world.RankSeconds); math.Abs(estimate-exact) > max(0.005, exact/10) {
		why := "It cannot see waiting that even the fastest like call had, or that was spent polling."
		switch {
		case world.ExactReplay() == nil:
			why = "It covers another span of time than the trace."
		case untracedWaiting(world) > 0:
			why = "It includes calls that are not modelled."
		case estimate > exact:
			why = "It takes all time beyond that of the fastest like call for waiting, slow transfers too."
		}
		text += fmt.Sprintf(" Figures marked ~ use the profile's estimate, which is %s. %s", document.EstimatedShare(estimate), why)
	}
	if section.Blocks = []document.Block{document.Paragraph(text)}; len(table.Rows) > 0 {
		section.Blocks = slices.Concat(section.Blocks, []document.Block{table}, document.LeftOut(len(table.Rows), len(replay.Waits)))
	}
	return section
}

func criticalPathSection(world *summary.World) document.Section {
	replay := world.Replay()
	if replay == nil || len(replay.CriticalPath) == 0 {
		return document.Section{}
	}
	table := document.Table{Columns: document.Headings(2, "Called from", "Call", "Of path", "Before it", "In it"), Sortable: true, Key: []document.Key{{Role: document.Outside, Label: "computing before the call"}, {Role: document.InMPI, Label: "in the call"}}}
	longest := replay.CriticalPath[0].ComputeSeconds + replay.CriticalPath[0].InCallSeconds
	var compute, all float64
	for i, step := range replay.CriticalPath {
		compute, all = compute+step.ComputeSeconds, all+step.ComputeSeconds+step.InCallSeconds
		if i < leastRows/2 || i < document.MostRows && step.Share >= 5*slightShare {
			table.Add(document.Value{Text: document.Where(step.Place)}, document.NameValue(step.Call), document.ShareValue(step.Share), document.TimeValue(step.ComputeSeconds), document.TimeValue(step.InCallSeconds)).
				Bar = []document.Slice{{Share: words.ShareOf(step.ComputeSeconds, longest), Role: document.Outside}, {Share: words.ShareOf(step.InCallSeconds, longest), Role: document.InMPI}}
		}
	}
	text := fmt.Sprintf("Of the path's %s, %s is computing and %s is in MPI.", words.Time(all), words.Percent(words.ShareOf(compute, all)), words.Percent(words.ShareOf(all-compute, all)))
	return document.Section{
		Heading: "Critical path", Blocks: append([]document.Block{document.Paragraph(document.Joined(" ", text, traceScope(world))), table}, document.LeftOut(len(table.Rows), len(replay.CriticalPath))...),
		About: "The chain of work and messages, from rank to rank, that set the run time. Only what is on it can shorten the run. Computing is put down to the call that it leads up to.",
	}
}

func notModelledSection(world *summary.World) document.Section {
	replay := world.Replay()
	if replay == nil {
		return document.Section{}
	}
	table := document.Table{Columns: document.Headings(1, "Call", "Of all time", "Time", "Calls")}
	for _, call := range document.First(replay.NotModelled, leastRows) {
		if share := words.ShareOf(call.Seconds, replay.MeasuredSeconds*float64(world.Ranks)); share >= slightShare {
			table.Add(document.NameValue(call.Call), document.ShareValue(share), document.TimeValue(perRank(world, call.Seconds)), document.CountValue(call.Count))
		}
	}
	if len(table.Rows) == 0 {
		return document.Section{}
	}
	return document.Section{
		Heading: "Not modelled", Blocks: append([]document.Block{table}, document.LeftOut(len(table.Rows), len(replay.NotModelled))...),
		About: "These calls keep their measured time on the infinitely fast network, so they count against serialisation, and any waiting in them is not among the wait states.",
	}
}

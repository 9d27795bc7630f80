package job

import (
	"fmt"
	"slices"

	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/profile"
	"commprof/report/document"
)

// times sums runs. The first four are summed over ranks too.
type times struct {
	all, inMPI, waiting, paused float64
	polling, fileIO, asleep     float64 // summed over ranks as well
	run, starting, ending       float64
	runs, exactRuns             int // in the latter, the waiting is from a trace
	hasWaits, hasUntimed        bool
}

func (t *times) add(other times) {
	t.all, t.inMPI, t.waiting, t.paused = t.all+other.all, t.inMPI+other.inMPI, t.waiting+other.waiting, t.paused+other.paused
	t.run, t.starting, t.ending, t.runs = t.run+other.run, t.starting+other.starting, t.ending+other.ending, t.runs+other.runs
	t.polling, t.fileIO, t.asleep = t.polling+other.polling, t.fileIO+other.fileIO, t.asleep+other.asleep
	t.hasWaits, t.hasUntimed, t.exactRuns = t.hasWaits || other.hasWaits, t.hasUntimed || other.hasUntimed, t.exactRuns+other.exactRuns
}

func worldTimes(world *summary.World) times {
	t := times{
		all: world.RankSeconds, inMPI: world.MPISeconds, waiting: world.WaitSeconds, paused: world.PausedSeconds,
		run: world.Seconds, starting: world.InitSeconds, ending: world.FinalizeSeconds, runs: 1, hasWaits: hasWaits(&world.Figures),
		hasUntimed: slices.ContainsFunc(world.Calls, func(call summary.Call) bool { return call.Untimed > 0 }),
	}
	if replay := world.ExactReplay(); replay != nil {
		estimated := untracedWaiting(world)
		if t.waiting, t.hasWaits = min(replay.WaitSeconds+estimated, t.inMPI), true; estimated == 0 {
			t.exactRuns = 1
		}
	}
	for _, call := range world.Calls {
		switch call.Family {
		case profile.FamilyPoll:
			t.polling += call.Seconds
		case profile.FamilyIO:
			t.fileIO += call.Seconds
		}
	}
	if world.Usage != nil && !world.Uses.GPU && !world.Uses.OpenMP {
		t.asleep = max(0, world.Usage.BlockedSeconds.Mean*float64(world.MeasuredRanks)-world.MPISeconds-world.PausedSeconds)
	}
	return t
}

func timesOf(groups []group) times {
	var sum times
	for _, g := range groups {
		sum.add(g.times)
	}
	return sum
}

func hasWaits(figures *summary.Figures) bool {
	return slices.ContainsFunc(figures.Calls, func(call summary.Call) bool { return call.WaitSeconds != nil })
}

// bar divides a length as the time is divided.
func (t times) bar(length float64) []document.Slice {
	inMPI, waiting := words.ShareOf(t.inMPI, t.all), words.ShareOf(min(t.waiting, t.inMPI), t.all)
	return []document.Slice{{Share: length * (1 - inMPI), Role: document.Outside}, {Share: length * waiting, Role: document.Waiting}, {Share: length * (inMPI - waiting), Role: document.InMPI}}
}

func (t times) waitValue() document.Value {
	if !t.hasWaits {
		return document.Dash()
	}
	return t.share(words.ShareOf(t.waiting, t.all))
}

// share writes one that depends on the waiting.
func (t times) share(share float64) document.Value {
	return document.ShareValue(share).EstimatedIf(!t.isExact())
}

func (t times) isExact() bool { return t.runs > 0 && t.exactRuns == t.runs }

func (t times) key() []document.Key {
	if !t.hasWaits {
		return []document.Key{{Role: document.Outside, Label: "outside MPI"}, {Role: document.InMPI, Label: "in MPI"}}
	}
	return []document.Key{{Role: document.Outside, Label: "outside MPI"}, {Role: document.Waiting, Label: "waiting in MPI"}, {Role: document.InMPI, Label: "transfer in MPI"}}
}

// restOfMPI is the time in MPI that is not known to be waiting. It goes by the name of its larger part.
func (t times) restOfMPI(slice document.Slice) document.Part {
	part := document.Part{Slice: slice, Label: "Transfer in MPI", Value: t.share(slice.Share).Text, Meaning: "moving data, and MPI's own work"}
	switch half := (t.inMPI - t.waiting) / 2; {
	case t.polling > half:
		part.Label, part.Meaning = "Polling in MPI", "tests and probes, and some transfer"
	case t.fileIO > half:
		part.Label, part.Meaning = "File I/O in MPI", "and some transfer"
	}
	return part
}

func splitOf(t times) *document.Split {
	bar := t.bar(1)
	split := &document.Split{Parts: []document.Part{{Slice: bar[0], Label: "Outside MPI", Value: words.Percent(bar[0].Share), Meaning: "your program's own work"}}}
	if t.hasWaits {
		split.Parts = append(split.Parts,
			document.Part{Slice: bar[1], Label: "Waiting in MPI", Value: t.share(bar[1].Share).Text, Meaning: "for a rank that is late"},
			t.restOfMPI(bar[2]))
	} else {
		split.Parts = append(split.Parts, document.Part{Slice: bar[2], Label: "In MPI", Value: words.Percent(bar[2].Share), Meaning: "moving data, or waiting for it"})
	}

	span := words.Time(t.run)
	if t.runs > 1 {
		span = fmt.Sprintf("%s in %s", span, words.Counted(t.runs, "MPI run"))
	}
	split.Note = fmt.Sprintf("Shares of %s, without MPI's start-up (%s)%s.",
		span, words.Time(t.starting), document.OnlyIf(t.ending > 0, " and shut-down ("+words.Time(t.ending)+")"))
	if t.isExact() {
		split.Note += " The waiting is from the trace."
	}
	if t.paused > 0 {
		split.Note += fmt.Sprintf(" Profiling was paused for %s of the time, which is left out.", words.Percent(words.ShareOf(t.paused, t.paused+t.all)))
	}
	split.Key = document.OnlyIf(t.hasWaits || t.hasUntimed, "~ marks an estimate.")
	return split
}

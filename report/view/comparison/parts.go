package comparison

import (
	"fmt"
	"math"

	"commprof/analysis/compare"
	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/report/document"
)

// Part is the time that one change explains.
type Part struct {
	compare.Part
	Title    string   `json:"title"`
	Text     string   `json:"text,omitempty"`
	Suspects []string `json:"possible_causes,omitempty"`
}

func partOf(part compare.Part) Part {
	p := Part{Part: part}
	switch evidence := part.Evidence.(type) {
	case compare.Work:
		p.Title, p.Text = p.either("More computation", "Less computation"), workText(evidence)
	case compare.Lateness:
		p.Title, p.Text = p.either(document.Pick(len(p.Ranks), "A late rank", "Late ranks"), "Better balance"), p.lateText(evidence)
	case compare.CallChange:
		p.Title, p.Text = p.callWords(evidence)
	case compare.Pauses:
		p.Title = p.either("Longer pauses", "Shorter pauses")
		p.Text = "The time for which MPI_Pcontrol had switched profiling off went " +
			fromTo(compare.Pair[float64](evidence), words.Time) + "."
	case compare.RunCounts:
		p.Title, p.Text = p.either("More runs", "Fewer runs"), fmt.Sprintf("The number of runs went from %d to %d.", evidence.A, evidence.B)
		if isLone(part) {
			letter, runs := p.either("B", "A"), words.Counted(evidence.A+evidence.B, "run")
			p.Title = "Only in " + letter
			p.Text = fmt.Sprintf("Only %s has %s of %s on %s.", letter, runs, p.Program, words.Counted(evidence.Ranks, "rank"))
		}
	default:
		p.Title = map[compare.Cause]string{compare.WithinNoise: "Within noise", compare.Others: "Smaller changes"}[p.Cause]
	}
	for _, change := range part.Suspects {
		p.Suspects = append(p.Suspects, changeOf(change).asSuspect())
	}
	return p
}

// isLone reports whether a part is a program that only one job ran.
func isLone(part compare.Part) bool {
	counts, _ := part.Evidence.(compare.RunCounts)
	return counts.Ranks > 0
}

// either chooses by whether the part makes B take more time or less.
func (p Part) either(more, less string) string {
	if p.Seconds < 0 {
		return less
	}
	return more
}

func fromTo(pair compare.Pair[float64], format func(float64) string) string {
	return "from " + format(pair.A) + " to " + format(pair.B)
}

func workText(work compare.Work) string {
	summed := compare.Pair[float64]{A: work.Outside.A * float64(work.Ranks.A), B: work.Outside.B * float64(work.Ranks.B)}
	return document.Joined(" ", "The mean rank's time outside MPI went "+fromTo(work.Outside, words.Time)+".",
		document.OnlyIf(work.Ranks.A != work.Ranks.B, "Summed over ranks, it went "+fromTo(summed, words.Time)+"."),
		document.OnlyIf(work.InProportion, "Its number of calls changed in proportion, as with another number of steps."),
		document.OnlyIf(work.Region != "", "Most of the change is in the region "+work.Region+"."),
		document.OnlyIf(work.Asleep, "Most of the change is time asleep, as for file I/O or a GPU."))
}

func (p Part) lateText(late compare.Lateness) string {
	who := document.Joined(" on ", document.Pick(len(p.Ranks), "rank ", "ranks ")+rankList(p.Ranks), late.Node)
	text := fmt.Sprintf("In %s, %s spent %s outside MPI, and the median rank %s: load imbalance.",
		p.either("B", "A"), who, words.Time(late.Most), words.Time(late.Median))
	return text + document.OnlyIf(p.Call != "", " The others waited in "+p.site()+".") +
		document.OnlyIf(late.NewNode, " A did not run on "+late.Node+".")
}

func (p Part) site() string {
	switch {
	case p.Several:
		return p.Call + " at several places"
	case p.Place == nil || *p.Place == summary.Place{Function: "other"}:
		return p.Call
	case p.File == "":
		return p.Call + " in " + p.Function
	default:
		return p.Call + " at " + document.FileAndLine(*p.Place) + " in " + p.Function
	}
}

func (p Part) callWords(change compare.CallChange) (title, text string) {
	title, text = p.either("Slower calls", "Faster calls"), p.site()+": "+measured(change)+"."
	switch {
	case p.Cause == compare.CallCount && change.PointToPoint:
		title = p.either("More messages", "Fewer messages")
	case p.Cause == compare.CallCount:
		title = p.either("More calls", "Fewer calls")
	case p.Cause == compare.MessageSize:
		title = p.either("Larger messages", "Smaller messages")
	case change.Killed && change.Measure == compare.SecondsToEnd:
		title, text = "Uneven ends", "Ranks were killed, and "+measured(change)+"."
	case change.Killed && change.Waiting:
		text += " The change looks like waiting, perhaps for a rank that had died."
	case change.Waiting:
		text += " The change looks like waiting, as for ranks that take turns to be late, or a busy network."
	}
	return title, text
}

func measured(change compare.CallChange) string {
	counts, bytes, seconds := fromTo(change.Went, amount), fromTo(change.Went, document.FloatSize), fromTo(change.Went, words.Time)
	each := "the time of each call went " + seconds + ", and a rank's calls " + fromTo(change.Calls, amount)
	if amount(change.Calls.A) == amount(change.Calls.B) {
		each = "the same number of calls, and the time of each went " + seconds
	}
	return map[compare.Measure]string{
		compare.CallsOfRank:    "a rank's calls went " + counts,
		compare.MessagesOfRank: "a rank's messages, in the whole run, went " + counts,
		compare.BytesOfCall:    "the bytes of a call went " + bytes,
		compare.BytesOfMessage: "the mean message of the whole run went " + bytes,
		compare.SecondsOfCall:  each,
		compare.SecondsOfRank:  "a rank's time in it went " + seconds,
		compare.SecondsToEnd:   "the wait for the last rank to end went " + seconds,
	}[change.Measure]
}

func amount(count float64) string {
	if count < 10 {
		return fmt.Sprintf("%.2g", count)
	}
	return words.Grouped(uint64(math.Round(count)))
}

package compare

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/profile"
)

// Part is the time that one change explains.
type Part struct {
	Cause   Cause    `json:"cause"`
	Title   string   `json:"title"`
	Seconds float64  `json:"seconds"` // that B takes more
	Share   *float64 `json:"share"`   // of the difference; null if that is within noise
	Text    string   `json:"text,omitempty"`
	Program string   `json:"program,omitempty"`
	Call    string   `json:"call,omitempty"` // and its place, where most of the time goes
	*summary.Place
	Ranks    []int    `json:"ranks,omitempty"` // the late ones
	Suspects []string `json:"possible_causes,omitempty"`
}

// Cause is the sort of a part, whichever way it goes.
type Cause string

// The causes.
const (
	Computation Cause = "computation"  // all ranks' time outside MPI
	Imbalance   Cause = "imbalance"    // some ranks' time outside MPI
	CallCount   Cause = "call-count"   // the number of calls or messages
	MessageSize Cause = "message-size" // their bytes
	CallSpeed   Cause = "call-speed"   // the time of calls, which neither explains
	Paused      Cause = "paused"
	Runs        Cause = "runs" // how often a program ran
	Others      Cause = "others"
	WithinNoise Cause = "noise"
)

func partOf(cause Cause, seconds float64, more, less string) Part {
	if seconds < 0 {
		more = less
	}
	return Part{Cause: cause, Title: more, Seconds: seconds}
}

func lonePart(pair Pair[group]) Part {
	part, lone, letter := partOf(Runs, Growth(both(pair, group.seconds)), "Only in B", "Only in A"), pair.B, "B"
	if lone == nil {
		lone, letter = pair.A, "A"
	}
	part.Program = lone[0].Program
	part.Text = fmt.Sprintf("Only %s has %s of %s on %s.", letter, words.Counted(len(lone), "run"), part.Program, words.Counted(lone[0].Ranks, "rank"))
	return part
}

// parts add up to the difference in the time of all the program's runs.
func (m match) parts(p Program) []Part {
	loads, paused := both(m.budgets, func(b budget) load { return b.load }), both(m.budgets, func(b budget) float64 { return b.paused })
	shared := sharedGrowth(loads)
	pauses := partOf(Paused, Growth(paused), "Longer pauses", "Shorter pauses")
	pauses.Text = "The time for which MPI_Pcontrol had switched profiling off went " + fromTo(paused, words.Time) + "."
	parts := append(m.callParts(p), m.computation(p, shared), m.imbalance(p, loads.B.most-loads.A.most-shared), pauses)
	for i := range parts {
		parts[i].Seconds *= float64(p.Runs.B)
	}
	runs := partOf(Runs, float64(p.Runs.B-p.Runs.A)*p.Seconds.A, "More runs", "Fewer runs")
	runs.Text = fmt.Sprintf("The number of runs went from %d to %d.", p.Runs.A, p.Runs.B)
	parts = append(parts, runs)
	for i := range parts {
		parts[i].Program = p.Name.B
	}
	return parts
}

// sharedGrowth is the part of the busiest rank's growth that the ranks have in common, as an amount or in proportion.
// The mean alone would blame all for one late rank, and the median alone would take work that has moved for work that has gone.
func sharedGrowth(l Pair[load]) float64 {
	agreed := func(x, y float64) float64 { return max(min(x, y), min(max(x, y), 0)) } // the nearer to 0, or 0 if their signs differ
	amount := agreed(l.B.median-l.A.median, l.B.mean-l.A.mean)
	inProportion := amount
	if l.A.median > 0 {
		inProportion = l.A.most * agreed(l.B.median/l.A.median-1, l.B.mean/l.A.mean-1)
	}
	return max(min(amount, inProportion), min(max(amount, inProportion), l.B.most-l.A.most))
}

func (m match) computation(p Program, seconds float64) Part {
	part := partOf(Computation, seconds, "More computation", "Less computation")
	part.Text = "The mean rank's time outside MPI went " + fromTo(p.Outside, words.Time) + "."
	if p.Ranks.A != p.Ranks.B {
		part.Text += " Summed over ranks, it went " + fromTo(Pair[float64]{p.Outside.A * float64(p.Ranks.A), p.Outside.B * float64(p.Ranks.B)}, words.Time) + "."
	}
	if calls := m.steadyCalls(); p.Name.A == p.Name.B && calls.A > 0 && math.Abs(Growth(calls)/calls.A/(Growth(p.Outside)/p.Outside.A)-1) < 0.2 {
		part.Text += " Its number of calls changed in proportion, as with another number of steps."
	}
	// The innermost region that has most of it.
	var region string
	for _, r := range p.Regions {
		if Growth(r.outside)/Growth(p.Outside) > 0.5 && len(r.Name) > len(region) {
			region = r.Name
		}
	}
	if region != "" {
		part.Text += " Most of the change is in the region " + region + "."
	}
	if m.typical.A.Usage != nil && m.typical.B.Usage != nil {
		// A library may sleep while it waits, so sleep counts only where MPI's time cannot hold it.
		asleep := Growth(both(m.typical, func(r run) float64 { return max(0, r.Usage.BlockedSeconds.Mean-r.perRank(r.MPISeconds)) }))
		if asleep/seconds > 0.5 {
			part.Text += " Most of the change is time asleep, as for file I/O or a GPU."
		}
	}
	part.Suspects = suspects(p.Changes, OfContention, OfRanks, OfArguments, OfBuild, OfCPUs, OfModules, OfNodes)
	return part
}

func (m match) imbalance(p Program, seconds float64) Part {
	part, uneven, letter := partOf(Imbalance, seconds, "Late ranks", "Better balance"), m.typical.B, "B"
	if seconds < 0 {
		uneven, letter = m.typical.A, "A"
	}
	l, nodes := loadOf(uneven), map[string]bool{}
	var node string
	for _, rank := range uneven.PerRank {
		if rank.Outside() >= l.most-min(math.Abs(seconds), l.most-l.median)/2 {
			part.Ranks, nodes[rank.Node], node = append(part.Ranks, rank.Rank), true, rank.Node
		}
	}
	who := "ranks " + rankList(part.Ranks)
	if len(part.Ranks) == 1 {
		who, part.Title = "rank "+rankList(part.Ranks), strings.Replace(part.Title, "Late ranks", "A late rank", 1)
	}
	if len(nodes) == 1 && uneven.Nodes > 1 {
		who += " on " + node
	}
	part.Text = fmt.Sprintf("In %s, %s spent %s outside MPI, and the median rank %s: load imbalance.", letter, who, words.Time(l.most), words.Time(l.median))
	waited := func(s site) float64 { return (s.costs.B.forLoad - s.costs.A.forLoad) * seconds }
	if most := slices.MaxFunc(m.sites, func(a, b site) int { return cmp.Compare(waited(a), waited(b)) }); waited(most) > 0 {
		part.locate(most)
		part.Text += " The others waited in " + most.described() + "."
	}
	if len(nodes) == 1 && uneven.Nodes > 1 && seconds > 0 && !slices.Contains(m.typical.A.nodes(), node) {
		part.Text += " A did not run on " + node + "."
	}
	part.Suspects = suspects(p.Changes, OfContention, OfRanks, OfArguments, OfBuild, OfCPUs)
	return part
}

func (p *Part) locate(s site) {
	if p.Call = s.call; s.family != profile.FamilyLifecycle {
		p.Place = new(s.shown())
	}
}

func (s site) described() string {
	switch place := s.shown(); {
	case s.several:
		return s.call + " at several places"
	case place == summary.Place{Function: "other"}:
		return s.call
	case place.File == "":
		return s.call + " in " + place.Function
	default:
		return fmt.Sprintf("%s at %s:%d in %s", s.call, filepath.Base(place.File), place.Line, place.Function)
	}
}

// steadyCalls counts a rank's calls but for polls, whose number depends on time.
func (m match) steadyCalls() (calls Pair[float64]) {
	for _, s := range m.sites {
		if s.family != profile.FamilyPoll {
			calls.A, calls.B = calls.A+m.typical.A.perRank(s.costs.A.count), calls.B+m.typical.B.perRank(s.costs.B.count)
		}
	}
	return calls
}

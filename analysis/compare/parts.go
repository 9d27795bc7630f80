package compare

import (
	"cmp"
	"math"
	"slices"

	"commprof/analysis/summary"
	"commprof/profile"
)

// Part is the time that one change explains.
type Part struct {
	Cause   Cause    `json:"cause"`
	Seconds float64  `json:"seconds"` // that B takes more
	Share   *float64 `json:"share"`   // of the difference; null if that is within noise
	Program string   `json:"program,omitempty"`
	Call    string   `json:"call,omitempty"` // and its place, where most of the time goes
	*summary.Place
	Ranks []int `json:"ranks,omitempty"` // the late ones

	Several  bool     `json:"-"` // the place stands for some that could not be matched
	Evidence any      `json:"-"` // by the cause: Work, Lateness, CallChange, RunCounts, the mean rank's seconds paused, or nil
	Suspects []Change `json:"-"` // they came with the difference, which is no proof
}

// Saves reports whether the part makes B take less time.
func (p Part) Saves() bool { return p.Seconds < 0 }

// Cause is the sort of a part, whichever way it goes. It names the file with the part's words.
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

// Work is the evidence for Computation.
type Work struct {
	Outside      Pair[float64]  // seconds of the mean rank
	Summed       *Pair[float64] // over ranks, if their number changed
	InProportion bool           // the number of calls changed by as much
	Region       string         // the innermost that has most of the change
	Asleep       bool           // most of the change is time asleep
}

// Lateness is the evidence for Imbalance, from the less even run.
type Lateness struct {
	Most, Median float64 // seconds outside MPI
	Node         string  // if it has all the late ranks, and is one of several
	NewNode      bool    // A did not run on it
}

// RunCounts is the evidence for Runs. Ranks is 0 unless only one job ran the program.
type RunCounts struct {
	Pair[int]
	Ranks int
}

func lonePart(pair Pair[group]) Part {
	lone := slices.Concat(pair.A, pair.B)[0]
	counts := RunCounts{Pair[int]{len(pair.A), len(pair.B)}, lone.Ranks}
	return Part{Cause: Runs, Seconds: Growth(Both(pair, group.seconds)), Program: lone.Program, Evidence: counts}
}

// parts add up to the difference in the time of all the program's runs.
func (m match) parts(p Program) []Part {
	a, b := m.budgets.A, m.budgets.B
	shared := sharedGrowth(Pair[load]{a.load, b.load})
	parts := append(m.callParts(p), m.computation(p, shared), m.imbalance(b.most-a.most-shared),
		Part{Cause: Paused, Seconds: b.paused - a.paused, Evidence: Pair[float64]{a.paused, b.paused}})
	for i := range parts {
		parts[i].Program, parts[i].Seconds = p.Name.B, parts[i].Seconds*float64(p.Runs.B)
	}
	added := float64(p.Runs.B-p.Runs.A) * p.Seconds.A
	return append(parts, Part{Cause: Runs, Seconds: added, Program: p.Name.B, Evidence: RunCounts{Pair: p.Runs}})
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
	work, calls := Work{Outside: p.Outside}, m.steadyCalls()
	if p.Ranks.A != p.Ranks.B {
		work.Summed = &Pair[float64]{p.Outside.A * float64(p.Ranks.A), p.Outside.B * float64(p.Ranks.B)}
	}
	work.InProportion = p.Name.A == p.Name.B && calls.A > 0 && math.Abs(Growth(calls)/calls.A/(Growth(p.Outside)/p.Outside.A)-1) < 0.2
	for _, r := range p.Regions {
		if Growth(r.outside)/Growth(p.Outside) > 0.5 && len(r.Name) > len(work.Region) {
			work.Region = r.Name
		}
	}
	if m.typical.A.Usage != nil && m.typical.B.Usage != nil {
		// A library may sleep while it waits, so sleep counts only where MPI's time cannot hold it.
		asleep := Both(m.typical, func(r run) float64 { return max(0, r.Usage.BlockedSeconds.Mean-r.perRank(r.MPISeconds)) })
		work.Asleep = Growth(asleep)/seconds > 0.5
	}
	suspects := m.suspects(OfContention, OfRanks, OfArguments, OfBuild, OfCPUs, OfModules, OfNodes)
	return Part{Cause: Computation, Seconds: seconds, Evidence: work, Suspects: suspects}
}

func (m match) imbalance(seconds float64) Part {
	part := Part{Cause: Imbalance, Seconds: seconds, Suspects: m.suspects(OfContention, OfRanks, OfArguments, OfBuild, OfCPUs)}
	uneven := m.typical.B
	if seconds < 0 {
		uneven = m.typical.A
	}
	l := loadOf(uneven)
	var nodes []string
	for _, rank := range uneven.PerRank {
		if rank.Outside() >= l.most-min(math.Abs(seconds), l.most-l.median)/2 {
			part.Ranks, nodes = append(part.Ranks, rank.Rank), append(nodes, rank.Node)
		}
	}
	late := Lateness{Most: l.most, Median: l.median}
	if len(slices.Compact(nodes)) == 1 && uneven.Nodes > 1 {
		late.Node, late.NewNode = nodes[0], seconds > 0 && !slices.Contains(m.typical.A.nodes(), nodes[0])
	}
	waited := func(s site) float64 { return (s.costs.B.forLoad - s.costs.A.forLoad) * seconds }
	if most := slices.MaxFunc(m.sites, func(a, b site) int { return cmp.Compare(waited(a), waited(b)) }); waited(most) > 0 {
		part.locate(most)
	}
	part.Evidence = late
	return part
}

func (p *Part) locate(s site) {
	if p.Call, p.Several = s.call, s.several; s.family != profile.FamilyLifecycle {
		p.Place = new(s.shown())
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

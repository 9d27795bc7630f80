package samples

import (
	"maps"
	"math"
	"slices"

	"commprof/internal/stats"
	"commprof/profile"
)

// Spread is how some compute time differs between a program's ranks, or else its processes side by side.
type Spread struct {
	Least    float64 `json:"least_seconds"`
	Mean     float64 `json:"mean_seconds"`
	Most     float64 `json:"most_seconds"`
	Busiest  Process `json:"busiest"`
	IsUneven bool    `json:"uneven"` // by more than sampling explains, and enough to matter
}

// Process is a rank, or else a place among a node's processes of one program.
type Process struct {
	Node   string `json:"node"`
	Number int    `json:"number"`
	IsRank bool   `json:"is_rank"`
}

// Imbalance is the spread of all of a program's compute time.
type Imbalance struct {
	Program   string `json:"program"`
	Processes int    `json:"processes"` // that are compared
	Spread
	Share         float64 `json:"share"`          // of the busiest's compute time, which an even division would save
	LostSeconds   float64 `json:"lost_seconds"`   // by which the processes fall short of the busiest, summed
	WaitedSeconds float64 `json:"waited_seconds"` // within that, for which they were seen in MPI, asleep or waiting for a thread
	Cause         *Cause  `json:"cause"`          // null if it is even, or no function is seen to differ
}

// Cause is the function in which the busiest process is furthest ahead of the mean.
type Cause struct {
	Place           // with its heaviest line
	Entry   string  `json:"entered_through,omitempty"`
	Library string  `json:"library,omitempty"`
	AskedBy *Line   `json:"asked_by"`
	Share   float64 `json:"share"` // of the busiest's lead over the mean
}

// leastUneven is the share of the busiest's time by which it must lead the mean.
const leastUneven = 0.05

func (t *team) spread(secondsOf func(member) float64) (spread Spread, busiest member) {
	spread.Least = math.Inf(1)
	for i, m := range t.members {
		seconds := secondsOf(m)
		spread.Least, spread.Mean = min(spread.Least, seconds), spread.Mean+seconds/float64(len(t.members))
		if i == 0 || seconds > spread.Most {
			spread.Most, busiest = seconds, m
		}
	}
	spread.Mean = min(max(spread.Mean, spread.Least), spread.Most) // whatever the rounding
	spread.Busiest = Process{busiest.Node, busiest.Number, busiest.IsRank}
	lead := spread.Most - spread.Mean
	spread.IsUneven = !t.isMixed && lead > leastUneven*spread.Most && lead > t.noise(spread.Mean)
	return spread, busiest
}

// noise is the lead over the mean that chance seldom gives to any of the members. A count of samples has a variance of at most its
// mean, the greatest of n counts is about sqrt(2 ln n) deviations ahead, and small counts have a longer tail.
func (t *team) noise(mean float64) float64 {
	n := float64(len(t.members))
	deviations := math.Sqrt(2*math.Log(n)) + 2
	return deviations*math.Sqrt(mean*t.perSample*(1-1/n)) + deviations*deviations/6*t.perSample
}

// secondsIn gives each member's time in a function. Those that do not list it share what the others leave of its total.
func (t *team) secondsIn(function profile.Frame) func(member) float64 {
	index, isListed := t.indexes[function]
	if !isListed {
		index = -1
	}
	rest, room := t.functions[function], 0.0
	for _, m := range t.members {
		if seconds, lists := m.Functions[index]; lists {
			rest -= seconds
		} else {
			room += m.unlisted
		}
	}
	filled := stats.ShareOf(rest, room)
	return func(m member) float64 {
		if seconds, lists := m.Functions[index]; lists {
			return seconds
		}
		return filled * m.unlisted
	}
}

// spreadOf is nil for a function that no member lists.
func (t *team) spreadOf(function profile.Frame) *Spread {
	if _, isListed := t.indexes[function]; !isListed {
		return nil
	}
	spread, busiest := t.spread(t.secondsIn(function))
	_, isMeasured := busiest.Functions[t.indexes[function]]
	spread.IsUneven = spread.IsUneven && isMeasured
	return &spread
}

func imbalancesOf(teams []*team, all compute) []Imbalance {
	list := listOf(teams, mostListed, func(t *team) Imbalance { return t.imbalance(all) })
	return heaviestFirst(list, func(i Imbalance) float64 { return i.LostSeconds })
}

func (t *team) imbalance(all compute) Imbalance {
	spread, busiest := t.spread(computeTime)
	lead := spread.Most - spread.Mean
	i := Imbalance{Program: t.program, Processes: len(t.members), Spread: spread, Share: stats.ShareOf(lead, spread.Most)}
	if i.LostSeconds, i.WaitedSeconds = t.shortfall(spread.Most); i.IsUneven {
		i.Cause = t.causeOf(busiest, lead, all)
	}
	return i
}

func computeTime(m member) float64 { return m.compute }

// shortfall sums what the members lack of some compute time, and the part of that for which they waited.
func (t *team) shortfall(most float64) (lost, waited float64) {
	for _, m := range t.members {
		spent := m.Seconds
		idle := spent[profile.StateMPI] + spent[profile.StateMPIStartup] + spent[profile.StateAsleep] + spent[profile.StateThreadWait]
		lost, waited = lost+most-m.compute, waited+min(most-m.compute, idle)
	}
	return lost, waited
}

// looksMixed is true of ranks that did not wait for the busiest, as when runs of different sizes were added up.
func (t *team) looksMixed() bool {
	spread, busiest := t.spread(computeTime)
	lost, waited := t.shortfall(spread.Most)
	return busiest.IsRank && spread.IsUneven && waited < lost/2
}

func (t *team) causeOf(busiest member, lead float64, all compute) *Cause {
	var function profile.Frame
	most := 0.0
	for _, index := range slices.Sorted(maps.Keys(busiest.Functions)) {
		spread, _ := t.spread(t.secondsIn(t.frames[index]))
		if ahead := busiest.Functions[index] - spread.Mean; ahead > most && ahead > t.noise(spread.Mean) {
			function, most = t.frames[index], ahead
		}
	}
	if most == 0 {
		return nil
	}
	key := programsFunction{t.program, function}
	spot := hotspotOf(group[programsFunction]{key: key, stacks: slices.DeleteFunc(slices.Clone(all.stacks), func(s stack) bool {
		its, _ := functionOf(s)
		return its != key
	})}, all.seconds)
	return &Cause{Place: spot.Place, Entry: spot.Entry, Library: spot.Library, AskedBy: spot.AskedBy, Share: stats.ShareOf(most, lead)}
}

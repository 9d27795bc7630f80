// Package tuning picks the settings of an MPI library that are worth trying on a profiled program, searches them, and judges a gain.
package tuning

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"commprof/analysis/ledger"
	"commprof/internal/stats"
	"commprof/profile"
)

// LeastShare is the part of the run that calls must take on some rank for their variables to be tried.
const LeastShare = 0.02

const mostKnobs = 4

// Settings are environment variables and their values.
type Settings map[string]string

// Names returns the variables in order.
func (s Settings) Names() []string { return slices.Sorted(maps.Keys(s)) }

// Assignments returns each NAME=VALUE in order.
func (s Settings) Assignments() (list []string) {
	for _, name := range s.Names() {
		list = append(list, name+"="+s[name])
	}
	return list
}

// With returns a copy in which the others are set too.
func (s Settings) With(others Settings) Settings {
	both := Settings{}
	maps.Copy(both, s)
	maps.Copy(both, others)
	return both
}

// Knob is one thing to vary: a collective's algorithm, or the eager limit.
type Knob struct {
	Call     string            // empty for the eager limit
	Share    float64           // of the run that its calls take on the rank where they take most
	Sizes    profile.SizeClass // that weigh most
	Ranks    int               // of the collectives that weigh most
	Reorders bool              // it changes the order in which a reduction combines values
	Choices  []Choice          // the most promising first
}

// Choice is one position of a knob.
type Choice struct {
	Kind       ChoiceKind
	Settings   Settings
	Label      string // the algorithm, the component, or the transport if it is only one of them
	Collective string // as the library's variables name it
	Bytes      uint64
}

// ChoiceKind is the sort of a choice.
type ChoiceKind int

// The kinds.
const (
	EagerUpTo ChoiceKind = iota
	RendezvousFrom
	Algorithm
	LeftToLibrary
	WithComponent
	WithoutComponent
)

// planner knows a run, and the values of its library's control variables.
type planner struct {
	library
	world    *profile.World
	controls map[string]string
	nodes    map[int]string // of the ranks that were measured
}

// knobs returns those that matter, the weightiest first.
func (l library) knobs(world *profile.World, controls map[string]string) []Knob {
	p := planner{library: l, world: world, controls: controls, nodes: map[int]string{}}
	for _, rank := range world.Ranks {
		p.nodes[rank.Rank] = rank.Node
	}
	knobs := slices.DeleteFunc(append([]Knob{p.eagerKnob()}, p.collectiveKnobs()...), func(knob Knob) bool {
		return knob.Share < LeastShare || len(knob.Choices) == 0
	})
	slices.SortStableFunc(knobs, func(a, b Knob) int { return cmp.Compare(b.Share, a.Share) })
	return knobs[:min(len(knobs), mostKnobs)]
}

// greatestShare does not average, as one rank that is held up may hold up all others. It is a share of the run's length.
func greatestShare(world *profile.World, seconds func(profile.Rank) float64) float64 {
	var most float64
	for _, rank := range world.Ranks {
		most = max(most, seconds(rank))
	}
	return stats.ShareOf(most, ledger.RunOf(world).Length)
}

func secondsIn(rank profile.Rank, calls ...string) (seconds float64) {
	for _, total := range rank.Calls {
		if slices.Contains(calls, total.Call) {
			seconds += total.Time.Seconds()
		}
	}
	return seconds
}

// layout tells whether some ranks share a node, and whether some do not. A rank that was not measured is on another node.
func (p planner) layout() (share, apart bool) {
	ranksOn := map[string]int{}
	for _, node := range p.nodes {
		ranksOn[node]++
	}
	return len(ranksOn) < len(p.nodes), len(ranksOn) > 1 || len(p.nodes) < p.world.Size
}

// Ignored finds a setting that a run did not go by.
func Ignored(world *profile.World, wanted Settings) Fault {
	for _, name := range wanted.Names() {
		if value, isSet := world.Settings.Environment[name]; value != wanted[name] && !isSet {
			return Fault{Kind: NotReached, Variable: name, Number: world.Ranks[0].Rank}
		} else if value != wanted[name] {
			return Fault{Kind: SetBack, Variable: name, Value: value}
		}
		for variable, value := range world.Settings.EagerLimits {
			if strings.HasSuffix(name, variable) && value != wanted[name] {
				return Fault{Kind: Overruled, Variable: variable, Value: value}
			}
		}
	}
	return Fault{}
}

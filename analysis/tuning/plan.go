// Package tuning picks the settings of an MPI library that are worth trying on a profiled program, and judges a gain.
package tuning

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"commprof/profile"
)

// LeastShare is the part of the run that calls must take on some rank for their variables to be tried.
const LeastShare = 0.02

const mostKnobs = 4

// Settings are environment variables and their values.
type Settings map[string]string

// Names returns the variables in order.
func (s Settings) Names() []string { return slices.Sorted(maps.Keys(s)) }

// With returns a copy in which the others are set too.
func (s Settings) With(others Settings) Settings {
	both := Settings{}
	maps.Copy(both, s)
	maps.Copy(both, others)
	return both
}

// Knob is one thing to vary, such as the eager limit or a collective's algorithm.
type Knob struct {
	Name     string   `json:"name"`
	Why      string   `json:"why"`
	Share    float64  `json:"share"` // of the run that its calls take on the rank where they take most
	Reorders bool     `json:"-"`     // it changes the order in which a reduction combines values
	Choices  []Choice `json:"-"`     // the most promising first
}

// Choice is one position of a knob.
type Choice struct {
	Name     string
	Settings Settings
}

// planner knows a run, and the values of its library's control variables.
type planner struct {
	library
	world    *profile.World
	controls map[string]string
	nodes    map[int]string // of the ranks that were measured
}

// Knows returns why a library cannot be tuned, if it cannot.
func Knows(library string) error {
	_, err := libraryNamed(profile.LibraryName(library))
	return err
}

// Plan returns the knobs that matter, the weightiest first. Controls are all that MPI_T lists, with their values in that run.
func Plan(world *profile.World, controls map[string]string) ([]Knob, error) {
	known, err := libraryNamed(profile.LibraryName(world.Library))
	if err != nil {
		return nil, err
	}
	p := planner{library: known, world: world, controls: controls, nodes: map[int]string{}}
	for _, rank := range world.Ranks {
		p.nodes[rank.Rank] = rank.Node
	}
	knobs := slices.DeleteFunc(append([]Knob{p.eagerKnob()}, p.collectiveKnobs()...), func(knob Knob) bool {
		return knob.Share < LeastShare || len(knob.Choices) == 0
	})
	slices.SortStableFunc(knobs, func(a, b Knob) int { return cmp.Compare(b.Share, a.Share) })
	return knobs[:min(len(knobs), mostKnobs)], nil
}

// MPIShare is the greatest part of its run that any rank spends in MPI.
func MPIShare(world *profile.World) float64 {
	return greatestShare(world, func(rank profile.Rank) float64 { return rank.MPI.Seconds() })
}

// greatestShare does not average, as one rank that is held up may hold up all others. It is a share of the longest run.
func greatestShare(world *profile.World, seconds func(profile.Rank) float64) float64 {
	var most, run float64
	for _, rank := range world.Ranks {
		most, run = max(most, seconds(rank)), max(run, rank.Run.Seconds())
	}
	if run == 0 {
		return 0
	}
	return min(1, most/run)
}

// layout tells whether some ranks share a node, and whether some do not. A rank that was not measured is on another node.
func (p planner) layout() (share, apart bool) {
	ranksOn := map[string]int{}
	for _, node := range p.nodes {
		ranksOn[node]++
	}
	return len(ranksOn) < len(p.nodes), len(ranksOn) > 1 || len(p.nodes) < p.world.Size
}

// Ignored says which of the settings a run did not go by, or nothing if it went by all.
func Ignored(world *profile.World, wanted Settings) string {
	for _, name := range wanted.Names() {
		if value, isSet := world.Settings.Environment[name]; value != wanted[name] && !isSet {
			return fmt.Sprintf("%s did not reach rank %d", name, world.Ranks[0].Rank)
		} else if value != wanted[name] {
			return fmt.Sprintf("something sets %s back to %s", name, value)
		}
		for variable, value := range world.Settings.EagerLimits {
			if strings.HasSuffix(name, variable) && value != wanted[name] {
				return fmt.Sprintf("the library keeps %s at %s", variable, value)
			}
		}
	}
	return ""
}

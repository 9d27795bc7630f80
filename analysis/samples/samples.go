// Package samples tells on which lines a job's time went, from the profile's samples. Its seconds are those of threads. Its shares are
// of one state's time, so a share of the whole job is one of these times the ledger's share for that state.
package samples

import (
	"slices"

	"commprof/profile"
)

// Breakdown is a part of the report's JSON. Its lists are bounded, and have the heaviest first.
type Breakdown struct {
	Hotspots   []Hotspot   `json:"hotspots"`
	Lines      []Line      `json:"lines"` // the user's own, with all that they call
	Libraries  []Library   `json:"libraries"`
	Imbalances []Imbalance `json:"imbalances"` // of each program that had processes side by side, even or not
	Waits      []Wait      `json:"waits"`
	Threads    []Threads   `json:"threads"` // of each program that had several
	Programs   []Program   `json:"programs"`
	Memory     *Memory     `json:"memory"` // null if it was not measured, as are IO and Unwinding
	Files      []File      `json:"files"`
	IO         *IO         `json:"io"`
	Unwinding  *Unwinding  `json:"unwinding"`

	Ranks         Ranks           `json:"-"`
	Tree          []Node          `json:"-"` // a root for each program
	ThreadSeconds profile.Seconds `json:"-"` // of all programs; nil for a profile without samples
}

// Bounds of the lists.
const (
	mostListed = 50
	mostWithin = 5 // of a list within an item
)

// Of gives empty lists for a profile without samples.
func Of(p *profile.Profile) Breakdown {
	s, isSampled := profile.Find[profile.Samples](p)
	stacks := stacksOf(s)
	compute, teams := computeOf(stacks), teamsOf(s, stacks)
	b := Breakdown{
		Hotspots: hotspotsOf(compute, teams), Lines: listOf(linesOf(compute.stacks, compute.seconds), mostListed, itself),
		Libraries: librariesOf(compute), Imbalances: imbalancesOf(teams, compute), Waits: waitsOf(stacks),
		Threads: threadsOf(s.Programs, stacks, teams, p.Job.CPUs), Programs: programsOf(s.Programs), Memory: memoryOf(s.Watches, p.Job),
		Files: filesOf(s.Files), Unwinding: unwindingOf(compute), Tree: treeOf(stacks), Ranks: ranksOf(s, stacks),
	}
	if isSampled {
		b.IO, b.ThreadSeconds = ioOf(s.Files, p.Worlds), profile.Seconds{}
		for _, program := range s.Programs {
			for state, seconds := range program.Seconds {
				b.ThreadSeconds[state] += seconds
			}
		}
	}
	return b
}

// compute is the time that hot spots divide, with that which has no frames.
type compute = group[profile.State]

func computeOf(stacks []stack) compute {
	c := compute{key: profile.StateCompute}
	c.stacks = slices.DeleteFunc(slices.Clone(stacks), func(s stack) bool { return s.State != c.key })
	c.seconds = secondsOf(c.stacks, anyStack)
	return c
}

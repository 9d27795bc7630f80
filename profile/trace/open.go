package trace

import (
	"fmt"

	"commprof/profile"
)

// Failure is a profile.ReplayFailure as an error. The view puts it into words.
type Failure profile.ReplayFailure

func (f *Failure) Error() string { return fmt.Sprintf("%s %+v", f.Failure, f.Facts) }

// Sources opens every rank of a world, in order. Each may be read by a goroutine of its own.
// The error is a Failure if a trace is absent, and any other if one is damaged.
func Sources(world *profile.World) ([]*Source, error) {
	traced := 0
	for i := range world.Ranks {
		if world.Ranks[i].Trace != nil {
			traced++
		}
	}
	switch {
	case traced == 0:
		return nil, &Failure{Failure: profile.NeverTraced}
	case traced != world.Size || traced != len(world.Ranks):
		return nil, &Failure{profile.PartlyTraced, profile.FailureFacts{Count: uint64(traced), Of: uint64(world.Size), Name: world.Program}}
	}
	open, sources := Opener(world), make([]*Source, traced)
	for i := range world.Ranks {
		if world.Ranks[i].Rank != i {
			return nil, notKept(world, i)
		}
		var err error
		if sources[i], err = open(&world.Ranks[i]); err != nil {
			return nil, err
		}
	}
	return sources, nil
}

// Opener returns a function that streams the events of one of a world's ranks. The world names their sites.
func Opener(world *profile.World) func(*profile.Rank) (*Source, error) {
	sites, longestStops := namedSites(world), world.LongestStops()
	return func(rank *profile.Rank) (*Source, error) {
		switch {
		case rank.Trace == nil || rank.Trace.Data == nil:
			return nil, notKept(world, rank.Rank)
		case rank.Trace.Format != Format:
			return nil, fmt.Errorf("the trace of rank %d has format %d, and this commprof reads %d", rank.Rank, rank.Trace.Format, Format)
		}
		r := &Source{
			input: input{data: rank.Trace.Data}, rank: rank.Rank, worldSize: world.Size, promised: rank.Trace.Events,
			sites: sites, places: map[address]*Place{}, steps: make([]step, 1), clock: newStandingClock(rank.Trace.Stops, longestStops),
		}
		if r.readPrologue(); r.err != nil {
			return nil, fmt.Errorf("cannot read the trace of rank %d: %w", rank.Rank, r.err)
		}
		return r, nil
	}
}

func notKept(world *profile.World, rank int) error {
	return &Failure{profile.TraceNotKept, profile.FailureFacts{Other: profile.TracePoint{Rank: int32(rank)}, Name: world.Program}}
}

// namedSites finds a site's function, file and line by what a trace knows of it.
func namedSites(world *profile.World) map[profile.Site]*profile.Site {
	sites := map[profile.Site]*profile.Site{}
	for i := range world.Cells {
		site := &world.Cells[i].Site
		key := profile.Site{Module: site.Module, BuildID: site.BuildID, Offset: site.Offset}
		if known := sites[key]; known == nil || known.Function == "" {
			sites[key] = site
		}
	}
	return sites
}

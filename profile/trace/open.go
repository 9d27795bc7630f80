package trace

import (
	"errors"
	"fmt"

	"commprof/profile"
)

// Why there are no events to read. Errors that wrap them say more.
var (
	ErrNotTraced = errors.New("there is no trace")
	ErrMissing   = errors.New("the trace is incomplete")
)

// Open streams one rank's events. The world names their sites. For many ranks, Sources is quicker.
func Open(world *profile.World, rank *profile.Rank) (Source, error) {
	return open(world, rank, namedSites(world))
}

// Sources opens every rank of a world, in order. Each may be read by a goroutine of its own.
func Sources(world *profile.World) ([]Source, error) {
	traced := 0
	for i := range world.Ranks {
		if world.Ranks[i].Trace != nil {
			traced++
		}
	}
	switch {
	case traced == 0:
		return nil, fmt.Errorf("%w of %s: run it with --profile-comm=trace, or commprof run --with trace", ErrNotTraced, world.Program)
	case traced != world.Size || traced != len(world.Ranks):
		return nil, fmt.Errorf("%w: only %d of the %d ranks of %s have one", ErrMissing, traced, world.Size, world.Program)
	}
	sites, sources := namedSites(world), make([]Source, traced)
	for i := range world.Ranks {
		if world.Ranks[i].Rank != i {
			return nil, fmt.Errorf("%w: rank %d of %s has none", ErrMissing, i, world.Program)
		}
		var err error
		if sources[i], err = open(world, &world.Ranks[i], sites); err != nil {
			return nil, err
		}
	}
	return sources, nil
}

func open(world *profile.World, rank *profile.Rank, sites map[profile.Site]*profile.Site) (Source, error) {
	switch {
	case rank.Trace == nil:
		return nil, fmt.Errorf("%w of rank %d of %s", ErrNotTraced, rank.Rank, world.Program)
	case rank.Trace.Data == nil:
		return nil, fmt.Errorf("%w: the events of rank %d of %s were not kept with this profile", ErrMissing, rank.Rank, world.Program)
	case rank.Trace.Format != Format:
		return nil, fmt.Errorf("the trace of rank %d has format %d, and this commprof reads %d", rank.Rank, rank.Trace.Format, Format)
	}
	r := &reader{
		input: input{data: rank.Trace.Data}, rank: rank.Rank, worldSize: world.Size, promised: rank.Trace.Events,
		sites: sites, places: map[address]*Place{}, steps: make([]step, 1),
	}
	if r.readPrologue(); r.err != nil {
		return nil, fmt.Errorf("cannot read the trace of rank %d: %w", rank.Rank, r.err)
	}
	return r, nil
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

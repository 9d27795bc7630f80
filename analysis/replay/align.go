package replay

import (
	"context"
	"slices"
	"time"

	"commprof/analysis/machine"
	"commprof/profile"
)

// alignmentEvents is how much of each rank's trace is read to see when its node started.
const alignmentEvents = 256

// Starts gives the moment at which each rank left MPI_Init, after the first, without comparing two nodes' clocks.
func Starts(ctx context.Context, world *profile.World) ([]time.Duration, error) {
	starts, err := align(ctx, world)
	times := make([]time.Duration, len(starts))
	for i, start := range starts {
		times[i] = duration(start)
	}
	return times, err
}

// align reads the starts of a node's ranks from its clock.
// Each node then goes as early as it can without a message arriving before it was sent.
func align(ctx context.Context, world *profile.World) ([]float64, error) {
	first := map[string]time.Time{}
	for i := range world.Ranks {
		rank := &world.Ranks[i]
		if earliest := first[rank.Node]; earliest.IsZero() || !rank.Begin.IsZero() && rank.Begin.Before(earliest) {
			first[rank.Node] = rank.Begin
		}
	}
	starts := make([]float64, len(world.Ranks))
	for i := range world.Ranks {
		starts[i] = float64(max(0, world.Ranks[i].Begin.Sub(first[world.Ranks[i].Node])))
	}
	if len(first) < 2 {
		return starts, nil
	}

	s, err := newSimulation(ctx, world, machine.Ideal(), starts)
	if err != nil {
		return nil, err
	}
	s.mostEvents = alignmentEvents
	if err := s.run(); err != nil {
		return nil, err
	}
	late := make([]float64, len(first))
	for i := range s.ranks {
		r := &s.ranks[i]
		late[s.Ends[i][betweenNodes]] = max(late[s.Ends[i][betweenNodes]], r.shift)
	}
	least := slices.Min(late)
	for i := range starts {
		starts[i] += late[s.Ends[i][betweenNodes]] - least
	}
	return starts, nil
}

// follow moves the rank's traced clock on, if its call would else have ended before something that it needed.
func (r *rank) follow(cause *moment) {
	if early := cause.traced - r.left; early > 0 {
		r.shift += early
		r.entry.traced += early
		r.left = cause.traced
	}
}

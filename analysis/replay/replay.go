// Package replay runs a world's trace again on a model of a machine. docs/replay.md has the method.
package replay

import (
	"context"
	"time"

	"commprof/analysis/machine"
	"commprof/profile"
)

// Result is one replay. Its times are the longest of any rank's, from MPI_Init's return.
type Result struct {
	Events     uint64
	Prefix     bool // the figures cover only the run's start, as far as every rank's trace agrees
	Measured   time.Duration
	Predicted  time.Duration
	MostUseful time.Duration        // outside MPI, as measured
	Unmodelled []profile.Unmodelled // longest first
	Messages   [3]uint64            // point to point, at each of the model's levels
	// EagerLimit is 0, unless the program would deadlock under the model's limit. It is then what the replay raised that to.
	EagerLimit uint64
}

// Run replays a world on a model. It changes neither, so several may run at once.
func Run(ctx context.Context, world *profile.World, model *machine.Model) (*Result, error) {
	s, err := simulate(ctx, world, model, nil)
	if err != nil {
		return nil, err
	}
	return s.result(), nil
}

// Annotate fills in the Replay of each traced world that has none. What is wrong with a trace goes into its Failure,
// so the only error is the context's.
func Annotate(ctx context.Context, p *profile.Profile) error {
	for _, world := range p.Worlds {
		if world.Replay != nil || !traced(world) {
			continue
		}
		shown, err := analyse(ctx, world)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			shown = &profile.Replay{ReplayFailure: profile.ReplayFailure{Failure: profile.FailureKind(err.Error())}}
		}
		world.Replay = shown
	}
	return nil
}

func traced(world *profile.World) bool {
	for i := range world.Ranks {
		if world.Ranks[i].Trace != nil {
			return true
		}
	}
	return false
}

func analyse(ctx context.Context, world *profile.World) (*profile.Replay, error) {
	s, err := simulate(ctx, world, machine.Ideal(), newPaths())
	if err != nil {
		return nil, err
	}
	result := s.result()
	return &profile.Replay{
		Events: result.Events, Prefix: result.Prefix, Measured: result.Measured, Ideal: result.Predicted, MostUseful: result.MostUseful,
		Waits: s.sites.waitStates(), Path: s.criticalPath(), Unmodelled: result.Unmodelled,
	}, nil
}

// simulate also finds wait states and the critical path if it is given paths.
func simulate(ctx context.Context, world *profile.World, model *machine.Model, paths *paths) (*simulation, error) {
	starts, err := align(ctx, world)
	if err != nil {
		return nil, err
	}
	s, err := newSimulation(ctx, world, model, starts)
	if err != nil {
		return nil, err
	}
	s.paths = paths
	if err := s.run(); err != nil {
		return nil, err
	}
	return s, s.diagnose()
}

func (s *simulation) result() *Result {
	var measured, useful float64
	result := &Result{Prefix: s.horizon < never, Unmodelled: s.sites.unmodelled(), Messages: [3]uint64(s.messages[:]), EagerLimit: s.raisedLimit}
	for i := range s.ranks {
		r := &s.ranks[i]
		result.Events += r.events
		measured, useful = max(measured, r.elapsed), max(useful, r.useful)
	}
	// A profile counts the gaps between a spinning rank's polls as useful, though a replay may drop them.
	predicted := max(s.longest(), useful*s.slowness)
	if s.instant {
		predicted = min(predicted, measured) // any excess is drift between the nodes' clocks
	}
	result.Measured, result.Predicted, result.MostUseful = duration(measured), duration(predicted), duration(useful)
	return result
}

// longest is the most that any rank took on the model.
func (s *simulation) longest() (longest float64) {
	for i := range s.ranks {
		longest = max(longest, s.ranks[i].clock-s.ranks[i].start)
	}
	return longest
}

func duration(nanoseconds float64) time.Duration { return time.Duration(min(nanoseconds+0.5, 1<<62)) }

// Package replay runs a world's trace again on a model of a machine. docs/replay.md has the method.
package replay

import (
	"context"
	"errors"
	"slices"
	"time"

	"commprof/analysis/machine"
	"commprof/profile"
	"commprof/profile/trace"
)

// Result is one replay. Its times are the longest of any rank's, from MPI_Init's return.
type Result struct {
	profile.Replay               // without its Ideal, Waits and Path, which Annotate finds
	Simulated      time.Duration // by the model's clocks alone
	Predicted      time.Duration // Simulated, held to what was measured: see result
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
		if world.Replay != nil || !slices.ContainsFunc(world.Ranks, func(rank profile.Rank) bool { return rank.Trace != nil }) {
			continue
		}
		shown, err := analyse(ctx, world)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if failure, typed := errors.AsType[*trace.Failure](err); typed {
			shown = &profile.Replay{ReplayFailure: profile.ReplayFailure(*failure)}
		} else if err != nil {
			shown = &profile.Replay{ReplayFailure: profile.ReplayFailure{Failure: profile.TraceDamaged, Facts: facts{Name: err.Error()}}}
		}
		world.Replay = shown
	}
	return nil
}

func analyse(ctx context.Context, world *profile.World) (*profile.Replay, error) {
	s, err := simulate(ctx, world, machine.Ideal(), newPaths())
	if err != nil {
		return nil, err
	}
	result := s.result()
	result.Ideal, result.Waits, result.Path = result.Predicted, s.sites.waitStates(), s.criticalPath()
	return &result.Replay, nil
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

// result holds the prediction to two bounds that the simulation can miss. The efficiencies are ratios of these three times,
// and would else exceed 1.
func (s *simulation) result() *Result {
	var measured, useful, simulated float64
	result := &Result{Replay: profile.Replay{Prefix: s.horizon < never, Unmodelled: s.sites.unmodelled()}, EagerLimit: s.raisedLimit}
	for i := range s.ranks {
		r := &s.ranks[i]
		result.Events += r.events
		measured, useful, simulated = max(measured, r.elapsed), max(useful, r.useful), max(simulated, r.clock-r.start)
	}
	// A profile counts the gaps between a spinning rank's polls as useful, though a replay may drop them.
	predicted := max(simulated, useful*s.slowness)
	if s.instant {
		predicted = min(predicted, measured) // any excess is drift between the ranks' clocks
	}
	result.Measured, result.MostUseful = duration(measured), duration(useful)
	result.Simulated, result.Predicted = duration(simulated), duration(predicted)
	return result
}

func duration(nanoseconds float64) time.Duration { return time.Duration(min(nanoseconds+0.5, 1<<62)) }

// Package predict says how long a world would run on another machine: by replays of its trace, or else as a bound from its profile.
package predict

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"commprof/analysis/machine"
	"commprof/analysis/replay"
	"commprof/internal/stats"
	"commprof/internal/units"
	"commprof/profile"
	"commprof/profile/trace"
)

// trial is one more model to run, and where its time goes.
type trial struct {
	model   *machine.Model
	seconds *float64
}

type predictor struct {
	Question
	*Prediction
	world       *profile.World
	ran, placed machine.Layout
	trials      []trial
}

// For answers a question about a world.
func For(ctx context.Context, world *profile.World, question Question) (*Prediction, error) {
	p := &predictor{Question: question, world: world}
	p.Prediction = &Prediction{Program: world.Program, Ranks: world.Size, Method: ByReplay, Unmodelled: []Unmodelled{}}
	for _, rank := range world.Ranks {
		p.Run = max(p.Run, (rank.Run + rank.Paused).Seconds())
	}
	chosen, err := p.choose()
	if err != nil {
		return nil, err
	}
	if p.sweeps() {
		p.planSweep()
	}
	_, err = trace.Sources(world)
	if absent, ok := errors.AsType[*trace.Failure](err); ok {
		p.withoutTrace(chosen.Model, profile.ReplayFailure(*absent))
	} else if err != nil {
		return nil, err
	} else if err := p.replay(ctx, chosen.Model); err != nil {
		return nil, err
	}
	if p.Surface != nil {
		p.Surface.findEnough(p.Predicted)
	}
	p.addCaveats()
	return p.Prediction, nil
}

// choose finds the machine of the main answer. For a sweep, and for a question that names none, its network is ideal.
func (p *predictor) choose() (chosen target, err error) {
	if p.ran, err = (machine.Placement{}).LayOut(p.world); err != nil {
		return chosen, err
	}
	p.Nodes = p.ran.Counts[machine.BetweenNodes]
	if p.Split = p.hasOnlyNetwork() && p.Nodes == 1 && p.Ranks > 1; p.Split {
		p.RanksPerNode = (p.Ranks + 1) / 2
	}
	chosen = p.changed(first(p.Latencies), first(p.Bandwidths))
	if p.placed, err = chosen.Placement.LayOut(p.world); err != nil {
		return chosen, err
	}
	isPlaced := !p.placed.SameNodes(&p.ran)
	changesRest := isPlaced || p.CPUSpeed != 0 || p.RanksPerNode != 0
	lack := p.placed.Lacking(chosen.Model)
	isIdeal := p.Ideal || p.sweeps() || !p.namesNetwork() && (!changesRest || lack != nil || p.Calibration == nil)
	if isIdeal {
		chosen = p.ideal()
	} else if lack != nil {
		return chosen, lack
	}
	p.Machine = chosen.describe(&p.placed)
	p.Machine.Ideal, p.Machine.Placed = isIdeal, isPlaced
	if !isIdeal && len(p.Latencies) > 0 {
		p.Machine.Latency = units.FormatTime(p.Latencies[0])
	}
	if !isIdeal && len(p.Bandwidths) > 0 {
		p.Machine.Bandwidth = p.Bandwidths[0].String()
	}
	return chosen, nil
}

func first[T any](list []T) *T {
	if len(list) == 0 {
		return nil
	}
	return &list[0]
}

func (p *predictor) planBaseline() {
	switch {
	case p.Calibration == nil:
		p.NoBaseline = NoCalibration
	case errors.As(p.ran.Lacking(p.Calibration), &p.Lacking):
		p.NoBaseline = CalibrationLacksLevel
	default:
		p.Baseline = &Baseline{Calibrated: p.Calibration.Calibration.Date}
		p.trials = append(p.trials, trial{Question{Calibration: p.Calibration}.start(nil).Model, &p.Baseline.Seconds})
	}
}

func (p *predictor) planAlternatives() {
	if p.namesNetwork() {
		return
	}
	add := func(other *Alternative, on target) {
		p.Alternatives, p.trials = append(p.Alternatives, other), append(p.trials, trial{on.Model, &other.Predicted})
	}
	if p.Calibration != nil && p.placed.Lacking(p.Calibration) == nil && p.Ranks > 1 {
		quicker, wider := p.start(nil), p.start(nil)
		for i, level := range p.Calibration.Levels() {
			if level.Ranges != nil {
				setLatency(quicker.Levels()[i], level.Ranges[0].Latency/2)
				setBandwidth(wider.Levels()[i], 2*bandwidthOf(level))
			}
		}
		add(&Alternative{Change: HalfLatency}, quicker)
		add(&Alternative{Change: TwiceBandwidth}, wider)
	}
	for _, preset := range machine.Presets() {
		if preset.Cluster.Ranges != nil && p.placed.Uses(machine.BetweenNodes) {
			add(&Alternative{Change: ToPreset, Preset: preset.Name}, p.start(preset))
		}
	}
}

func (p *predictor) replay(ctx context.Context, model *machine.Model) error {
	const mostAtOnce = 8 // a login node is shared, and each replay holds state for every rank
	p.planBaseline()
	p.planAlternatives()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), mostAtOnce))
	results := make([]*replay.Result, 1+len(p.trials))
	for i, t := range append([]trial{{model, &p.Predicted}}, p.trials...) {
		group.Go(func() (err error) {
			if results[i], err = replay.Run(ctx, p.world, t.model); err == nil {
				*t.seconds = results[i].Predicted.Seconds()
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if p.take(results[0]); p.Prefix && p.Measured == 0 {
		p.Prefix, p.Baseline, p.Alternatives = false, nil, nil
		p.withoutTrace(model, profile.ReplayFailure{Failure: profile.TraceIsEmpty})
	} else if p.Baseline != nil && p.Measured > 0 {
		p.Baseline.Error = p.Baseline.Seconds/p.Measured - 1
	}
	return nil
}

func (p *predictor) take(result *replay.Result) {
	p.Measured, p.Predicted, p.Prefix = result.Measured.Seconds(), result.Predicted.Seconds(), result.Prefix
	p.Compute, p.EagerLimit = result.MostUseful.Seconds()/p.Machine.CPUSpeed, result.EagerLimit
	for _, call := range result.Unmodelled {
		p.Unmodelled = append(p.Unmodelled, Unmodelled{call.Call, call.Count, call.Time.Seconds()})
	}
}

// withoutTrace can still answer for an ideal network, if the trace was replayed before it was dropped.
func (p *predictor) withoutTrace(model *machine.Model, why profile.ReplayFailure) {
	if past := p.world.Replay; past != nil && past.Measured > 0 && p.Machine.Ideal && p.Surface == nil && p.Machine.CPUSpeed == 1 {
		p.take(&replay.Result{Replay: *past, Predicted: past.Ideal})
		p.NoBaseline = TraceDropped
		return
	}
	p.Method, p.Measured, p.NoBaseline, p.NoTrace = ByBound, p.Run, OnlyABound, why
	loads := loadsOf(p.world, &p.placed)
	p.Compute, _ = loads.bound(p.ideal().Model)
	if p.Predicted, p.Rough = loads.bound(model); p.Machine.Ideal {
		p.Rough = 0
	}
	for _, t := range p.trials {
		*t.seconds, _ = loads.bound(t.model)
	}
}

func (p *predictor) addCaveats() {
	const muchQueued = 0.1
	p.NetworkUnused = p.Model != nil && p.Model.Cluster.Ranges != nil && p.Machine.Nodes == 1 && p.Ranks > 1 && p.RanksPerNode == 0
	p.NCCL = p.world.Uses.NCCL
	if p.Baseline != nil {
		calibrated, used := p.Calibration.Calibration.Library, profile.LibraryName(p.world.Library)
		if calibrated != "" && !strings.HasPrefix(calibrated+" ", used+" ") { // a calibration has the device after the name
			p.Libraries = [2]string{calibrated, used}
		}
	}
	for _, rank := range p.world.Ranks {
		if queued := stats.ShareOf(float64(rank.Usage.MainQueued), float64(cmp.Or(rank.Usage.Span, rank.Run))); queued > muchQueued {
			p.QueuedShare = max(p.QueuedShare, queued)
		}
		p.Unfinished = p.Unfinished || p.Method == ByBound && !rank.Finished && !rank.Ongoing
	}
}

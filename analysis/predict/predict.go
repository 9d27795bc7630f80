// Package predict says how long a world would run on another machine: by replays of its trace, or else as a bound from its profile.
package predict

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"commprof/analysis/machine"
	"commprof/analysis/replay"
	"commprof/internal/units"
	"commprof/internal/words"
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
	ran, placed layout
	trials      []trial
}

// For answers a question about a world.
func For(ctx context.Context, world *profile.World, question Question) (*Prediction, error) {
	p := &predictor{Question: question, world: world, Prediction: &Prediction{
		Program: world.Program, Ranks: world.Size, Method: ByReplay, Unmodelled: []Unmodelled{}, Notes: []string{},
	}}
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
	switch _, err = trace.Sources(world); {
	case err == nil:
		p.planBaseline()
		p.planAlternatives()
		if err = p.replay(ctx, chosen.Model); err == nil && p.Prefix && p.Measured == 0 {
			p.Prefix, p.Baseline, p.Alternatives = false, nil, nil
			p.withoutTrace(chosen.Model, errors.New(EmptyTrace))
		}
	case errors.Is(err, trace.ErrNotTraced) || errors.Is(err, trace.ErrMissing):
		p.withoutTrace(chosen.Model, err)
		err = nil
	}
	if err != nil {
		return nil, err
	}
	if p.Surface != nil {
		p.Surface.findEnough(p.Predicted)
	}
	p.addNotes()
	return p.Prediction, nil
}

// choose finds the machine of the main answer. For a sweep, and for a question that names none, its network is ideal.
func (p *predictor) choose() (chosen target, err error) {
	if p.ran, err = layOut(p.world, machine.Placement{}); err != nil {
		return chosen, err
	}
	if p.hasOnlyNetwork() && p.ran.nodeCount() == 1 && p.Ranks > 1 {
		p.RanksPerNode = (p.Ranks + 1) / 2
		p.note("The job ran on one node, so its ranks are split over 2 to use the network. Choose otherwise with --ranks-per-node N.")
	}
	chosen = p.changed(first(p.Latencies), first(p.Bandwidths))
	if p.placed, err = layOut(p.world, chosen.Placement); err != nil {
		return chosen, err
	}
	isPlaced := !slices.Equal(p.placed.nodes, p.ran.nodes)
	changesRest := isPlaced || p.CPUSpeed != 0 || p.RanksPerNode != 0
	lack := p.placed.lacking(chosen.Model)
	isIdeal := p.Ideal || p.sweeps() || !p.namesNetwork() && (!changesRest || lack != nil || p.Calibration == nil)
	if isIdeal {
		chosen = p.ideal()
	} else if lack != nil {
		return chosen, fmt.Errorf("the model does not fit the job: %w", lack)
	}
	p.Nodes, p.Machine = p.ran.nodeCount(), chosen.describe(p.placed)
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
	if p.Calibration == nil {
		p.NoBaseline = "the machine that the job ran on has no calibration"
	} else if lack := p.ran.lacking(p.Calibration); lack != nil {
		p.NoBaseline = "the calibration does not fit the job: " + lack.Error()
	} else {
		p.Baseline = &Baseline{Calibrated: p.Calibration.Calibration.Date}
		p.trials = append(p.trials, trial{Question{Calibration: p.Calibration}.start(nil).Model, &p.Baseline.Seconds})
	}
}

func (p *predictor) planAlternatives() {
	if p.namesNetwork() {
		return
	}
	var models []*machine.Model
	if p.Calibration != nil && p.placed.lacking(p.Calibration) == nil && p.Ranks > 1 {
		quicker, wider := p.start(nil), p.start(nil)
		for i, level := range p.Calibration.Levels() {
			if level.Ranges != nil {
				setLatency(quicker.Levels()[i], level.Ranges[0].Latency/2)
				setBandwidth(wider.Levels()[i], 2*bandwidthOf(level))
			}
		}
		p.Alternatives, models = []Alternative{{Name: "half the latency"}, {Name: "twice the bandwidth"}}, append(models, quicker.Model, wider.Model)
	}
	for _, preset := range machine.Presets() {
		if preset.Cluster.Ranges != nil && p.placed.uses(1) {
			p.Alternatives, models = append(p.Alternatives, Alternative{Name: preset.Name, Preset: true}), append(models, p.start(preset).Model)
		}
	}
	for i, model := range models {
		p.trials = append(p.trials, trial{model, &p.Alternatives[i].Predicted})
	}
}

func (p *predictor) replay(ctx context.Context, model *machine.Model) error {
	const mostAtOnce = 8 // a login node is shared, and each replay holds state for every rank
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
	p.take(results[0])
	if p.Baseline != nil && p.Measured > 0 {
		p.Baseline.Error = p.Baseline.Seconds/p.Measured - 1
	}
	return nil
}

func (p *predictor) take(result *replay.Result) {
	p.Measured, p.Predicted, p.Prefix = result.Measured.Seconds(), result.Predicted.Seconds(), result.Prefix
	p.Compute = result.MostUseful.Seconds() / p.Machine.CPUSpeed
	for _, call := range result.Unmodelled {
		p.Unmodelled = append(p.Unmodelled, Unmodelled{call.Call, call.Count, call.Time.Seconds()})
	}
	if result.EagerLimit > 0 {
		p.note("The program counts on MPI to buffer its sends, and would deadlock under the model's eager limit. The replay raised that to %s.", words.Bytes(result.EagerLimit))
	}
}

// withoutTrace can still answer for an ideal network, if the trace was replayed before it was dropped.
func (p *predictor) withoutTrace(model *machine.Model, why error) {
	if past := p.world.Replay; past != nil && past.Failure == "" && past.Measured > 0 && p.Machine.Ideal && p.Surface == nil && p.Machine.CPUSpeed == 1 {
		p.take(&replay.Result{Prefix: past.Prefix, Measured: past.Measured, Predicted: past.Ideal, MostUseful: past.MostUseful, Unmodelled: past.Unmodelled})
		p.NoBaseline = "the trace is no longer kept, and this is the replay that was made when the job ended"
		return
	}
	p.Method, p.Measured, p.NoBaseline = ByBound, p.Run, "a bound is not a replay"
	if p.NoTrace = why.Error(); errors.Is(why, trace.ErrNotTraced) {
		p.NoTrace = NeverTraced
	}
	loads := loadsOf(p.world, p.placed)
	p.Compute, _ = loads.bound(p.ideal().Model)
	if p.Predicted, p.Rough = loads.bound(model); p.Machine.Ideal {
		p.Rough = 0
	}
	for _, t := range p.trials {
		*t.seconds, _ = loads.bound(t.model)
	}
}

func (p *predictor) note(format string, values ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, values...))
}

func (p *predictor) addNotes() {
	if p.Model != nil && p.Model.Cluster.Ranges != nil && p.Machine.Nodes == 1 && p.Ranks > 1 && p.RanksPerNode == 0 {
		p.note("All ranks are on one node, so the model's network between nodes is not used. Spread them with --ranks-per-node N.")
	}
	if p.Baseline != nil {
		calibrated, used := p.Calibration.Calibration.Library, profile.LibraryName(p.world.Library)
		if calibrated != "" && !sameLibrary(calibrated, used) {
			p.note("The calibration is of %s, and the job used %s.", calibrated, used)
		}
	}
	queued := 0.0
	for _, rank := range p.world.Ranks {
		queued = max(queued, words.ShareOf(float64(rank.Usage.MainQueued), float64(cmp.Or(rank.Usage.Span, rank.Run))))
	}
	if queued > 0.1 {
		p.note("A rank waited for a core for %s of its time. Within MPI that counts as the network's time, and outside MPI as compute.", words.Percent(queued))
	}
	if p.Method == ByBound && slices.ContainsFunc(p.world.Ranks, func(rank profile.Rank) bool { return !rank.Finished && !rank.Ongoing }) {
		p.note("The program did not reach MPI_Finalize, so this is about the part that ran.")
	}
	if p.world.Uses.NCCL {
		p.note("NCCL's messages are not seen, and count as compute.")
	}
}

// sameLibrary allows for the device that follows the name in a calibration.
func sameLibrary(calibrated, used string) bool {
	return calibrated == used || strings.HasPrefix(calibrated, used+" ")
}

package predict

import (
	"cmp"
	"slices"
	"time"

	"commprof/analysis/machine"
	"commprof/internal/units"
)

// Question describes another machine. Its zero value asks what a faster network could save.
type Question struct {
	Ideal       bool
	Model       *machine.Model
	Calibration *machine.Model // of the machine that the job ran on
	// One value changes every level of the Model, or else of the Calibration. Several make a sweep.
	Latencies    []time.Duration
	Bandwidths   []units.Rate
	Sweep        bool // with usual values for a list that is empty
	CPUSpeed     float64
	RanksPerNode int
	Cyclic       bool
}

func (q Question) sweeps() bool { return q.Sweep || len(q.Latencies) > 1 || len(q.Bandwidths) > 1 }

func (q Question) namesNetwork() bool {
	return q.Ideal || q.Model != nil || q.Sweep || len(q.Latencies)+len(q.Bandwidths) > 0
}

// hasOnlyNetwork is true of a model that would change nothing for ranks on one node.
func (q Question) hasOnlyNetwork() bool {
	m := q.Model
	return m != nil && m.Node.Ranges == nil && m.Cluster.Ranges != nil &&
		q.RanksPerNode+m.Placement.RanksPerNode+len(m.Placement.Nodes) == 0
}

// target is a model to predict for, and where each of its levels came from.
type target struct {
	*machine.Model
	sources [3]string
}

// Sources of a level's figures. A preset's is its name.
const (
	FromModel       = "model"
	FromCalibration = "calibration"
	FromOptions     = "options"
)

const nodePreset = "shared-memory"

// start takes each level from the model, or else from the calibration. Either may be nil.
func (q Question) start(model *machine.Model) target {
	t := target{Model: new(*cmp.Or(model, &machine.Model{}))}
	for i, level := range t.Levels() {
		switch {
		case level.Ranges != nil:
			t.sources[i] = FromModel
		case q.Calibration != nil && q.Calibration.Levels()[i].Ranges != nil:
			*level, t.sources[i] = *q.Calibration.Levels()[i], FromCalibration
		case model != nil && level == &t.Node:
			*level, t.sources[i] = machine.Preset(nodePreset).Node, nodePreset
		}
	}
	if q.Model != nil {
		t.CPUSpeed, t.Placement = q.Model.CPUSpeed, q.Model.Placement
	}
	t.CPUSpeed = cmp.Or(q.CPUSpeed, t.CPUSpeed)
	if q.RanksPerNode > 0 {
		t.Placement = machine.Placement{RanksPerNode: q.RanksPerNode, Cyclic: q.Cyclic, NodesPerCluster: t.Placement.NodesPerCluster}
	}
	return t
}

func (q Question) ideal() target { return q.start(machine.Ideal()) }

// changed applies a latency, a bandwidth or both. With both and no model, nothing of the calibration is used.
func (q Question) changed(latency *time.Duration, bandwidth *units.Rate) target {
	if latency != nil && bandwidth != nil && q.Model == nil {
		q.Calibration = nil
	}
	t := q.start(q.Model)
	for i, level := range t.Levels() {
		if latency == nil && bandwidth == nil {
			break
		}
		if level.Ranges == nil {
			*level, t.sources[i] = machine.Ideal().Node, FromOptions
		}
		if latency != nil {
			setLatency(level, *latency)
		}
		if bandwidth != nil {
			setBandwidth(level, *bandwidth)
		}
	}
	if latency != nil {
		t.Flight = nil
	}
	return t
}

// setLatency adds to every range's latency, as a longer wire would. A shorter one shrinks all fixed costs alike.
func setLatency(level *machine.Level, latency time.Duration) {
	before := level.Ranges[0].Latency
	level.Ranges = slices.Clone(level.Ranges)
	for i := range level.Ranges {
		r := &level.Ranges[i]
		if latency >= before {
			r.Latency += latency - before
			continue
		}
		for _, fixed := range []*time.Duration{&r.Latency, &r.Send.Fixed, &r.Receive.Fixed} {
			*fixed = time.Duration(float64(*fixed)*float64(latency)/float64(before) + 0.5)
		}
	}
}

// setBandwidth caps every range's bandwidth, as a thinner wire would. A greater one raises all rates alike.
func setBandwidth(level *machine.Level, bandwidth units.Rate) {
	before := bandwidthOf(level)
	level.Ranges = slices.Clone(level.Ranges)
	if slower(bandwidth, before) != before {
		for i := range level.Ranges {
			level.Ranges[i].Bandwidth = slower(level.Ranges[i].Bandwidth, bandwidth)
		}
		if level.LinkBandwidth > 0 {
			level.LinkBandwidth = bandwidth
		}
	} else if before > 0 {
		level.LinkBandwidth *= bandwidth / before
		for i := range level.Ranges {
			r := &level.Ranges[i]
			for _, rate := range []*units.Rate{&r.Bandwidth, &r.Send.Rate, &r.Receive.Rate} {
				*rate *= bandwidth / before
			}
		}
	}
}

// bandwidthOf is that of the largest messages.
func bandwidthOf(level *machine.Level) units.Rate {
	return slower(level.Ranges[len(level.Ranges)-1].Bandwidth, level.LinkBandwidth)
}

func slower(a, b units.Rate) units.Rate {
	if a == 0 || b == 0 {
		return a + b
	}
	return min(a, b)
}

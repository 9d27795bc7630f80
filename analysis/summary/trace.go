package summary

import (
	"slices"

	"commprof/analysis/ledger"
	"commprof/internal/options"
	"commprof/internal/stats"
	"commprof/profile"
)

// Trace is what a replay of a world's trace showed.
type Trace struct {
	End     profile.TraceEnd      `json:"end"`
	Why     profile.ReplayFailure `json:"-"`                 // there are no figures
	Failure string                `json:"failure,omitempty"` // for the view to say that in words
	*Replayed
}

// Replayed covers a run from its start, for MeasuredSeconds.
type Replayed struct {
	Events          uint64  `json:"events"`
	Prefix          bool    `json:"prefix"`
	CoveredShare    float64 `json:"covered_share"` // of the world's seconds
	MeasuredSeconds float64 `json:"measured_seconds"`
	IdealSeconds    float64 `json:"ideal_seconds"`
	Serialisation   float64 `json:"serialisation"`
	Transfer        float64 `json:"transfer"` // an infinitely fast network would save the rest

	RankSeconds        float64 `json:"rank_seconds"` // that it covers, summed over ranks, as are the next two
	WaitSeconds        float64 `json:"wait_seconds"`
	NotModelledSeconds float64 `json:"not_modelled_seconds"`

	PathSeconds float64 `json:"-"` // the critical path's length
	PathInMPI   float64 `json:"-"` // and the share of it in calls

	Waits        []WaitState  `json:"wait_states"` // the longest first, as are the next two
	CriticalPath []PathStep   `json:"critical_path"`
	NotModelled  []Unmodelled `json:"not_modelled"`
}

// WaitState sums, over ranks, one site's waiting for a rank that had not yet made its own call.
type WaitState struct {
	Kind string `json:"kind"`
	Call string `json:"call"`
	Place
	Count   uint64  `json:"count"`
	Seconds float64 `json:"seconds"`
}

// PathStep is one site's part of the critical path.
type PathStep struct {
	Call string `json:"call"`
	Place
	ComputeSeconds float64 `json:"compute_seconds"` // leading up to the call
	InCallSeconds  float64 `json:"in_call_seconds"`
	Share          float64 `json:"share"`
}

// Unmodelled sums, over ranks, the calls that kept their measured time.
type Unmodelled struct {
	Call    string  `json:"call"`
	Count   uint64  `json:"count"`
	Seconds float64 `json:"seconds"`
}

// Replay returns nil unless the world has a trace that was replayed.
func (w *World) Replay() *Replayed {
	if w.Trace == nil {
		return nil
	}
	return w.Trace.Replayed
}

// ExactReplay returns nil unless the replay covers just what the other figures do.
func (w *World) ExactReplay() *Replayed {
	if w.WaitSource == ledger.Traced {
		return w.Replay()
	}
	return nil
}

// traceEnd returns how the traces ended, by what cuts them shortest. It is empty if there are none.
func traceEnd(w *profile.World) profile.TraceEnd {
	for _, end := range []profile.TraceEnd{profile.TraceStopped, profile.TraceCapped, profile.TraceKilled, profile.TraceWhole} {
		if slices.ContainsFunc(w.Ranks, func(rank profile.Rank) bool { return rank.Trace != nil && rank.Trace.End == end }) {
			return end
		}
	}
	return ""
}

func traceOf(w *profile.World, world *World) *Trace {
	trace, replay := &Trace{End: traceEnd(w)}, w.Replay
	switch {
	case replay == nil && trace.End == "":
		return nil
	case replay == nil:
		trace.Why.Failure = profile.NotReplayed
	case replay.Failure != "":
		trace.Why = replay.ReplayFailure
	case replay.Measured <= 0:
		trace.Why.Failure = profile.CoversNoTime
	default:
		trace.Replayed = replayedOf(replay, world)
	}
	return trace
}

func replayedOf(replay *profile.Replay, world *World) *Replayed {
	r := &Replayed{
		Events: replay.Events, Prefix: replay.Prefix, CoveredShare: 1,
		MeasuredSeconds: replay.Measured.Seconds(), IdealSeconds: replay.Ideal.Seconds(),
		Serialisation: 1, Transfer: stats.ShareOf(replay.Ideal.Seconds(), replay.Measured.Seconds()),
		WaitSeconds: ledger.TracedWait(replay), NotModelled: []Unmodelled{},
	}
	if r.RankSeconds = r.MeasuredSeconds * float64(world.Ranks); world.WaitSource == ledger.Traced {
		r.RankSeconds = world.RankSeconds
	}
	if replay.Prefix {
		r.CoveredShare = stats.ShareOf(r.MeasuredSeconds, world.Seconds)
	}
	if replay.Ideal > 0 {
		r.Serialisation = stats.ShareOf(replay.MostUseful.Seconds(), r.IdealSeconds)
	}
	// Sites that differ only by their address are one in a report.
	var waits tally[WaitState, WaitState]
	for _, wait := range replay.Waits {
		key := WaitState{Kind: wait.Kind, Call: wait.Call, Place: PlaceOf(wait.Site)}
		sum := waits.at(key, key)
		sum.Count, sum.Seconds = sum.Count+wait.Count, sum.Seconds+wait.Time.Seconds()
	}
	var inCalls float64
	var path tally[PathStep, PathStep]
	for _, step := range replay.Path {
		key := PathStep{Call: step.Call, Place: PlaceOf(step.Site)}
		sum := path.at(key, key)
		sum.ComputeSeconds, sum.InCallSeconds = sum.ComputeSeconds+step.Compute.Seconds(), sum.InCallSeconds+step.InCall.Seconds()
		r.PathSeconds += step.Compute.Seconds() + step.InCall.Seconds()
		inCalls += step.InCall.Seconds()
	}
	r.PathInMPI = stats.ShareOf(inCalls, r.PathSeconds)
	for i, step := range path.items {
		path.items[i].Share = stats.ShareOf(step.ComputeSeconds+step.InCallSeconds, r.PathSeconds)
	}
	r.Waits = waits.descending(func(wait WaitState) float64 { return wait.Seconds })
	r.CriticalPath = path.descending(func(step PathStep) float64 { return step.Share })
	for _, call := range replay.Unmodelled {
		r.NotModelled = append(r.NotModelled, Unmodelled{call.Call, call.Count, call.Time.Seconds()})
		r.NotModelledSeconds += call.Time.Seconds()
	}
	return r
}

func wantsTrace(p *profile.Profile) bool {
	return slices.ContainsFunc(p.Steps, func(step profile.Step) bool { chosen, _ := options.Parse(step.Options); return chosen.Trace })
}

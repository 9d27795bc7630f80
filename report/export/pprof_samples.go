package export

import (
	"cmp"
	"math"
	"slices"

	pprof "github.com/google/pprof/profile"

	"commprof/analysis/summary"
	"commprof/profile"
	"commprof/report/document"
)

// addSamples gives the tree a last sample type, the time of all threads. It is in microseconds, as a large job's nanoseconds overflow.
func (t *tree) addSamples(s profile.Samples) {
	t.SampleType, t.DefaultSampleType = append(t.SampleType, &pprof.ValueType{Type: "time", Unit: "microseconds"}), "time"
	t.Comments = append(t.Comments, "The type time is sampled, and covers all threads. The other types hold only MPI's calls.")
	for _, sample := range t.Sample {
		sample.Value = append(sample.Value, 0)
	}
	add := func(kind profile.StackKind, seconds float64, locations ...*pprof.Location) {
		sample := &pprof.Sample{Location: locations, Value: make([]int64, len(t.SampleType)), Label: labelsOf(kind)}
		sample.Value[len(sample.Value)-1] = int64(math.Round(min(seconds*1e6, 1e18)))
		t.Sample = append(t.Sample, sample)
	}
	// pprof takes the first mapping for the main program.
	heaviestFirst := func(a, b profile.SampledStack) int { return cmp.Compare(b.Seconds, a.Seconds) }
	for _, stack := range slices.SortedStableFunc(slices.Values(s.Stacks), heaviestFirst) {
		frames := s.FramesOf(stack)
		at := slices.IndexFunc(frames, func(frame profile.Frame) bool { return frame.Module.Kind == profile.ModuleProgram })
		if at >= 0 && t.Mapping[0].File == "" {
			t.nameMain(frames[at].Module.Path)
		}
		add(stack.StackKind, stack.Seconds, t.locationsOf(stack, frames)...)
	}
	for _, program := range s.Programs {
		add(profile.StackKind{Program: program.Name, State: profile.StateQueued}, program.Seconds[profile.StateQueued],
			t.location(summary.Place{Function: "(waiting for a CPU)"}))
	}
}

func labelsOf(kind profile.StackKind) map[string][]string {
	labels := map[string][]string{
		"program": {cmp.Or(document.Whole(kind.Program), "(other programs)")}, "state": {document.Whole(string(kind.State))},
	}
	if kind.Inferred > 0 {
		labels["callers"] = []string{"inferred"}
	}
	return labels
}

// locationsOf gives a function and those that were inlined into it one location, which is how pprof knows of inlining.
func (t *tree) locationsOf(stack profile.SampledStack, frames []profile.Frame) (locations []*pprof.Location) {
	if len(frames) == 0 {
		return []*pprof.Location{t.location(summary.Place{Function: "(not sampled)"})}
	}
	var places []summary.Place
	for i, frame := range frames {
		places = append(places, summary.PlaceOf(profile.Site{
			Module: frame.Module.Path, Offset: frame.Offset, Function: frame.Function, File: frame.File, Line: frame.Line,
		}))
		if !frame.Inlined || i == len(frames)-1 {
			locations, places = append(locations, t.location(places...)), nil
		}
	}
	if stack.LacksCallers(frames) {
		locations = append(locations, t.location(summary.Place{Function: "(callers not known)"}))
	}
	return locations
}

package live_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"commprof/analysis/live"
	"commprof/profile"
	"commprof/test/synthetic"
)

// sampledPulse is that of a node which has computed on one core and slept on another for so many steps of 10 s.
func sampledPulse(node string, start time.Time, steps int, age time.Duration) profile.Snapshot {
	const step, functions = 10, 36
	sampler, seconds := &synthetic.Sampler{}, float64(step*steps)
	for i := range functions {
		sampler.Spend(profile.Member{Program: "app"}, profile.StackKind{State: profile.StateCompute, Cut: profile.CutFolded},
			seconds/functions,
			synthetic.Own("app", fmt.Sprint("f", i%3), i+1))
	}
	sampler.Spend(profile.Member{Program: "app"}, profile.StackKind{State: profile.StateAsleep}, seconds)
	section, full := sampler.Section(), slices.Repeat([]float32{step}, steps)
	section.Members, section.Watches[0].Node, section.Watches[0].Start = nil, node, start
	section.Watches[0].Timeline = profile.NodeTimeline{Step: step * time.Second, Series: map[string][]float32{
		profile.SeriesWatched: full, string(profile.StateCompute): full, string(profile.StateAsleep): full,
	}}
	content := &profile.Profile{}
	content.Add(section)
	return profile.Snapshot{Node: node, Age: age, Content: content}
}

func BenchmarkLiveAccount(b *testing.B) {
	const nodes = 4000
	start := time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)
	var pulses []profile.Snapshot
	for node := range nodes {
		pulses = append(pulses, sampledPulse(fmt.Sprint("n", node), start, 16, 0))
	}
	for b.Loop() {
		live.Of(profile.Job{Start: start, CPUs: 2 * nodes}, nil, pulses, nil, live.Settings{}, start.Add(160*time.Second))
	}
}

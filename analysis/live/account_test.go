package live_test

import (
	"fmt"
	"math"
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
	section, watch := sampler.Section(), profile.Watch{Node: node, Start: start, End: start.Add(time.Duration(seconds) * time.Second)}
	for _, series := range []string{profile.SeriesWatched, string(profile.StateCompute), string(profile.StateAsleep)} {
		watch.Add(series, watch.Start, watch.End, seconds)
	}
	section.Watches = []profile.Watch{watch}
	content := &profile.Profile{}
	content.Add(section.Outline())
	return profile.Snapshot{Node: node, Age: age, Content: content}
}

func TestTheAccountEndsWhereEveryNodeIsKnown(t *testing.T) {
	start := time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)
	for name, c := range map[string]struct {
		pulses []profile.Snapshot
		age    float64
	}{
		"one pulse is older": {[]profile.Snapshot{sampledPulse("a", start, 12, 0), sampledPulse("b", start, 10, 20*time.Second)}, 20},
		"the samples lag":    {[]profile.Snapshot{sampledPulse("a", start, 11, 0), sampledPulse("b", start, 11, time.Second)}, 10},
		"a collector was renewed": {[]profile.Snapshot{
			sampledPulse("a", start, 12, 0), sampledPulse("b", start, 12, 0), sampledPulse("b", start, 9, 30*time.Second),
		}, 0},
	} {
		view := live.Of(profile.Job{Start: start, CPUs: 8}, nil, c.pulses, nil, live.Settings{Interval: 20 * time.Second},
			start.Add(2*time.Minute))
		shares := view.Time.Shares
		if view.TimeAgeSeconds != c.age || math.Abs(view.Time.CoreSeconds-8*(120-c.age)) > 1 ||
			math.Abs(shares.Compute-0.25)+math.Abs(shares.Asleep-0.25)+math.Abs(shares.Unused-0.5) > 0.01 {
			t.Errorf("%s: %v core-seconds until %v s ago, in %+v", name, view.Time.CoreSeconds, view.TimeAgeSeconds, shares)
		}
		if view.Phase != live.NoMPI || len(view.Hotspots) != 3 || math.Abs(view.Hotspots[0].Share-1.0/3) > 0.1 {
			t.Errorf("%s: %s, with %+v", name, view.Phase, view.Hotspots)
		}
	}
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

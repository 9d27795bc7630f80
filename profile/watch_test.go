package profile_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"commprof/profile"
)

func watchOf(node string, start time.Time, length time.Duration) profile.Watch {
	watch := profile.Watch{Node: node, Start: start, End: start.Add(length), Method: profile.ByThread}
	for from := start; from.Before(watch.End); from = from.Add(length / 1000) {
		watch.Add(profile.SeriesWatched, from, from.Add(length/1000), length.Seconds()/1000)
	}
	return watch
}

func watchedIn(watch profile.Watch) (seconds float64) {
	for _, part := range watch.Timeline.Series[profile.SeriesWatched] {
		seconds += float64(part)
	}
	return seconds
}

func TestAWeekOfStepsKeepsItsTimeInOneBoundedWatch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	at, want := time.Date(2026, 3, 4, 5, 6, 7, 89, time.UTC), 0.0
	var parts []*profile.Profile
	for range 1000 {
		length := time.Duration(1+random.IntN(1000)) * time.Second
		parts = append(parts, &profile.Profile{More: profile.Sections{profile.Samples{Watches: []profile.Watch{watchOf("a", at, length)}}}})
		at, want = at.Add(length+100*time.Second), want+length.Seconds()
	}
	random.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
	merged, _ := profile.Find[profile.Samples](profile.Merge(profile.Merge(parts[:500]...), profile.Merge(parts[500:]...)))
	if err := merged.Validate(); err != nil || len(merged.Watches) != 1 {
		t.Fatalf("%v, with %d watches", err, len(merged.Watches))
	}
	watch := merged.Watches[0]
	for _, seconds := range watch.Timeline.Series[profile.SeriesWatched] {
		if float64(seconds) > watch.Timeline.Step.Seconds()*1.001 {
			t.Errorf("%g s in a step of %v", seconds, watch.Timeline.Step)
		}
	}
	got, outline := watchedIn(watch), watchedIn(merged.Outline().Watches[0])
	if math.Abs(got/want-1) > 1e-4 || math.Abs(outline/want-1) > 1e-4 {
		t.Errorf("%g s are left of %g, and %g in the outline", got, want, outline)
	}
}

func TestASnapshotAddsOnlyTheSamplesThatHaveNotArrived(t *testing.T) {
	start := time.Unix(1000, 0)
	of := func(node string, from, length time.Duration) *profile.Profile {
		watch := watchOf(node, start.Add(from*time.Second), length*time.Second)
		return &profile.Profile{More: profile.Sections{profile.Samples{Watches: []profile.Watch{watch}}}}
	}
	whole := profile.Merge(of("a", 0, 10), of("b", 0, 10)).WithSnapshots([]profile.Snapshot{
		{Node: "a", Content: of("a", 0, 5)}, {Node: "b", Content: of("b", 10, 4)}, {Node: "b", Content: of("b", 10, 2)},
	})
	samples, _ := profile.Find[profile.Samples](whole)
	if a, b := watchedIn(samples.Watches[0]), watchedIn(samples.Watches[1]); math.Round(a) != 10 || math.Round(b) != 14 ||
		len(whole.Partial) != 1 || whole.Partial[0].Node != "b" {
		t.Errorf("%g and %g s, with %+v", a, b, whole.Partial)
	}
}

func TestRanksUnderTheirOwnRunsAddTheirMemory(t *testing.T) {
	var parts []*profile.Profile
	for rank := range 4 {
		watch := watchOf("a", time.Unix(1000, int64(rank)), time.Minute)
		watch.PeakMemory, watch.IsPart = 100, rank != 2
		parts = append(parts, &profile.Profile{More: profile.Sections{profile.Samples{Watches: []profile.Watch{watch}}}})
	}
	if merged, _ := profile.Find[profile.Samples](profile.Merge(parts...)); merged.Watches[0].PeakMemory != 400 {
		t.Errorf("%d", merged.Watches[0].PeakMemory)
	}
}

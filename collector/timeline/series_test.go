package timeline_test

import (
	"slices"
	"testing"
	"time"

	"commprof/collector/timeline"
	"commprof/profile"
)

func TestTenSecondsAndTenDaysBothFit(t *testing.T) {
	for _, length := range []time.Duration{10 * time.Second, 240 * time.Hour} {
		var series timeline.Series
		readings := 0
		// The rank is in MPI for all of the second half.
		for at := time.Duration(0); at < length; readings++ {
			at = min(at+series.Step(), length)
			series.Add(at, max(0, at-length/2).Seconds(), 0)
		}
		shares := series.Shares().InMPI
		points := len(shares)
		if points < 100 || points > profile.MaxPoints || readings > 5000 {
			t.Fatalf("%v: %d points from %d readings", length, points, readings)
		}
		if slices.Max(shares[:points/2-2]) != 0 || slices.Min(shares[points/2+2:]) != profile.FullShare ||
			slices.Max(shares) != profile.FullShare {
			t.Errorf("%v: %v", length, shares)
		}
	}
}

func TestALongGapIsNotFilledIn(t *testing.T) {
	var series timeline.Series
	series.Add(5*time.Second, 50, time.Second)
	series.Add(5200*time.Millisecond, 54, time.Second)
	series.Add(5300*time.Millisecond, 3, time.Second) // a total never falls
	if growth := series.Growth(); slices.Max(growth[:50]) != -1 || !slices.Equal(growth[50:], []float32{2, 2, 0}) {
		t.Error(growth)
	}
}

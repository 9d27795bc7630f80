package predict

import (
	"cmp"
	"slices"
	"time"

	"commprof/internal/units"
)

func (p *predictor) planSweep() {
	latencies, bandwidths := slices.Clone(p.Latencies), slices.Clone(p.Bandwidths)
	if len(latencies) == 0 {
		latencies = []time.Duration{100, time.Microsecond, 10 * time.Microsecond, 100 * time.Microsecond, time.Millisecond}
	}
	if len(bandwidths) == 0 {
		bandwidths = []units.Rate{0, 100e9, 10e9, 1e9, 100e6}
	}
	slices.Sort(latencies)
	slices.SortFunc(bandwidths, func(a, b units.Rate) int { return cmp.Compare(a.Nanoseconds(1), b.Nanoseconds(1)) })
	latencies, bandwidths = slices.Compact(latencies), slices.Compact(bandwidths)

	p.Surface = &Surface{}
	for _, bandwidth := range bandwidths {
		p.Surface.Bandwidths = append(p.Surface.Bandwidths, finite(bandwidth))
	}
	for _, latency := range latencies {
		row := make([]float64, len(bandwidths))
		for i, bandwidth := range bandwidths {
			p.trials = append(p.trials, trial{p.changed(&latency, &bandwidth).Model, &row[i]})
		}
		p.Surface.Latencies, p.Surface.Predicted = append(p.Surface.Latencies, latency.Seconds()), append(p.Surface.Predicted, row)
	}
}

// findEnough prefers a bandwidth that can be bought, and then the cell that is furthest from the best corner.
func (s *Surface) findEnough(ideal float64) {
	furthest := -1
	for i, row := range s.Predicted {
		for j, seconds := range row {
			distance := i + j
			if s.Bandwidths[j] != nil {
				distance += len(s.Predicted)
			}
			if seconds <= (1+NearBest)*ideal && distance > furthest {
				s.Enough, furthest = &[2]int{i, j}, distance
			}
		}
	}
}

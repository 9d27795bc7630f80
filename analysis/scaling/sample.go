package scaling

import (
	"math"
	"slices"

	"commprof/internal/stats"
)

// sample is a series made ready for fitting. Residuals are measured in each point's scale.
type sample struct {
	at       [][]float64 // by point, then by free parameter
	mean     []float64
	repeats  []float64
	scale    []float64
	scatter  []float64 // the sum of the squared distances of a point's repeats from their mean
	outliers int

	relative, absolute float64 // a scale is about the first times the value, plus the second
}

func sampleOf(points []Point, free []int) sample {
	var s sample
	limit := outlierLimit(points)
	for _, point := range points {
		values, middle := point.Values, stats.Quantile(point.Values, 0.5)
		if len(values) >= 3 && middle != 0 {
			kept := slices.DeleteFunc(slices.Clone(values), func(value float64) bool { return math.Abs(value/middle-1) > limit })
			if 2*len(kept) > len(values) {
				values, s.outliers = kept, s.outliers+len(values)-len(kept)
			}
		}
		average, scatter := stats.Mean(values), 0.0
		for _, value := range values {
			scatter += (value - average) * (value - average)
		}
		s.at, s.mean = append(s.at, pick(point.At, free)), append(s.mean, average)
		s.repeats, s.scatter = append(s.repeats, float64(len(values))), append(s.scatter, scatter)
	}
	s.chooseScales()
	return s
}

// withoutIdleParameters drops each parameter that changes no value at all, as is usual for a count.
// Its points would pass for further evidence.
func withoutIdleParameters(points []Point, free []int) ([]Point, []int) {
	for i := len(free) - 1; i >= 0 && len(free) > 1; i-- {
		rest := slices.Delete(slices.Clone(free), i, i+1)
		fewer := slices.SortedStableFunc(slices.Values(points), func(a, b Point) int {
			return slices.Compare(pick(a.At, rest), pick(b.At, rest))
		})
		isIdle := true
		fewer = slices.CompactFunc(fewer, func(a, b Point) bool {
			together := slices.Equal(pick(a.At, rest), pick(b.At, rest))
			isIdle = isIdle && (!together || math.Abs(stats.Mean(a.Values)-stats.Mean(b.Values)) <= exact*math.Abs(stats.Mean(a.Values)))
			return together
		})
		if isIdle && len(fewer) < len(points) {
			points, free = fewer, rest
		}
	}
	return points, free
}

func pick[Value any](place []Value, parameters []int) []Value {
	picked := make([]Value, len(parameters))
	for i, parameter := range parameters {
		picked[i] = place[parameter]
	}
	return picked
}

// outlierLimit is how far, as a share, a repeat may be from its point's median before it counts as a disturbed run.
func outlierLimit(points []Point) float64 {
	distances := []float64{0}
	for _, point := range points {
		if middle := stats.Quantile(point.Values, 0.5); len(point.Values) >= 3 && middle != 0 {
			for _, value := range point.Values {
				distances = append(distances, math.Abs(value/middle-1))
			}
		}
	}
	return max(0.15, 5*stats.Quantile(distances, 0.75))
}

// chooseScales takes noise to be a share of the value, unless the repeats clearly say that it is the same everywhere.
func (s *sample) chooseScales() {
	least, most := math.Inf(1), 0.0
	for _, value := range s.mean {
		if value != 0 {
			least, most = min(least, math.Abs(value)), max(most, math.Abs(value))
		}
	}
	if most == 0 {
		least, most = 1, 1
	}
	relative, absolute := make([]float64, len(s.mean)), slices.Repeat([]float64{most}, len(s.mean))
	for i, value := range s.mean {
		relative[i] = max(math.Abs(value), least, most*1e-12)
	}
	misfit := func(scales []float64) (logs float64) {
		var sum, freedom float64
		for i, scale := range scales {
			sum, freedom, logs = sum+s.scatter[i]/scale/scale, freedom+s.repeats[i]-1, logs+(s.repeats[i]-1)*math.Log(scale)
		}
		return logs + freedom/2*math.Log(sum+freedom*exact*exact)
	}
	const clearly = 6
	s.scale, s.relative = relative, 1
	if variance, _ := s.pureError(); variance > exact*exact && misfit(absolute) < misfit(relative)-clearly ||
		slices.Min(s.mean) < 0 && slices.Max(s.mean) > 0 {
		s.scale, s.relative, s.absolute = absolute, 0, most
	}
}

// pureError is the variance among repeats.
func (s *sample) pureError() (variance, freedom float64) {
	for i, scale := range s.scale {
		variance, freedom = variance+s.scatter[i]/scale/scale, freedom+s.repeats[i]-1
	}
	return variance / max(1, freedom), freedom
}

// blunted lets small values stray by a share of the largest, so that they do not decide a poor fit.
func (s sample) blunted() sample {
	s.absolute, s.scale = slices.Max(s.scale)/10, slices.Clone(s.scale)
	for i := range s.scale {
		s.scale[i] += s.absolute
	}
	return s
}

// handicap makes the scores of samples with different scales comparable.
func (s *sample) handicap() (logs float64) {
	for i, scale := range s.scale {
		logs += s.repeats[i] * math.Log(scale)
	}
	return logs
}

// averaged counts each point's repeats as one measurement.
func (s sample) averaged() sample {
	s.repeats, s.scatter = slices.Repeat([]float64{1}, len(s.mean)), make([]float64, len(s.mean))
	return s
}

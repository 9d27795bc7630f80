// Package stats gives the middle and the quantiles of a sample. Each is 0 for an empty one.
package stats

import "slices"

// Mean does not overflow where the sum would.
func Mean(values []float64) (mean float64) {
	for _, value := range values {
		mean += value / float64(len(values))
	}
	return mean
}

// LowMedian takes the lower of two middle values, so that of two ranks or runs the slower is compared with the other.
func LowMedian(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[(len(values)-1)/2]
}

// Quantile interpolates between the two nearest values.
func Quantile(values []float64, share float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(values))
	at := share * float64(len(sorted)-1)
	below, rest := sorted[int(at)], at-float64(int(at))
	if rest == 0 {
		return below
	}
	return below + rest*(sorted[int(at)+1]-below)
}

// ShareOf is from 0 to 1, and 0 of nothing.
func ShareOf(part, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return max(0, min(1, part/whole))
}

// Ratio is nil where the whole is nothing.
func Ratio(part, whole float64) *float64 {
	if whole <= 0 {
		return nil
	}
	return new(part / whole)
}

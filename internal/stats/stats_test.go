package stats

import (
	"slices"
	"testing"
)

func TestASampleIsSummedUpAndLeftAsItWas(t *testing.T) {
	values := []float64{9, 1, 4, 2}
	got := []float64{
		Mean(values), LowMedian(values), Quantile(values, 0), Quantile(values, 0.5),
		Quantile(values, 1), Mean(nil), LowMedian(nil), Quantile(nil, 1),
	}
	if want := []float64{4, 2, 1, 3, 9, 0, 0, 0}; !slices.Equal(got, want) || values[0] != 9 {
		t.Errorf("got %v, want %v, of %v", got, want, values)
	}
}

package document

import "commprof/internal/stats"

// Timeline is a heat map of ranks against time, with series on the same time axis.
type Timeline struct {
	Ranks  Heatmap
	Series []Series
	Idle   []string  // names the counters that stayed at 0
	Coarse *Timeline // for text
}

// Series has a point for each column of a timeline.
type Series struct {
	Name   string
	Top    string // the value at full height
	Role   Role
	Points []Point
}

// Point is a height from 0 to 1. Its Detail is empty where nothing was measured.
type Point struct {
	Height float64
	Detail string
}

// Binned adds each `step` values to one mean.
func Binned(means []Mean, values []*float64, step int, weight float64) []Mean {
	for i, value := range First(values, len(means)*step) {
		if value != nil {
			means[i/step].Add(*value, weight)
		}
	}
	return means
}

// SeriesOf leaves Top empty if nothing was measured.
func SeriesOf(name string, role Role, means []Mean, format func(float64) string) Series {
	var all Extent
	all.IncludeMeans(means...)
	series := Series{Name: name, Top: OnlyIf(all.Any, format(all.Most)), Role: role, Points: make([]Point, len(means))}
	for i, point := range means {
		if value, measured := point.Value(); measured {
			series.Points[i] = Point{stats.ShareOf(value, all.Most), format(value)}
		}
	}
	return series
}

package document

import (
	"commprof/internal/words"
	"commprof/profile"
)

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

// binned adds each `step` values to one mean.
func binned(means []mean, values []*float64, step int, weight float64) []mean {
	for i, value := range first(values, len(means)*step) {
		if value != nil {
			means[i/step].add(*value, weight)
		}
	}
	return means
}

// seriesOf leaves Top empty if nothing was measured.
func seriesOf(name string, role Role, means []mean, format func(float64) string) Series {
	var all extent
	all.includeMeans(means...)
	series := Series{Name: name, Top: onlyIf(all.any, format(all.most)), Role: role, Points: make([]Point, len(means))}
	for i, point := range means {
		if value, measured := point.value(); measured {
			series.Points[i] = Point{words.ShareOf(value, all.most), format(value)}
		}
	}
	return series
}

func counterWords(series string) (label string, format func(float64) string) {
	byteRate := func(rate float64) string { return floatSize(rate) + "/s" }
	countRate := func(rate float64) string { return Quantity(rate) + "/s" }
	switch series {
	case profile.SeriesFabricBytes:
		return "Sent on the fabric", byteRate
	case profile.SeriesEthernetBytes:
		return "Sent on Ethernet", byteRate
	case profile.SeriesTransmitWait:
		return "Stalls (ticks in which a port could not send)", countRate
	case profile.SeriesRetransmits:
		return "TCP segments sent again", countRate
	default:
		return plain(series, nameLength), countRate
	}
}

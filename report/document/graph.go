package document

import (
	"math"
	"slices"
)

// Graphs are small pictures, set side by side where there is room.
type Graphs []Graph

// MaxCurves is how many curves a graph can tell apart.
const MaxCurves = 5

// Graph is curves on two axes. Its places are shares of the axes, from the bottom left.
type Graph struct {
	Name   string
	X, Y   Axis // with a Title and Marks
	Curves []Curve
}

// Curve is measured points, a line, and a band around the line. Each may be missing.
type Curve struct {
	Name      string // for the legend; may be empty
	Points    []XY
	Line      []XY // from left to right
	Low, High []XY // the edges of the band, from left to right
}

// XY is a place on a graph.
type XY struct{ X, Y float64 }

// Ruler describes an axis to GraphOf.
type Ruler struct {
	Title  string
	Log    bool                 // is ignored if a point is not above 0
	Binary bool                 // a logarithmic one has its ticks at powers of two
	Format func(float64) string // writes a tick
}

// GraphOf takes curves in their own units. The axes hold all points and lines, and a band is cut off at the edge.
func GraphOf(name string, x, y Ruler, curves ...Curve) Graph {
	curves = First(curves, MaxCurves)
	var across, up []float64
	for _, curve := range curves {
		for _, place := range slices.Concat(curve.Points, curve.Line) {
			across, up = append(across, place.X), append(up, place.Y)
		}
	}
	width, height := x.over(across), y.over(up)
	shares := func(places []XY) []XY {
		return Each(places, func(place XY) XY { return XY{width.share(place.X), height.share(place.Y)} })
	}
	graph := Graph{Name: name, X: width.axis(), Y: height.axis()}
	for _, curve := range curves {
		graph.Curves = append(graph.Curves,
			Curve{curve.Name, shares(curve.Points), shares(curve.Line), shares(curve.Low), shares(curve.High)})
	}
	return graph
}

// stretch is the part of a ruler that a graph shows. On a logarithmic one its ends are logarithms.
type stretch struct {
	Ruler
	from, to float64
}

func (r Ruler) over(values []float64) stretch {
	const margin = 0.05
	var all Extent
	for _, value := range values {
		if !math.IsNaN(value) && !math.IsInf(value, 0) {
			all.Include(value)
		}
	}
	if r.Log = r.Log && all.Least > 0; r.Log {
		from, to := math.Log2(all.Least), math.Log2(all.Most)
		room := max(margin*(to-from), (2-(to-from))/2) // at least a factor of 4, so that noise looks small
		return stretch{r, from - room, to + room}
	}
	from, to := min(0, all.Least), max(0, all.Most)
	if from == to {
		to = 1
	}
	return stretch{r, from, to + margin*(to-from)}
}

func (s stretch) share(value float64) float64 {
	if s.Log {
		value = math.Log2(value)
	}
	if share := (value - s.from) / (s.to - s.from); share > 0 {
		return min(1, share)
	}
	return 0
}

func (s stretch) axis() Axis {
	return Axis{Title: s.Title, Marks: Each(s.roundValues(), func(value float64) Mark { return Mark{s.share(value), s.Format(value)} })}
}

// roundValues returns the finest choice of round values that is not crowded.
func (s stretch) roundValues() []float64 {
	const most = 6
	if !s.Log {
		unit := math.Pow(10, math.Floor(math.Log10((s.to-s.from)/most)))
		for _, step := range []float64{1, 2, 5} {
			if (s.to-s.from)/(step*unit) < most {
				return multiples(step*unit, s.from, s.to, most)
			}
		}
		return multiples(10*unit, s.from, s.to, most)
	}
	if s.Binary {
		return Each(multiples(math.Ceil((s.to-s.from)/(most+1)), s.from, s.to, most+1), math.Exp2)
	}
	from, to := s.from*math.Log10(2), s.to*math.Log10(2)
	if to-from >= 2.2 {
		return Each(multiples(math.Ceil((to-from)/most), from, to, most), func(decade float64) float64 { return math.Pow10(int(decade)) })
	}
	var values []float64
	for _, decade := range multiples(1, math.Floor(from), to, most) {
		for _, step := range []float64{1, 2, 5} {
			if at := decade + math.Log10(step); at >= from && at <= to {
				values = append(values, step*math.Pow10(int(decade)))
			}
		}
	}
	return values
}

func multiples(step, from, to float64, most int) (values []float64) {
	for i := math.Ceil(from / step); i*step <= to && len(values) <= most; i++ {
		values = append(values, i*step)
	}
	return values
}

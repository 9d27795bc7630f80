package document

import (
	"fmt"
	"math"
	"strconv"

	"commprof/internal/stats"
)

// Levels is how many shades a heat map has besides 0, which is blank.
const Levels = 6

// Heatmap is a grid of shades.
type Heatmap struct {
	Name   string
	X, Y   Axis
	Cells  []Cell // by row and then by column; blank ones are left out
	Blank  string // what a blank cell means
	OfTime bool   // the shades stand for time, not bytes
	Legend []Shade

	Coarse *Heatmap  // for text, if this one is too fine for it
	Finer  []Heatmap // for zooming, each finer than the last
}

// Axis names each row or column of a heat map.
type Axis struct {
	Title  string
	Step   int      // how many ranks or other units a row or column spans
	Labels []string // short, for ticks; empty on an axis of time
	Names  []string // in full, for a read-out
	Marks  []Mark   // the ticks of an axis of time
}

// Mark is a round time, at a share of the way along an axis.
type Mark struct {
	At    float64
	Label string
}

// Cell is one square of a heat map.
type Cell struct {
	Row, Column, Level int
	Detail             string
}

// Shade says what a level means.
type Shade struct {
	Level int
	Label string
}

// Slices are planes of one grid, on one scale.
type Slices struct {
	Caption string
	Planes  []Heatmap
	Across  int // how many belong in a row; 0 if any number may
	Legend  []Shade
}

// DivideUp gives how many blocks of `by` hold a count.
func DivideUp(count, by int) int { return (count + by - 1) / by }

// SpanName gives "rank 3" or "ranks 0-7".
func SpanName(one, several string, first, last int) string {
	if first == last {
		return fmt.Sprintf("%s %d", one, first)
	}
	return fmt.Sprintf("%s %d-%d", several, first, last)
}

// AxisOf divides a count of things into blocks of `step`.
func AxisOf(one, several string, count, step int) Axis {
	axis := Axis{Title: one, Step: step}
	for start := 0; start < count; start += step {
		axis.Labels = append(axis.Labels, strconv.Itoa(start))
		axis.Names = append(axis.Names, SpanName(one, several, start, min(start+step, count)-1))
	}
	return axis
}

// Extent is the least and the greatest of some values.
type Extent struct {
	Least, Most float64
	Any         bool
}

// Include widens it to hold a value.
func (e *Extent) Include(value float64) {
	if !e.Any {
		*e = Extent{value, value, true}
	}
	e.Least, e.Most = min(e.Least, value), max(e.Most, value)
}

// IncludeMeans passes over those that were not measured.
func (e *Extent) IncludeMeans(means ...Mean) {
	for _, m := range means {
		if value, measured := m.Value(); measured {
			e.Include(value)
		}
	}
}

// Described gives "1 to 2", or one value if both read the same.
func (e Extent) Described(format func(float64) string) string {
	if least, most := format(e.Least), format(e.Most); least != most {
		return least + " to " + most
	}
	return format(e.Most)
}

// Scale gives values their levels, and remembers what each level came to hold.
type Scale struct {
	All         Extent
	Logarithmic bool
	used        [Levels + 1]Extent
}

// TimeScale keeps its darkest shade for shares that are large and stand out, so a light or even load looks calm.
func TimeScale(shares Extent) Scale {
	top := shares.Most
	if shares.Least > 0.7*shares.Most {
		top *= 2
	}
	return Scale{All: Extent{0, max(0.3, min(1, top)), true}}
}

// Level is never 0, which is for blank cells.
func (s *Scale) Level(value float64) int {
	position := stats.ShareOf(value, s.All.Most)
	if s.Logarithmic {
		position = math.Log(max(value, s.All.Least)/s.All.Least) / math.Log(s.All.Most/s.All.Least)
	}
	level := max(1, min(Levels, int(math.Ceil(position*Levels))))
	s.used[level].Include(value)
	return level
}

// Legend lists the levels in use, the lightest first. An empty `blank` means that no cell is.
func (s *Scale) Legend(format func(float64) string, blank string) []Shade {
	var shades []Shade
	if blank != "" {
		shades = append(shades, Shade{Label: blank})
	}
	for level, used := range s.used {
		if used.Any {
			shades = append(shades, Shade{level, used.Described(format)})
		}
	}
	return shades
}

// Mean averages the values that were measured.
type Mean struct {
	sum, Weight float64
}

// Add counts a value `weight` times.
func (m *Mean) Add(value, weight float64) { m.sum, m.Weight = m.sum+value*weight, m.Weight+weight }

// Value is not measured until something has been added.
func (m Mean) Value() (value float64, measured bool) {
	if m.Weight == 0 {
		return 0, false
	}
	return m.sum / m.Weight, true
}

// Calendar is a heat map of named rows by days. Its levels are the States, and its Labels name every row.
type Calendar struct{ Heatmap }

// The states of a node on a day. 0 is a day without jobs.
const (
	StateFine = iota + 1
	StateSometimesSlow
	StateMostlySlow
	StateSometimesErrors
	StateMostlyErrors
	StateSlowAndErrors
)

// Columns is a chart with an upright bar for each column of a heat map of one row, which gives the read-out.
type Columns struct {
	Heatmap
	Bars [][]Slice // from the ground up
	Key  []Key
}

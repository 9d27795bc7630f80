package document

import (
	"fmt"
	"math"
	"strconv"

	"commprof/internal/words"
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

// Kind names the block for templates.
func (Heatmap) Kind() string { return "heatmap" }

// Kind names the block for templates.
func (Slices) Kind() string { return "slices" }

func divideUp(count, by int) int { return (count + by - 1) / by }

// spanName gives "rank 3" or "ranks 0-7".
func spanName(one, several string, first, last int) string {
	if first == last {
		return fmt.Sprintf("%s %d", one, first)
	}
	return fmt.Sprintf("%s %d-%d", several, first, last)
}

// axisOf divides a count of things into blocks of `step`.
func axisOf(one, several string, count, step int) Axis {
	axis := Axis{Title: one, Step: step}
	for start := 0; start < count; start += step {
		axis.Labels = append(axis.Labels, strconv.Itoa(start))
		axis.Names = append(axis.Names, spanName(one, several, start, min(start+step, count)-1))
	}
	return axis
}

// extent is the least and the greatest of some values.
type extent struct {
	least, most float64
	any         bool
}

func (e *extent) include(value float64) {
	if !e.any {
		*e = extent{value, value, true}
	}
	e.least, e.most = min(e.least, value), max(e.most, value)
}

func (e *extent) includeMeans(means ...mean) {
	for _, m := range means {
		if value, measured := m.value(); measured {
			e.include(value)
		}
	}
}

func (e extent) described(format func(float64) string) string {
	if least, most := format(e.least), format(e.most); least != most {
		return least + " to " + most
	}
	return format(e.most)
}

// scale gives values their levels, and remembers what each level came to hold.
type scale struct {
	all         extent
	logarithmic bool
	used        [Levels + 1]extent
}

// timeScale keeps its darkest shade for shares that are large and stand out, so a light or even load looks calm.
func timeScale(shares extent) scale {
	top := shares.most
	if shares.least > 0.7*shares.most {
		top *= 2
	}
	return scale{all: extent{0, max(0.3, min(1, top)), true}}
}

func (s *scale) level(value float64) int {
	position := words.ShareOf(value, s.all.most)
	if s.logarithmic {
		position = math.Log(max(value, s.all.least)/s.all.least) / math.Log(s.all.most/s.all.least)
	}
	level := max(1, min(Levels, int(math.Ceil(position*Levels))))
	s.used[level].include(value)
	return level
}

// legend lists the levels in use, the lightest first. An empty `blank` means that no cell is.
func (s *scale) legend(format func(float64) string, blank string) []Shade {
	var shades []Shade
	if blank != "" {
		shades = append(shades, Shade{Label: blank})
	}
	for level, used := range s.used {
		if used.any {
			shades = append(shades, Shade{level, used.described(format)})
		}
	}
	return shades
}

// mean averages the values that were measured.
type mean struct {
	sum, weight float64
}

func (m *mean) add(value, weight float64) { m.sum, m.weight = m.sum+value*weight, m.weight+weight }

func (m mean) value() (value float64, measured bool) {
	if m.weight == 0 {
		return 0, false
	}
	return m.sum / m.weight, true
}

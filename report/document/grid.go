package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"commprof/analysis/summary"
	"commprof/internal/words"
)

const axisNames = "xyzt"

// gridAxis is one dimension of the process grid, in blocks.
type gridAxis struct {
	Axis
	dimension int // -1 for one that the grid lacks
}

func (a gridAxis) block(coordinates []int) int {
	if a.dimension < 0 {
		return 0
	}
	return coordinates[a.dimension] / a.Step
}

// gridAxes returns the columns, the rows and the two that are sliced. The longest dimensions make the plane.
func gridAxes(dims []int, crowded bool) (axes [4]gridAxis) {
	most := [][4]int{{64}, {64, 64}, {24, 24, 8}, {16, 16, 4, 4}}[len(dims)-1]
	order := []int{0, 1, 2, 3}[:len(dims)]
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(dims[b], dims[a]) })
	for i := range axes {
		axes[i] = gridAxis{Axis{Step: 1, Labels: []string{""}, Names: []string{""}}, -1}
		if i < len(order) {
			if crowded && i < 2 {
				most[i] /= 2
			}
			name, length := axisNames[order[i]:][:1], dims[order[i]]
			axes[i] = gridAxis{axisOf(name, name, length, divideUp(length, most[i])), order[i]}
		}
	}
	return axes
}

// gridCell is the ranks in one block of the grid.
type gridCell struct {
	mean
	rank *summary.Rank
}

func (c gridCell) detail(value string) string {
	if c.weight > 1 {
		return fmt.Sprintf("%s, the mean of %.0f ranks", value, c.weight)
	}
	return fmt.Sprintf("%s, rank %d on %s", value, c.rank.Rank, plain(c.rank.Node, nameLength))
}

func gridSection(world *summary.World, e edition) Section {
	dims, coordinates, ok := world.Pattern.Grid()
	if !ok || len(dims) == 0 || len(dims) > len(axisNames) || len(world.PerRank) == 0 {
		return Section{}
	}
	axes, waits := gridAxes(dims, e.crowded), hasWaits(&world.Figures)
	cells := map[[4]int]gridCell{}
	for i := range world.PerRank {
		rank := &world.PerRank[i]
		place := coordinates(rank.Rank)
		if len(place) != len(dims) {
			continue
		}
		at := [4]int{axes[0].block(place), axes[1].block(place), axes[2].block(place), axes[3].block(place)}
		cell, seconds := cells[at], rank.MPISeconds
		if waits {
			seconds = rank.WaitSeconds
		}
		cell.add(words.ShareOf(seconds, rank.Seconds), 1)
		cell.rank = rank
		cells[at] = cell
	}

	section := Section{Heading: "Time in MPI on the process grid", About: "The share of its time that each rank spent in MPI"}
	word := func(share float64) string { return words.Percent(share) + " in MPI" }
	if waits {
		section = Section{Heading: "Waiting on the process grid", About: "An estimate of the share of its time that each rank waited"}
		word = func(share float64) string { return estimatedShare(share) + " waiting" }
	}
	section.About += fmt.Sprintf(", at its place in the grid of %s ranks that the messages reveal. Where it is least, the ranks have the most work.", dimensions(dims))
	section.Blocks = []Block{slicesOf(axes, cells, word)}
	if slices.ContainsFunc(axes[:], func(axis gridAxis) bool { return axis.Step > 1 }) {
		section.Blocks = append(section.Blocks, Note("Each square is the mean of a block of ranks."))
	}
	return section
}

func slicesOf(axes [4]gridAxis, cells map[[4]int]gridCell, word func(float64) string) Slices {
	const blank = "not measured"
	var shares extent
	for _, cell := range cells {
		shares.includeMeans(cell.mean)
	}
	shades := timeScale(shares)
	result := Slices{Caption: axes[0].Title + " runs across" + onlyIf(axes[1].dimension >= 0, ", and "+axes[1].Title+" down")}
	for t, outer := range axes[3].Names {
		for z, inner := range axes[2].Names {
			plane := Heatmap{Name: joined(", ", inner, outer), X: axes[0].Axis, Y: axes[1].Axis, Blank: blank, OfTime: true}
			for y := range plane.Y.Names {
				for x := range plane.X.Names {
					cell := cells[[4]int{x, y, z, t}]
					if share, measured := cell.value(); measured {
						plane.Cells = append(plane.Cells, Cell{y, x, shades.level(share), cell.detail(word(share))})
					}
				}
			}
			result.Planes = append(result.Planes, plane)
		}
	}
	if axes[3].dimension >= 0 {
		result.Across = len(axes[2].Names)
	}
	result.Legend = shades.legend(words.Percent, onlyIf(len(cells) < len(result.Planes)*len(axes[0].Names)*len(axes[1].Names), blank))
	return result
}

func dimensions(dims []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(dims), "[]"), " ", "×")
}

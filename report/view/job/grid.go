package job

import (
	"cmp"
	"fmt"
	"slices"

	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/report/document"
	"commprof/report/view/shape"
)

const axisNames = "xyzt"

// gridAxis is one dimension of the process grid, in blocks.
type gridAxis struct {
	document.Axis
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
		axes[i] = gridAxis{document.Axis{Step: 1, Labels: []string{""}, Names: []string{""}}, -1}
		if i < len(order) {
			if crowded && i < 2 {
				most[i] /= 2
			}
			name, length := axisNames[order[i]:][:1], dims[order[i]]
			axes[i] = gridAxis{document.AxisOf(name, name, length, document.DivideUp(length, most[i])), order[i]}
		}
	}
	return axes
}

// gridCell is the ranks in one block of the grid.
type gridCell struct {
	document.Mean
	rank *summary.Rank
}

func (c gridCell) detail(value string) string {
	if c.Weight > 1 {
		return fmt.Sprintf("%s, the mean of %.0f ranks", value, c.Weight)
	}
	return fmt.Sprintf("%s, rank %d on %s", value, c.rank.Rank, short(c.rank.Node))
}

func gridSection(world *summary.World, e edition) document.Section {
	dims, coordinates, ok := world.Pattern.Grid()
	if !ok || len(dims) == 0 || len(dims) > len(axisNames) || len(world.PerRank) == 0 {
		return document.Section{}
	}
	axes, waits := gridAxes(dims, e.crowded), world.WaitSource != ""
	cells := map[[4]int]gridCell{}
	for i := range world.PerRank {
		rank := &world.PerRank[i]
		place := coordinates(rank.Rank)
		if len(place) != len(dims) {
			continue
		}
		at := [4]int{axes[0].block(place), axes[1].block(place), axes[2].block(place), axes[3].block(place)}
		cell, shares := cells[at], rank.Time().Shares()
		if waits {
			cell.Add(shares.MPIWait, 1)
		} else {
			cell.Add(shares.MPI(), 1)
		}
		cell.rank = rank
		cells[at] = cell
	}

	section := document.Section{Heading: "Time in MPI on the process grid", About: "The share of its time that each rank spent in MPI"}
	word := func(share float64) string { return words.Percent(share) + " in MPI" }
	if waits {
		section.Heading, section.About = "Waiting on the process grid", "An estimate of the share of its time that each rank waited"
		word = func(share float64) string { return document.ShareValue(share).Estimated().Text + " waiting" }
	}
	section.About += fmt.Sprintf(", at its place in the grid of %s ranks that the messages reveal. "+
		"Where it is least, the ranks have the most work.", shape.Dimensions(dims))
	section.Blocks = []document.Block{slicesOf(axes, cells, word)}
	if slices.ContainsFunc(axes[:], func(axis gridAxis) bool { return axis.Step > 1 }) {
		section.Blocks = append(section.Blocks, document.Note("Each square is the mean of a block of ranks."))
	}
	return section
}

func slicesOf(axes [4]gridAxis, cells map[[4]int]gridCell, word func(float64) string) document.Slices {
	const blank = "not measured"
	var shares document.Extent
	for _, cell := range cells {
		shares.IncludeMeans(cell.Mean)
	}
	shades := document.TimeScale(shares)
	result := document.Slices{
		Caption: axes[0].Title + " runs across" + document.OnlyIf(axes[1].dimension >= 0, ", and "+axes[1].Title+" down"),
	}
	for t, outer := range axes[3].Names {
		for z, inner := range axes[2].Names {
			plane := document.Heatmap{
				Name: document.Joined(", ", inner, outer), X: axes[0].Axis, Y: axes[1].Axis, Blank: blank, OfTime: true,
			}
			for y := range plane.Y.Names {
				for x := range plane.X.Names {
					cell := cells[[4]int{x, y, z, t}]
					if share, measured := cell.Value(); measured {
						plane.Cells = append(plane.Cells,
							document.Cell{Row: y, Column: x, Level: shades.Level(share), Detail: cell.detail(word(share))})
					}
				}
			}
			result.Planes = append(result.Planes, plane)
		}
	}
	if axes[3].dimension >= 0 {
		result.Across = len(axes[2].Names)
	}
	result.Legend = shades.Legend(words.Percent,
		document.OnlyIf(len(cells) < len(result.Planes)*len(axes[0].Names)*len(axes[1].Names), blank))
	return result
}

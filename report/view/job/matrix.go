package job

import (
	"fmt"
	"maps"
	"slices"

	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/report/document"
)

// The most rows that a matrix has in text, on a page, and when zoomed; and the most cells that it has on a page.
const coarseSide, pageSide, finestSide, pageCells = 16, 128, 8192, 64 * 64

func matrixSection(world *summary.World, e edition) document.Section {
	section := document.Section{
		Heading: "Who sends to whom",
		About:   "Bytes that each rank (a row) sent straight to another (a column). Collectives are not included.",
	}
	note := "There were no point-to-point messages between its ranks."
	if total := world.Traffic(); total.Messages > 0 {
		section.Blocks = []document.Block{zoomableMatrix(world, e.zoomCells)}
		note = TrafficWords(total, "point-to-point message") + "."
	}
	if other := world.OffMatrix.Other; other.Messages > 0 {
		note += fmt.Sprintf(" Another %s went to ranks that the probe had no room to list.", TrafficWords(other, "message"))
	}
	if other := world.OffMatrix.OtherWorlds; other.Messages > 0 {
		note += fmt.Sprintf(" Another %s went to spawned or connected processes.", TrafficWords(other, "message"))
	}
	section.Blocks = append(section.Blocks, document.Paragraph(note))
	return section
}

// zoomableMatrix keeps as many finer matrices as there is room for. Their steps are powers of two, so their cells nest.
func zoomableMatrix(world *summary.World, room int) document.Heatmap {
	step := 1
	for document.DivideUp(world.Ranks, step) > pageSide {
		step *= 2
	}
	matrix, fits := matrixOf(world, step, pageCells)
	if !fits {
		step *= 2
		matrix, _ = matrixOf(world, step, pageCells)
	}
	for step > 1 {
		step = max(1, step/4)
		if document.DivideUp(world.Ranks, step) > finestSide {
			break
		}
		finer, fits := matrixOf(world, step, room-document.DivideUp(world.Ranks, step)) // a row's names weigh about as much as a cell
		if !fits {
			break
		}
		matrix.Finer, room = append(matrix.Finer, finer), room-len(finer.Cells)-len(finer.Y.Names)
	}
	if world.Ranks > coarseSide {
		coarse, _ := matrixOf(world, document.DivideUp(world.Ranks, coarseSide), pageCells)
		matrix.Coarse = &coarse
	}
	return matrix
}

// matrixOf sums blocks of `step` ranks, unless that gives too many cells.
func matrixOf(world *summary.World, step, mostCells int) (matrix document.Heatmap, fits bool) {
	side := document.DivideUp(world.Ranks, step)
	sums := map[int]summary.Traffic{}
	for _, edge := range world.Matrix {
		if edge.Messages == 0 || min(edge.From, edge.To) < 0 || max(edge.From, edge.To) >= world.Ranks {
			continue
		}
		at := edge.From/step*side + edge.To/step
		sum := sums[at]
		sum.Add(edge.Traffic)
		sums[at] = sum
		if len(sums) > mostCells {
			return document.Heatmap{}, false
		}
	}

	var shades document.Scale
	for _, sum := range sums {
		shades.All.Include(float64(max(sum.Bytes, 1)))
	}
	shades.Logarithmic = shades.All.Most > 100*shades.All.Least // or most differences would be hidden
	matrix = document.Heatmap{
		Name: "Bytes between ranks", Blank: "nothing",
		X: document.AxisOf("to rank", "to ranks", world.Ranks, step), Y: document.AxisOf("from rank", "from ranks", world.Ranks, step),
	}
	if step > 1 {
		matrix.Name = fmt.Sprintf("Bytes between blocks of %s", words.Counted(step, "rank"))
	}
	for _, at := range slices.Sorted(maps.Keys(sums)) {
		matrix.Cells = append(matrix.Cells, document.Cell{
			Row: at / side, Column: at % side, Level: shades.Level(float64(sums[at].Bytes)),
			Detail: TrafficWords(sums[at], "message"),
		})
	}
	matrix.Legend = shades.Legend(words.FloatSize, matrix.Blank)
	return matrix, true
}

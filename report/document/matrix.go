package document

import (
	"fmt"
	"math"
	"strconv"

	"commprof/internal/analysis/summary"
)

// The most rows that each grid has.
const fineSide, coarseSide = 64, 16

func matrix(world summary.World) Section {
	section := Section{Heading: "Who sends to whom"}
	var total summary.Traffic
	for _, edge := range world.Matrix {
		total.Messages, total.Bytes = total.Messages+edge.Messages, total.Bytes+edge.Bytes
	}
	note := "There were no point-to-point messages between its ranks."
	if total.Messages > 0 {
		section.Blocks = []Block{Heatmap{Fine: grid(world, fineSide), Coarse: grid(world, coarseSide)}}
		note = fmt.Sprintf("%s in %s. Collectives are not included.", byteSize(total.Bytes), counted(total.Messages, "point-to-point message"))
	}
	if other := world.OffMatrix.OtherWorlds; other.Messages > 0 {
		note += fmt.Sprintf(" Another %s in %s went to spawned or connected processes.", byteSize(other.Bytes), counted(other.Messages, "message"))
	}
	section.Blocks = append(section.Blocks, Paragraph(note))
	return section
}

func grid(world summary.World, mostRows int) Grid {
	ranksPerRow := (world.Ranks + mostRows - 1) / mostRows
	side := (world.Ranks + ranksPerRow - 1) / ranksPerRow
	sums := make([]summary.Traffic, side*side)
	for _, edge := range world.Matrix {
		sum := &sums[edge.From/ranksPerRow*side+edge.To/ranksPerRow]
		sum.Messages, sum.Bytes = sum.Messages+edge.Messages, sum.Bytes+edge.Bytes
	}
	ranks := func(row int) string {
		first, last := row*ranksPerRow, min((row+1)*ranksPerRow, world.Ranks)-1
		if first == last {
			return fmt.Sprintf("rank %d", first)
		}
		return fmt.Sprintf("ranks %d-%d", first, last)
	}

	result := Grid{Caption: "Rows send, columns receive."}
	if ranksPerRow > 1 {
		result.Caption += fmt.Sprintf(" Each stands for %d ranks.", ranksPerRow)
	}
	level := scaleFor(sums)
	var used [Levels + 1]byteRange
	for row := range side {
		cells := make([]Cell, side)
		for column, sum := range sums[row*side:][:side] {
			if sum.Messages > 0 {
				detail := fmt.Sprintf("%s to %s: %s in %s", ranks(row), ranks(column), byteSize(sum.Bytes), counted(sum.Messages, "message"))
				cells[column] = Cell{Level: level(sum.Bytes), Detail: detail}
				used[cells[column].Level].include(sum.Bytes)
			}
		}
		result.Labels, result.Cells = append(result.Labels, strconv.Itoa(row*ranksPerRow)), append(result.Cells, cells)
	}
	for level := Levels; level > 0; level-- {
		if used[level].any {
			result.Legend = append(result.Legend, Shade{level, used[level].String()})
		}
	}
	result.Legend = append(result.Legend, Shade{Label: "nothing"})
	return result
}

// scaleFor shades in proportion to the heaviest cell, or by logarithm when that would hide most differences.
func scaleFor(sums []summary.Traffic) func(bytes uint64) int {
	var all byteRange
	for _, sum := range sums {
		if sum.Messages > 0 {
			all.include(max(sum.Bytes, 1))
		}
	}
	least, most := float64(all.least), float64(all.most)
	return func(bytes uint64) int {
		position := float64(bytes) / most
		if most > 100*least {
			position = math.Log(max(float64(bytes), 1)/least) / math.Log(most/least)
		}
		return max(1, min(Levels, int(math.Ceil(position*Levels))))
	}
}

type byteRange struct {
	least, most uint64
	any         bool
}

func (r *byteRange) include(bytes uint64) {
	if !r.any {
		*r = byteRange{bytes, bytes, true}
	}
	r.least, r.most = min(r.least, bytes), max(r.most, bytes)
}

func (r byteRange) String() string {
	if least, most := byteSize(r.least), byteSize(r.most); least != most {
		return least + " to " + most
	}
	return byteSize(r.most)
}

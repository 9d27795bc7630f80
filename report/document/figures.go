package document

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"commprof/analysis/summary"
	"commprof/internal/words"
)

// How many kinds of run get their own part of a document, and the most rows of a table.
const DetailedGroups, MostRows = 3, 40

// WithContent leaves out the sections that have nothing to show.
func WithContent(sections ...Section) []Section {
	return slices.DeleteFunc(sections, func(section Section) bool { return len(section.Blocks) == 0 && !section.Major })
}

// Where puts the line first, as that is what a reader goes to, and long names are cut from the end.
func Where(place summary.Place) string {
	if place == (summary.Place{Function: "other"}) {
		return "other places"
	}
	if place.File == "" {
		return Plain(place.Function, CommandLength)
	}
	return Plain(FileAndLine(place)+" in "+place.Function, CommandLength)
}

// FileAndLine gives "halo.c:7".
func FileAndLine(place summary.Place) string {
	return fmt.Sprintf("%s:%d", filepath.Base(place.File), place.Line)
}

// TrafficWords gives "8.00 MB in 1,000 messages".
func TrafficWords(traffic summary.Traffic, noun string) string {
	return words.Bytes(traffic.Bytes) + " in " + words.Counted(traffic.Messages, noun)
}

// RankHeatmap shades ranks against time. A cell is the mean of so many rows and steps.
func RankHeatmap(source *summary.Timeline, rowStep, step int) Heatmap {
	heatmap := Heatmap{Name: "Each rank's share of time in MPI", Blank: "not seen", OfTime: true}
	heatmap.X, heatmap.Y = Axis{Step: step}, Axis{Title: "rank", Step: rowStep}
	for start := 0; start < len(source.InMPI); start += step {
		from, to := float64(start)*source.StepSeconds, float64(min(start+step, len(source.InMPI)))*source.StepSeconds
		heatmap.X.Names = append(heatmap.X.Names, words.Time(from)+" to "+words.Time(to))
	}
	heatmap.X.Marks = timeMarks(float64(len(heatmap.X.Names)*step) * source.StepSeconds)
	var shares Extent
	var grid [][]Mean
	for block := range slices.Chunk(source.Rows, rowStep) {
		means := make([]Mean, len(heatmap.X.Names))
		for _, row := range block {
			Binned(means, row.InMPI, step, float64(row.LastRank-row.FirstRank+1))
		}
		shares.IncludeMeans(means...)
		grid = append(grid, means)
		heatmap.Y.Labels = append(heatmap.Y.Labels, strconv.Itoa(block[0].FirstRank))
		heatmap.Y.Names = append(heatmap.Y.Names, SpanName("rank", "ranks", block[0].FirstRank, block[len(block)-1].LastRank))
	}
	if rowStep > 1 || source.Rows[0].LastRank > source.Rows[0].FirstRank {
		heatmap.Name = "Share of time in MPI, as the mean of each block of ranks"
	}
	shades := TimeScale(shares)
	for row, means := range grid {
		for column, cell := range means {
			if share, measured := cell.Value(); measured {
				heatmap.Cells = append(heatmap.Cells, Cell{row, column, shades.Level(share), words.Percent(share) + " in MPI"})
			}
		}
	}
	heatmap.Legend = shades.Legend(words.Percent, OnlyIf(len(heatmap.Cells) < len(grid)*len(heatmap.X.Names), heatmap.Blank))
	return heatmap
}

// timeMarks leaves room for the last label.
func timeMarks(seconds float64) []Mark {
	const most, end = 5, 0.9
	stride := 86400 * math.Ceil(seconds/most/86400)
	for _, round := range []float64{43200, 21600, 10800, 7200, 3600, 1800, 900, 600, 300, 120, 60, 30, 15, 10, 5, 2, 1, 0.5, 0.2, 0.1} {
		if round*most >= seconds*end {
			stride = round
		}
	}
	marks := []Mark{{At: 0, Label: "0"}}
	for at := stride; at < seconds*end; at += stride {
		label := strings.TrimSuffix(strings.TrimSuffix(words.Time(at), " 0 s"), " 0 min")
		if at < 120 {
			label = fmt.Sprintf("%.3g s", at)
		}
		marks = append(marks, Mark{At: at / seconds, Label: label})
	}
	return marks
}

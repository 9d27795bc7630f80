package document

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"commprof/analysis/summary"
	"commprof/internal/words"
)

// Timeline is a heat map of ranks against time, with series on the same time axis.
type Timeline struct {
	Ranks  Heatmap
	Series []Series
	Idle   []string  // names the counters that stayed at 0
	Coarse *Timeline // for text
}

// Kind names the block for templates.
func (Timeline) Kind() string { return "timeline" }

func hasTimeline(world *summary.World) bool {
	return world.Timeline != nil && len(world.Timeline.InMPI) > 0 && len(world.Timeline.Rows) > 0
}

func timelineSection(world *summary.World, e edition) Section {
	if !hasTimeline(world) {
		return Section{}
	}
	rows := 64
	if e.crowded {
		rows = 32
	}
	timeline, coarse := timelineOf(world.Timeline, rows, 128), timelineOf(world.Timeline, 16, 64)
	timeline.Coarse = &coarse
	section := Section{Heading: "Over time", Blocks: []Block{timeline}, About: joined(" ",
		"The share of its time that each rank spent in MPI. A rank with much less than the rest is one that they wait for.",
		onlyIf(len(timeline.Series) > 1, "Below are the network counters of the run's nodes, on the same time axis."))}
	if len(timeline.Idle) > 0 {
		section.Blocks = append(section.Blocks, Note(strings.Join(timeline.Idle, ": none. ")+": none."))
	}
	return section
}

func briefTimeline(world *summary.World) []Block {
	if !hasTimeline(world) {
		return nil
	}
	timeline := timelineOf(world.Timeline, 32, 128)
	timeline.Series = nil
	return []Block{timeline}
}

// withoutRaggedEnd drops a last step that few ranks lived to see.
func withoutRaggedEnd(source summary.Timeline) *summary.Timeline {
	last, seen := len(source.InMPI)-1, 0
	for _, row := range source.Rows {
		if last < len(row.InMPI) && row.InMPI[last] != nil {
			seen++
		}
	}
	if last > 0 && 2*seen < len(source.Rows) {
		source.InMPI = source.InMPI[:last]
	}
	return &source
}

func timelineLine(world *summary.World) string {
	if !hasTimeline(world) {
		return ""
	}
	const parts = 10
	steps := world.Timeline.InMPI
	step := divideUp(len(steps), parts)
	var shares extent
	var peak string
	for i, part := range binned(make([]mean, divideUp(len(steps), step)), steps, step, 1) {
		if share, measured := part.value(); measured {
			if !shares.any || share > shares.most {
				peak = moment(i, divideUp(len(steps), step), float64(step)*world.Timeline.StepSeconds)
			}
			shares.include(share)
		}
	}
	switch {
	case !shares.any:
		return ""
	case shares.most-shares.least < 0.1:
		return fmt.Sprintf("steady, at %s in MPI", shares.described(words.Percent))
	default:
		return fmt.Sprintf("from %s in MPI, highest %s", shares.described(words.Percent), peak)
	}
}

func moment(part, parts int, partSeconds float64) string {
	switch part {
	case 0:
		return "at the start"
	case parts - 1:
		return "at the end"
	default:
		return "after about " + words.Time((float64(part)+0.5)*partSeconds)
	}
}

func timelineOf(source *summary.Timeline, mostRows, mostColumns int) Timeline {
	source = withoutRaggedEnd(*source)
	step := divideUp(len(source.InMPI), mostColumns)
	width := divideUp(len(source.InMPI), step)
	timeline := Timeline{Ranks: rankHeatmap(source, divideUp(len(source.Rows), mostRows), step)}
	timeline.Series = []Series{seriesOf("Mean rank in MPI", InMPI, binned(make([]mean, width), source.InMPI, step, 1), words.Percent)}
	for _, name := range slices.Sorted(maps.Keys(source.Counters)) {
		label, format := counterWords(name)
		if series := seriesOf(label, Amount, binned(make([]mean, width), source.Counters[name], step, 1), format); series.Top == format(0) {
			timeline.Idle = append(timeline.Idle, label)
		} else if series.Top != "" {
			timeline.Series = append(timeline.Series, series)
		}
	}
	return timeline
}

func rankHeatmap(source *summary.Timeline, rowStep, step int) Heatmap {
	heatmap := Heatmap{Name: "Each rank's share of time in MPI", Blank: "not seen", OfTime: true, X: Axis{Step: step}, Y: Axis{Title: "rank", Step: rowStep}}
	for start := 0; start < len(source.InMPI); start += step {
		from, to := words.Time(float64(start)*source.StepSeconds), words.Time(float64(min(start+step, len(source.InMPI)))*source.StepSeconds)
		heatmap.X.Names = append(heatmap.X.Names, from+" to "+to)
	}
	heatmap.X.Marks = timeMarks(float64(len(heatmap.X.Names)*step) * source.StepSeconds)
	var shares extent
	var grid [][]mean
	for block := range slices.Chunk(source.Rows, rowStep) {
		means := make([]mean, len(heatmap.X.Names))
		for _, row := range block {
			binned(means, row.InMPI, step, float64(row.LastRank-row.FirstRank+1))
		}
		shares.includeMeans(means...)
		grid = append(grid, means)
		heatmap.Y.Labels = append(heatmap.Y.Labels, strconv.Itoa(block[0].FirstRank))
		heatmap.Y.Names = append(heatmap.Y.Names, spanName("rank", "ranks", block[0].FirstRank, block[len(block)-1].LastRank))
	}
	if rowStep > 1 || source.Rows[0].LastRank > source.Rows[0].FirstRank {
		heatmap.Name = "Share of time in MPI, as the mean of each block of ranks"
	}
	shades := timeScale(shares)
	for row, means := range grid {
		for column, cell := range means {
			if share, measured := cell.value(); measured {
				heatmap.Cells = append(heatmap.Cells, Cell{row, column, shades.level(share), words.Percent(share) + " in MPI"})
			}
		}
	}
	heatmap.Legend = shades.legend(words.Percent, onlyIf(len(heatmap.Cells) < len(grid)*len(heatmap.X.Names), heatmap.Blank))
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
	marks := []Mark{{0, "0"}}
	for at := stride; at < seconds*end; at += stride {
		label := strings.TrimSuffix(strings.TrimSuffix(words.Time(at), " 0 s"), " 0 min")
		if at < 120 {
			label = fmt.Sprintf("%.3g s", at)
		}
		marks = append(marks, Mark{at / seconds, label})
	}
	return marks
}

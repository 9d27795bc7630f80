package job

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/profile"
	"commprof/report/document"
)

func hasTimeline(world *summary.World) bool {
	return world.Timeline != nil && len(world.Timeline.InMPI) > 0 && len(world.Timeline.Rows) > 0
}

func timelineSection(world *summary.World, e edition) document.Section {
	if !hasTimeline(world) {
		return document.Section{}
	}
	rows := 64
	if e.crowded {
		rows = 32
	}
	timeline, coarse := timelineOf(world.Timeline, rows, 128), timelineOf(world.Timeline, 16, 64)
	timeline.Coarse = &coarse
	section := document.Section{Heading: "Over time", Blocks: []document.Block{timeline}, About: document.Joined(" ",
		"The share of its time that each rank spent in MPI. A rank with much less than the rest is one that they wait for.",
		document.OnlyIf(len(timeline.Series) > 1, "Below are the network counters of the run's nodes, on the same time axis."))}
	if len(timeline.Idle) > 0 {
		section.Blocks = append(section.Blocks, document.Note(strings.Join(timeline.Idle, ": none. ")+": none."))
	}
	return section
}

func briefTimeline(world *summary.World) []document.Block {
	if !hasTimeline(world) {
		return nil
	}
	timeline := timelineOf(world.Timeline, 32, 128)
	timeline.Series = nil
	return []document.Block{timeline}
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
	step := document.DivideUp(len(steps), parts)
	var shares document.Extent
	var peak string
	for i, part := range document.Binned(make([]document.Mean, document.DivideUp(len(steps), step)), steps, step, 1) {
		if share, measured := part.Value(); measured {
			if !shares.Any || share > shares.Most {
				peak = moment(i, document.DivideUp(len(steps), step), float64(step)*world.Timeline.StepSeconds)
			}
			shares.Include(share)
		}
	}
	switch {
	case !shares.Any:
		return ""
	case shares.Most-shares.Least < 0.1:
		return fmt.Sprintf("steady, with %s of rank time in MPI", shares.Described(words.Percent))
	default:
		return fmt.Sprintf("%s of rank time in MPI, highest %s", shares.Described(words.Percent), peak)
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

func timelineOf(source *summary.Timeline, mostRows, mostColumns int) document.Timeline {
	source = withoutRaggedEnd(*source)
	step := document.DivideUp(len(source.InMPI), mostColumns)
	timeline := document.Timeline{Ranks: RankHeatmap(source, document.DivideUp(len(source.Rows), mostRows), step)}
	seriesOf := func(name string, role document.Role, values []*float64, format func(float64) string) document.Series {
		return document.SeriesOf(name, role, document.Binned(make([]document.Mean, len(timeline.Ranks.X.Names)), values, step, 1), format)
	}
	timeline.Series = []document.Series{seriesOf("Mean rank in MPI", document.InMPI, source.InMPI, words.Percent)}
	for _, name := range slices.Sorted(maps.Keys(source.Counters)) {
		label, format := counterWords(name)
		if series := seriesOf(label, document.Amount, source.Counters[name], format); series.Top == format(0) {
			timeline.Idle = append(timeline.Idle, label)
		} else if series.Top != "" {
			timeline.Series = append(timeline.Series, series)
		}
	}
	return timeline
}

func counterWords(series string) (label string, format func(float64) string) {
	byteRate := func(rate float64) string { return words.FloatSize(rate) + "/s" }
	countRate := func(rate float64) string { return words.Quantity(rate) + "/s" }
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
		return short(series), countRate
	}
}

// RankHeatmap shades ranks against time. A cell is the mean of so many rows and steps.
func RankHeatmap(source *summary.Timeline, rowStep, step int) document.Heatmap {
	heatmap := document.Heatmap{Name: "Each rank's share of time in MPI", Blank: "not seen", OfTime: true}
	heatmap.X, heatmap.Y = document.Axis{Step: step}, document.Axis{Title: "rank", Step: rowStep}
	for start := 0; start < len(source.InMPI); start += step {
		from, to := float64(start)*source.StepSeconds, float64(min(start+step, len(source.InMPI)))*source.StepSeconds
		heatmap.X.Names = append(heatmap.X.Names, words.Time(from)+" to "+words.Time(to))
	}
	heatmap.X.Marks = timeMarks(float64(len(heatmap.X.Names)*step) * source.StepSeconds)
	var shares document.Extent
	var grid [][]document.Mean
	for block := range slices.Chunk(source.Rows, rowStep) {
		means := make([]document.Mean, len(heatmap.X.Names))
		for _, row := range block {
			document.Binned(means, row.InMPI, step, float64(row.LastRank-row.FirstRank+1))
		}
		shares.IncludeMeans(means...)
		grid = append(grid, means)
		heatmap.Y.Labels = append(heatmap.Y.Labels, strconv.Itoa(block[0].FirstRank))
		heatmap.Y.Names = append(heatmap.Y.Names, document.SpanName("rank", "ranks", block[0].FirstRank, block[len(block)-1].LastRank))
	}
	if rowStep > 1 || source.Rows[0].LastRank > source.Rows[0].FirstRank {
		heatmap.Name = "Share of time in MPI, as the mean of each block of ranks"
	}
	shades := document.TimeScale(shares)
	for row, means := range grid {
		for column, cell := range means {
			if share, measured := cell.Value(); measured {
				detail := words.Percent(share) + " in MPI"
				heatmap.Cells = append(heatmap.Cells, document.Cell{Row: row, Column: column, Level: shades.Level(share), Detail: detail})
			}
		}
	}
	heatmap.Legend = shades.Legend(words.Percent, document.OnlyIf(len(heatmap.Cells) < len(grid)*len(heatmap.X.Names), heatmap.Blank))
	return heatmap
}

// timeMarks leaves room for the last label.
func timeMarks(seconds float64) []document.Mark {
	const most, end = 5, 0.9
	stride := 86400 * math.Ceil(seconds/most/86400)
	for _, round := range []float64{43200, 21600, 10800, 7200, 3600, 1800, 900, 600, 300, 120, 60, 30, 15, 10, 5, 2, 1, 0.5, 0.2, 0.1} {
		if round*most >= seconds*end {
			stride = round
		}
	}
	marks := []document.Mark{{At: 0, Label: "0"}}
	for at := stride; at < seconds*end; at += stride {
		label := strings.TrimSuffix(strings.TrimSuffix(words.Time(at), " 0 s"), " 0 min")
		if at < 120 {
			label = fmt.Sprintf("%.3g s", at)
		}
		marks = append(marks, document.Mark{At: at / seconds, Label: label})
	}
	return marks
}

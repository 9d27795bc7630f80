package job

import (
	"fmt"
	"maps"
	"slices"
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
	timeline := document.Timeline{Ranks: document.RankHeatmap(source, document.DivideUp(len(source.Rows), mostRows), step)}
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
	byteRate := func(rate float64) string { return document.FloatSize(rate) + "/s" }
	countRate := func(rate float64) string { return document.Quantity(rate) + "/s" }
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

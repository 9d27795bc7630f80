package comparison

import (
	"fmt"
	"maps"
	"slices"

	"commprof/analysis/compare"
	"commprof/analysis/summary"
	"commprof/internal/stats"
	"commprof/internal/words"
	"commprof/report/document"
	"commprof/report/view/job"
)

func changedMatrix(p compare.Program, most int, draws bool) document.Section {
	section := document.Section{Heading: "Who sends to whom"}
	sent := job.TrafficWords(p.Traffic.A, "point-to-point message")
	totals := fmt.Sprintf("A sent %s, and B %s.", sent, job.TrafficWords(p.Traffic.B, "message"))
	switch {
	case p.Traffic.A.Messages+p.Traffic.B.Messages == 0:
		totals = "Neither sent point-to-point messages."
	case p.Ranks.A != p.Ranks.B:
		totals += " On different numbers of ranks, pairs of ranks cannot be compared."
	case p.Matrix == nil:
		totals += " Their destinations were not measured in both."
	case len(p.Matrix) == 0 && p.Traffic.A == p.Traffic.B:
		totals = "The matrices are the same: " + sent + "."
	default:
		totals += fmt.Sprintf(" Of the pairs of ranks that were measured in both, %s %s.",
			words.Grouped(uint64(len(p.Matrix))), document.Pick(len(p.Matrix), "differs", "differ"))
	}
	if section.Blocks = []document.Block{document.Paragraph(totals)}; len(p.Matrix) == 0 {
		return section
	}
	for _, sign := range []float64{1, -1} {
		if heatmap := differenceMap(p, sign); draws && len(heatmap.Cells) > 0 {
			section.Blocks = append(section.Blocks, heatmap)
		}
	}
	table := document.Table{Columns: document.Headings(1, "Ranks", "Bytes in A", "Change", "Messages in A", "Change")}
	for _, edge := range document.First(p.Matrix, most) {
		table.Add(document.Value{Text: fmt.Sprintf("%d to %d", edge.From, edge.To)},
			document.SizeValue(edge.A.Bytes), changeValue(edge.MoreBytes(), words.FloatSize),
			document.CountValue(edge.A.Messages), changeValue(edge.MoreMessages(), words.Quantity))
	}
	section.Blocks = slices.Concat(section.Blocks, []document.Block{table}, document.LeftOut(len(table.Rows), len(p.Matrix)))
	return section
}

// differenceMap shows the pairs whose bytes grew, or for a sign of -1 those whose bytes shrank. Both are on one scale.
func differenceMap(p compare.Program, sign float64) document.Heatmap {
	const mostSide = 64
	step := document.DivideUp(p.Ranks.B, mostSide)
	side := document.DivideUp(p.Ranks.B, step)
	sums, opposite := map[int]float64{}, map[int]float64{}
	for _, edge := range p.Matrix {
		at, more := edge.From/step*side+edge.To/step, sign*edge.MoreBytes()
		switch {
		case min(edge.From, edge.To) < 0 || max(edge.From, edge.To) >= p.Ranks.B:
		case more > 0:
			sums[at] += more
		case more < 0:
			opposite[at] -= more
		}
	}
	var shades document.Scale
	for _, sum := range slices.AppendSeq(slices.Collect(maps.Values(sums)), maps.Values(opposite)) {
		shades.All.Include(sum)
	}
	shades.Logarithmic = shades.All.Most > 100*shades.All.Least
	direction := document.Pick(int(sign), "more", "fewer")
	heatmap := document.Heatmap{
		Name:   "Where B sent " + direction + " bytes" + document.OnlyIf(step > 1, ", between blocks of "+words.Counted(step, "rank")),
		Blank:  "no " + direction,
		OfTime: sign > 0, // for its colour, which is that of a loss
		X:      document.AxisOf("to rank", "to ranks", p.Ranks.B, step), Y: document.AxisOf("from rank", "from ranks", p.Ranks.B, step),
	}
	for _, at := range slices.Sorted(maps.Keys(sums)) {
		level, detail := shades.Level(sums[at]), signOf(sign)+words.FloatSize(sums[at])
		heatmap.Cells = append(heatmap.Cells, document.Cell{Row: at / side, Column: at % side, Level: level, Detail: detail})
	}
	heatmap.Legend = shades.Legend(words.FloatSize, heatmap.Blank)
	return heatmap
}

func pairedTimelineSection(p compare.Program) document.Section {
	section := document.Section{Heading: "Over time"}
	switch a, b := p.Timeline.A != nil, p.Timeline.B != nil; {
	case !a && !b:
		section.Blocks = []document.Block{document.Paragraph("Neither run has a timeline: they were too short, or no one watched them.")}
		return section
	case !a || !b:
		lacking := map[bool]string{true: "B", false: "A"}[a]
		section.Blocks = []document.Block{document.Paragraph(lacking + " has no timeline: it was too short, or no one watched it.")}
	}
	timeline, coarse := pairedTimeline(p.Timeline, 32, 128), pairedTimeline(p.Timeline, 4, 64)
	timeline.Coarse = &coarse
	section.About = "The share of its time that each rank spent in MPI, on one axis that starts where MPI_Init returns."
	section.Blocks = append(section.Blocks, timeline)
	return section
}

// pairedTimeline has A's rows above B's, in one scale of time and of shades.
func pairedTimeline(timelines compare.Pair[*summary.Timeline], rowsEach, mostColumns int) document.Timeline {
	var stacked summary.Timeline
	var letters []string
	sides := bySide(timelines)
	maps.DeleteFunc(sides, func(_ string, side *summary.Timeline) bool { return side == nil })
	for _, letter := range slices.Sorted(maps.Keys(sides)) {
		side := sides[letter]
		if stacked.StepSeconds = side.StepSeconds; len(side.InMPI) > len(stacked.InMPI) {
			stacked.InMPI = side.InMPI
		}
		for block := range slices.Chunk(side.Rows, max(1, document.DivideUp(len(side.Rows), rowsEach))) {
			stacked.Rows, letters = append(stacked.Rows, meanRow(block)), append(letters, letter)
		}
	}
	step := document.DivideUp(len(stacked.InMPI), mostColumns)
	timeline := document.Timeline{Ranks: job.RankHeatmap(&stacked, 1, step)}
	ranks := &timeline.Ranks
	digits := len(slices.MaxFunc(ranks.Y.Labels, func(a, b string) int { return len(a) - len(b) }))
	for row, letter := range letters {
		ranks.Y.Labels[row] = fmt.Sprintf("%s %*s", letter, digits, ranks.Y.Labels[row])
		ranks.Y.Names[row] = letter + ", " + ranks.Y.Names[row]
	}
	if ranks.Blank = "ended, or not seen"; len(ranks.Legend) > 0 && ranks.Legend[0].Level == 0 {
		ranks.Legend[0].Label = ranks.Blank
	}
	for _, letter := range slices.Sorted(maps.Keys(sides)) {
		series := document.Series{Name: "Mean rank of " + letter + " in MPI", Top: words.Percent(1), Role: document.InMPI}
		series.Points = make([]document.Point, len(ranks.X.Names))
		for i, point := range document.Binned(make([]document.Mean, len(series.Points)), sides[letter].InMPI, step, 1) {
			if share, measured := point.Value(); measured {
				series.Points[i] = document.Point{Height: stats.ShareOf(share, 1), Detail: words.Percent(share)}
			}
		}
		timeline.Series = append(timeline.Series, series)
	}
	return timeline
}

func meanRow(block []summary.TimelineRow) summary.TimelineRow {
	merged := summary.TimelineRow{FirstRank: block[0].FirstRank, LastRank: block[len(block)-1].LastRank}
	merged.InMPI = make([]*float64, len(block[0].InMPI))
	means := make([]document.Mean, len(merged.InMPI))
	for _, row := range block {
		document.Binned(means, row.InMPI, 1, float64(row.LastRank-row.FirstRank+1))
	}
	for i, point := range means {
		if share, measured := point.Value(); measured {
			merged.InMPI[i] = &share
		}
	}
	return merged
}

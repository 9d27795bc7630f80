package job

import (
	"math"
	"strings"

	"commprof/analysis/ledger"
	"commprof/internal/stats"
	"commprof/internal/words"
	"commprof/report/document"
)

// overTime stacks the cores in each of the ledger's parts, from the job's start to its end.
func overTime(t ledger.Time) *document.Stacked {
	const mostColumns = 128
	line := t.Timeline
	if line == nil || len(line.Cores) < 2 || line.Seconds <= line.StepSeconds || line.StepSeconds <= 0 {
		return nil
	}
	step := float64(document.DivideUp(len(line.Cores), mostColumns)) * line.StepSeconds
	stacked := stackedOf(t, step)
	if stacked != nil && changes(line) {
		stacked.Coarse = stackedOf(t, line.Seconds/document.CoarseColumns)
	}
	return stacked
}

func stackedOf(t ledger.Time, step float64) *document.Stacked {
	line, parts := t.Timeline, PartsOf(t)
	columns, most := meanCores(line, step), 0.0
	for _, cores := range line.Cores {
		most = max(most, cores.Sum())
	}
	if most <= 0 {
		return nil
	}
	stacked := &document.Stacked{Length: min(line.Seconds/step, float64(len(columns)))}
	stacked.Name, stacked.Blank = "The "+coreWords(most)+" over time", "no cores"
	stacked.X.Marks = timeMarks(line.Seconds)
	stacked.Y = document.Axis{Title: "cores", Names: []string{""}}
	stacked.Y.Marks = []document.Mark{{At: 0, Label: coreCount(most)}, {At: 1, Label: "0"}}
	for _, part := range parts {
		stacked.Key = append(stacked.Key, document.Key{Role: part.Role, Label: part.Label})
	}
	for i, cores := range columns {
		stacked.X.Names = append(stacked.X.Names, words.Time(float64(i)*step)+" to "+words.Time(min(float64(i+1)*step, line.Seconds)))
		stacked.Bars = append(stacked.Bars,
			document.Each(parts, func(part Part) document.Slice { return slice(part.Role, part.Of(cores), most) }))
		if cores.Sum() > 0 {
			stacked.Cells = append(stacked.Cells, document.Cell{Column: i, Level: 1, Detail: coreDetail(parts, cores)})
		}
	}
	return stacked
}

// coreDetail gives "Computing 1 core, Unused 63 cores".
func coreDetail(parts []Part, cores ledger.Buckets) string {
	var list []string
	for _, part := range parts {
		if count := part.Of(cores); count >= min(0.5, noticeable*cores.Sum()) {
			list = append(list, part.Label+" "+coreWords(count))
		}
	}
	return strings.Join(list, ", ")
}

func coreCount(cores float64) string {
	if cores >= 9.95 {
		return words.Grouped(uint64(math.Round(cores)))
	}
	return words.Roughly(cores)
}

func coreWords(cores float64) string {
	if count := coreCount(cores); count != "1" {
		return count + " cores"
	}
	return "1 core"
}

// meanCores gives a timeline steps of another length. The last may be shorter.
func meanCores(line *ledger.Timeline, step float64) []ledger.Buckets {
	const rounding = 1e-6
	columns := make([]ledger.Buckets, int(math.Ceil(line.Seconds/step-rounding)))
	for i := range columns {
		from, to := float64(i)*step, min(float64(i+1)*step, line.Seconds)
		for at := int(from / line.StepSeconds); at < len(line.Cores) && float64(at)*line.StepSeconds < to; at++ {
			overlap := min(to, float64(at+1)*line.StepSeconds) - max(from, float64(at)*line.StepSeconds)
			if share := stats.ShareOf(overlap, to-from); share > rounding {
				columns[i].Add(line.Cores[at], share)
			}
		}
	}
	return columns
}

// changes reports whether a tenth of the core time would have to move to another part for the job to be the same throughout.
// A serial stretch of 6% of its length does that. The steps are long, so that a program's iterations and the samples' noise do not.
func changes(line *ledger.Timeline) bool {
	const steps, enough = 20, 0.1
	mean, moved := meanCores(line, line.Seconds)[0], 0.0
	for _, cores := range meanCores(line, line.Seconds/steps) {
		cores.Add(mean, -1)
		for _, difference := range cores.All() {
			moved += math.Abs(*difference) / 2 / steps
		}
	}
	return moved > enough*mean.Sum()
}

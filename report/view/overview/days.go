package overview

import (
	"fmt"
	"math"
	"time"

	"commprof/analysis/centre"
	"commprof/analysis/ledger"
	"commprof/internal/words"
	"commprof/report/document"
)

// mostColumns is how many days a picture shows singly. A longer period is shown by weeks.
const mostColumns = 100

// dayAxis puts days into columns.
type dayAxis struct {
	document.Axis
	from time.Time
}

// dayAxis starts a long period at its first job, so that "since 1970" is not all blank.
func (b builder) dayAxis() dayAxis {
	period := b.Period
	if period.Days() > mostColumns {
		period.From = b.Days[0].Day
	}
	axis := dayAxis{document.Axis{Title: "day", Step: 1}, period.From}
	if period.Days() > mostColumns {
		weeks := (period.Days()-1)/(7*mostColumns) + 1
		if axis.Title, axis.Step = "week", 7*weeks; weeks > 1 {
			axis.Title = words.Counted(weeks, "week")
		}
	}
	layout := "2 Jan"
	if period.Days() > 366 {
		layout = "Jan 2006"
	}
	for first := period.From; first.Before(period.Before); first = first.AddDate(0, 0, axis.Step) {
		last := first.AddDate(0, 0, axis.Step-1)
		if last.After(period.Last()) {
			last = period.Last()
		}
		axis.Labels, axis.Names = append(axis.Labels, first.Format(layout)), append(axis.Names, dates(first, last))
	}
	return axis
}

func (a dayAxis) column(day time.Time) int {
	return centre.Period{From: a.from, Before: day}.Days() / a.Step
}

// dayColumn is the jobs of one column, in core-hours.
type dayColumn struct {
	jobs               uint64
	all, lost, sampled float64
	spent              ledger.Buckets
}

func (b builder) daySection() document.Section {
	if !b.pictures || b.Period.Days() < 2 || b.Total.CoreHours == 0 {
		return document.Section{}
	}
	axis := b.dayAxis()
	columns, most := make([]dayColumn, len(axis.Names)), 0.0
	for _, day := range b.Days {
		c := &columns[axis.column(day.Day)]
		c.jobs, c.all, c.lost = c.jobs+day.Jobs, c.all+day.CoreHours, c.lost+orZero(day.LostCoreHours)
		c.sampled += orZero(day.Sampled) * day.CoreHours
		c.spent.Add(day.Buckets(), day.CoreHours)
		most = max(most, c.all)
	}
	top := roundUp(most)
	chart := func(name string, key []document.Key) document.Columns {
		return document.Columns{Key: key, Heatmap: document.Heatmap{Name: name, X: axis.Axis, Blank: "no jobs", Y: document.Axis{
			Names: []string{""}, Marks: []document.Mark{{At: 0, Label: tick(top)}, {At: 0.5, Label: tick(top / 2)}, {At: 1, Label: "0"}},
		}}}
	}
	losses := chart("Profiled core-hours, each "+axis.Title,
		[]document.Key{{Role: document.Waiting, Label: "lost"}, {Role: document.Outside, Label: "the rest"}})
	buckets := chart("Where those core-hours went", b.key())
	for i, c := range columns {
		lost := min(c.lost, c.all)
		losses.Bars = append(losses.Bars, []document.Slice{
			{Share: lost / top, Role: document.Waiting}, {Share: (c.all - lost) / top, Role: document.Outside},
		})
		if c.jobs > 0 {
			detail := fmt.Sprintf("%s, %s, with %s lost", words.Counted(c.jobs, "job"), coreTime(c.all), coreTime(c.lost))
			losses.Cells = append(losses.Cells, document.Cell{Column: i, Level: 1, Detail: detail})
		}
		if buckets.Bars = append(buckets.Bars, b.bar(c.spent, top)); c.all > 0 {
			buckets.Cells = append(buckets.Cells, document.Cell{Column: i, Level: 1, Detail: b.sharesInWords(c.spent, c.all, c.sampled)})
		}
	}
	return document.Section{
		Heading: "Over time", Blocks: []document.Block{losses, buckets},
		About: "A job counts on the day that it ended." + document.OnlyIf(orZero(b.Total.Sampled) < 1,
			" Jobs that were not sampled show no waiting threads, sleep, waiting for a CPU or I/O outside MPI."),
	}
}

// roundUp gives the top of an axis, whose half is round too.
func roundUp(value float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(value)))
	for _, step := range []float64{1, 1.2, 1.6, 2, 3, 4, 5, 6, 8} {
		if step*unit >= value {
			return step * unit
		}
	}
	return 10 * unit
}

func tick(value float64) string {
	prefix := ""
	for _, next := range "kMG" {
		if value >= 1000 {
			value, prefix = value/1000, " "+string(next)
		}
	}
	return fmt.Sprintf("%.3g%s", value, prefix)
}

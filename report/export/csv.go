// Package export writes a profile in other tools' formats.
package export

import (
	"io"
	"iter"
	"math"
	"slices"

	"commprof/analysis/summary"
	"commprof/report/sheet"
	"commprof/report/view/advice"
)

// Table is one CSV file.
type Table struct {
	Name  string
	Write func(io.Writer) error
}

// ofWorld starts each row that belongs to a world.
type ofWorld struct {
	Number int `json:"world"` // from 1, as for --world
}

// Tables returns every table of a report, or with a number other than 0, of that world.
func Tables(report *summary.Report, only int) []Table {
	type (
		world struct {
			ofWorld
			summary.World
			summary.Efficiency
		}
		call struct {
			ofWorld
			summary.Call
		}
		site struct {
			ofWorld
			summary.Site
		}
		size struct {
			ofWorld
			summary.Size
		}
		edge struct {
			ofWorld
			summary.Edge
		}
		communicator struct {
			ofWorld
			summary.Communicator
		}
		process = summary.Rank // under its own name, it would hide its field Rank
		rank    struct {
			ofWorld
			process
		}
		region struct {
			ofWorld
			summary.Region
			summary.Efficiency
		}
	)
	worlds := func(yield func(ofWorld, *summary.World) bool) {
		for i := range report.Worlds {
			if (only == 0 || only == i+1) && !yield(ofWorld{i + 1}, &report.Worlds[i]) {
				return
			}
		}
	}
	type each = *summary.World
	return []Table{
		tableOf("calls", worlds, func(w each) []summary.Call { return w.Calls }, func(n ofWorld, c summary.Call) call { return call{n, c} }),
		tableOf("sites", worlds, func(w each) []summary.Site { return w.Sites }, func(n ofWorld, s summary.Site) site { return site{n, s} }),
		tableOf("sizes", worlds, func(w each) []summary.Size { return w.Sizes }, func(n ofWorld, s summary.Size) size { return size{n, s} }),
		tableOf("matrix", worlds, func(w each) []summary.Edge { return w.Matrix }, func(n ofWorld, e summary.Edge) edge { return edge{n, e} }),
		tableOf("communicators", worlds, func(w each) []summary.Communicator { return w.Communicators },
			func(n ofWorld, c summary.Communicator) communicator { return communicator{n, c} }),
		tableOf("ranks", worlds, func(w each) []summary.Rank { return w.PerRank }, func(n ofWorld, r summary.Rank) rank { return rank{n, r} }),
		tableOf("regions", worlds, func(w each) []summary.Region { return w.Regions },
			func(n ofWorld, r summary.Region) region { return region{n, r, r.Efficiency} }),
		tableOf("timeline", worlds, stepsOf, func(n ofWorld, s step) step { s.ofWorld = n; return s }),
		tableOf("worlds", worlds, func(w each) []each { return []each{w} }, func(n ofWorld, w each) world { return world{n, *w, w.Efficiency} }),
		{"findings", func(out io.Writer) error { return sheet.Write(out, "", slices.Values(findingsOf(report, only))) }},
	}
}

func tableOf[Item, Row any](name string, worlds iter.Seq2[ofWorld, *summary.World], items func(*summary.World) []Item, row func(ofWorld, Item) Row) Table {
	rows := func(yield func(Row) bool) {
		for number, world := range worlds {
			for _, item := range items(world) {
				if !yield(row(number, item)) {
					return
				}
			}
		}
	}
	return Table{name, func(out io.Writer) error { return sheet.Write(out, "", rows) }}
}

type step struct {
	ofWorld
	summary.TimelineRow
	Seconds float64  `json:"start_seconds"`
	Share   *float64 `json:"in_mpi"`
}

func stepsOf(world *summary.World) (steps []step) {
	if world.Timeline == nil {
		return nil
	}
	for _, row := range world.Timeline.Rows {
		for i, share := range row.InMPI {
			milliseconds := float64(i) * 1000 * world.Timeline.StepSeconds
			steps = append(steps, step{TimelineRow: row, Seconds: math.Round(milliseconds) / 1000, Share: share})
		}
	}
	return steps
}

// findingsOf counts worlds from 1, as the other tables do. 0 is the whole job.
func findingsOf(report *summary.Report, only int) (findings []advice.Finding) {
	for _, finding := range advice.Of(report) {
		if finding.World++; only == 0 || finding.World == only {
			findings = append(findings, finding)
		}
	}
	return findings
}

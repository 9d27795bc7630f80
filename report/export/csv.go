// Package export writes a profile in other tools' formats.
package export

import (
	"io"
	"math"
	"slices"

	"commprof/analysis/ledger"
	"commprof/analysis/samples"
	"commprof/analysis/summary"
	"commprof/report/document"
	"commprof/report/sheet"
	"commprof/report/view/advice"
)

// Table is one CSV file.
type Table struct {
	Name string
	// Write takes every world of a report, or with a number other than 0, that one.
	Write func(out io.Writer, report *summary.Report, only int) error
}

// Tables lists them. The first is the default.
func Tables() []Table {
	return []Table{
		tableOf("calls", func(w *summary.World) []summary.Call { return w.Calls }),
		tableOf("sites", func(w *summary.World) []summary.Site { return w.Sites }),
		tableOf("sizes", func(w *summary.World) []summary.Size { return w.Sizes }),
		tableOf("matrix", func(w *summary.World) []summary.Edge { return w.Matrix }),
		tableOf("communicators", func(w *summary.World) []summary.Communicator { return w.Communicators }),
		tableOf("ranks", func(w *summary.World) []summary.Rank { return w.PerRank }),
		tableOf("regions", regionsOf),
		tableOf("timeline", stepsOf),
		tableOf("worlds", func(w *summary.World) []rated[summary.World] {
			return []rated[summary.World]{{*w, w.Efficiency, w.WaitSource}}
		}),
		{"findings", writeFindings},
		wholeJobTable("hotspots", hotspotsOf),
		wholeJobTable("programs", func(r *summary.Report) []samples.Program { return r.Programs }),
		wholeJobTable("files", func(r *summary.Report) []samples.File { return r.Files }),
	}
}

// TableNames is in the order of Tables.
func TableNames() (names []string) {
	for _, table := range Tables() {
		names = append(names, table.Name)
	}
	return names
}

func tableOf[Item any](name string, items func(*summary.World) []Item) Table {
	type row struct {
		World int  `json:"world"` // from 1, as for --world
		Item  Item `json:",inline"`
	}
	return Table{name, func(out io.Writer, report *summary.Report, only int) error {
		return sheet.Write(out, "", func(yield func(row) bool) {
			for i := range report.Worlds {
				if only != 0 && only != i+1 {
					continue
				}
				for _, item := range items(&report.Worlds[i]) {
					if !yield(row{i + 1, item}) {
						return
					}
				}
			}
		})
	}}
}

// wholeJobTable is the same for every world.
func wholeJobTable[Item any](name string, items func(*summary.Report) []Item) Table {
	return Table{name, func(out io.Writer, report *summary.Report, _ int) error {
		return sheet.Write(out, "", slices.Values(items(report)))
	}}
}

type hotspot struct {
	samples.Hotspot
	AskerFunction string `json:"asked_by_function"`
	AskerFile     string `json:"asked_by_file"`
	AskerLine     *int   `json:"asked_by_line"`
}

func hotspotsOf(report *summary.Report) []hotspot {
	return document.Each(report.Hotspots, func(spot samples.Hotspot) hotspot {
		row := hotspot{Hotspot: spot}
		if asker := spot.AskedBy; asker != nil {
			if row.AskerFunction, row.AskerFile = asker.Function, asker.File; asker.Line > 0 {
				row.AskerLine = &asker.Line
			}
		}
		return row
	})
}

// rated gives an item's efficiencies columns of their own.
type rated[Item any] struct {
	Item Item `json:",inline"`
	summary.Efficiency
	WaitSource ledger.Source `json:"wait_source"` // newer than those, and scripts count columns
}

func regionsOf(world *summary.World) (regions []rated[summary.Region]) {
	for _, region := range world.Regions {
		regions = append(regions, rated[summary.Region]{region, region.Efficiency, region.WaitSource})
	}
	return regions
}

type step struct {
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

// writeFindings counts worlds from 1, as the other tables do. 0 is the whole job.
func writeFindings(out io.Writer, report *summary.Report, only int) error {
	var findings []advice.Finding
	for _, finding := range advice.Of(report) {
		if finding.World++; only == 0 || finding.World == only {
			findings = append(findings, finding)
		}
	}
	return sheet.Write(out, "", slices.Values(findings))
}

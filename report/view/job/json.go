package job

import (
	"slices"

	"commprof/analysis/summary"
	"commprof/report/view/advice"
	"commprof/report/view/reasons"
)

// JSON is the report as programs read it: the analysis's figures, with its findings and gaps put into words.
type JSON struct {
	summary.Report
	Findings    []advice.Finding      `json:"findings"` // largest loss first
	NotMeasured []reasons.NotMeasured `json:"not_measured"`
}

// JSONOf words a report for programs.
func JSONOf(report *summary.Report) JSON {
	worded := *report
	worded.Worlds = slices.Clone(report.Worlds)
	for i := range worded.Worlds {
		world := &worded.Worlds[i]
		if world.Settings.EagerLimits = eagerLimits(world.Settings); world.Trace != nil {
			world.Trace = new(*world.Trace)
			world.Trace.Failure = reasons.ReplayFailure(world.Trace.Why)
		}
	}
	return JSON{Report: worded, Findings: advice.Of(report), NotMeasured: reasons.Of(report)}
}

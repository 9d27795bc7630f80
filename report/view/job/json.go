package job

import (
	"commprof/analysis/summary"
	"commprof/report/document"
	"commprof/report/view/advice"
	"commprof/report/view/reasons"
	"commprof/report/view/shape"
)

// JSON is the report as programs read it: the analysis's figures, with its findings and gaps put into words.
type JSON struct {
	summary.Report
	Worlds      []World               `json:"worlds"`
	Findings    []advice.Finding      `json:"findings"` // largest loss first
	NotMeasured []reasons.NotMeasured `json:"not_measured"`
}

// World is a run, with its pattern put into words.
type World struct {
	summary.World
	Pattern shape.Pattern `json:"pattern"`
}

// JSONOf words a report for programs.
func JSONOf(report *summary.Report) JSON {
	worlds := document.Each(report.Worlds, func(world summary.World) World {
		if world.Settings.EagerLimits = eagerLimits(world.Settings); world.Trace != nil {
			world.Trace = new(*world.Trace)
			world.Trace.Failure = reasons.ReplayFailure(world.Trace.Why)
		}
		return World{world, shape.PatternOf(world.Pattern)}
	})
	return JSON{Report: *report, Worlds: worlds, Findings: advice.Of(report), NotMeasured: reasons.Of(report)}
}

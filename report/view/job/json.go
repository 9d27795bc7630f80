package job

import (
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
	return JSON{Report: *report, Findings: advice.Of(report), NotMeasured: reasons.Of(report)}
}

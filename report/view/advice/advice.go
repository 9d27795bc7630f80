// Package advice puts findings into words.
package advice

import "commprof/analysis/summary"

// Finding is a finding with its words, as the report's JSON has it.
type Finding = summary.Finding

// Of words a report's findings.
func Of(report *summary.Report) []Finding { return report.Findings }

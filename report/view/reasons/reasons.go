// Package reasons says in words what was not measured, and why.
package reasons

import "commprof/analysis/summary"

// NotMeasured is a gap with its words, as the report's JSON has it.
type NotMeasured = summary.NotMeasured

// Of words a report's gaps.
func Of(report *summary.Report) []NotMeasured { return report.NotMeasured }

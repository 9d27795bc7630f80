// Package analysis is the way from a profile to all that a report says. Everything below it is a pure function.
package analysis

import (
	"commprof/analysis/findings"
	"commprof/analysis/summary"
	"commprof/internal/config"
	"commprof/profile"
)

// Of gives the figures, and the advice that follows from them.
func Of(p *profile.Profile, settings config.Advice) *summary.Report {
	report := summary.Of(p)
	findings.Add(report, p, settings)
	return report
}

package findings_test

import (
	"testing"
	"time"

	"commprof/analysis"
	"commprof/analysis/findings"
	"commprof/analysis/summary"
	"commprof/internal/config"
	"commprof/profile"
)

// withTail samples the recorded job, and lets one core work on alone for some seconds after it.
func withTail(p *profile.Profile, seconds time.Duration) *profile.Profile {
	var samples profile.Samples
	parallel := p.Job.End
	p.Job.End = parallel.Add(seconds * time.Second)
	for i, node := range p.Nodes {
		watch := profile.Watch{Node: node.Name, Start: p.Job.Start, End: p.Job.End, Method: profile.ByCgroup}
		watch.Add(string(profile.StateCompute), watch.Start, parallel, 4*700)
		watch.Add(string(profile.StateMPI), watch.Start, parallel, 4*300)
		if i == 0 {
			watch.Add(string(profile.StateCompute), parallel, watch.End, float64(seconds))
		}
		samples.Watches = append(samples.Watches, watch)
	}
	p.Add(samples)
	return p
}

func TestALossOutsideMPIIsToldBesideTheFindings(t *testing.T) {
	report := analysis.Of(withTail(recorded(), 400), config.DefaultAdvice())
	if lost := report.Outside; len(report.Findings) == 0 || lost == nil || lost.Cause != summary.Unused || lost.Unclaimed != lost.Share {
		t.Errorf("%+v beside %s", lost, describe(report))
	}
}

func TestIdleCoresAreNotToldTwice(t *testing.T) {
	p := withTail(recorded(), 0)
	p.Job.CPUs *= 2
	if report := analysis.Of(p, config.DefaultAdvice()); report.Findings[0].ID != findings.IdleCores || report.Outside != nil {
		t.Errorf("%+v beside %s", report.Outside, describe(report))
	}
}

package findings

import (
	"commprof/analysis/ledger"
	"commprof/analysis/summary"
	"commprof/internal/config"
	"commprof/profile"
	"commprof/profile/reason"
)

// job is what the rules know of the whole allocation.
type job struct {
	config.Advice
	*ledger.Job
	report *summary.Report
	nodes  map[string]*summary.Node
}

func newJob(report *summary.Report, settings config.Advice) *job {
	j := &job{settings, report.Ledger, report, map[string]*summary.Node{}}
	for i := range report.Nodes {
		j.nodes[report.Nodes[i].Name] = &report.Nodes[i]
	}
	return j
}

// unseenTime keeps a job from being called healthy on the strength of a small part of it.
func (j *job) unseenTime() []profile.Gap {
	if !j.MostlyWithoutMPI() {
		return nil
	}
	return []profile.Gap{{Reason: reason.MostOfJob, At: j.SecondsWithMPI, Elapsed: j.Elapsed}}
}

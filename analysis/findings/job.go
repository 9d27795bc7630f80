package findings

import (
	"fmt"

	"commprof/analysis/ledger"
	"commprof/analysis/summary"
	"commprof/internal/config"
	"commprof/internal/words"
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
func (j *job) unseenTime() []summary.NotMeasured {
	if !j.MostlyWithoutMPI() {
		return nil
	}
	return []summary.NotMeasured{{
		What: "Most of the job", Why: fmt.Sprintf("MPI programs ran for only %s of its %s. What it did in the rest is not seen.", words.Time(j.SecondsWithMPI), words.Time(j.Elapsed)),
	}}
}

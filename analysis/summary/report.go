// Package summary reduces a profile to the figures of a report. Its types are the report's JSON.
package summary

import (
	"slices"
	"time"

	"commprof/analysis/ledger"
	"commprof/analysis/program"
	"commprof/analysis/samples"
	"commprof/profile"
	"commprof/profile/reason"
	"commprof/profile/withhold"
)

// Schema is raised only if a key changes its meaning. New keys do not raise it.
const Schema = 1

// Report is everything that is said about a job.
type Report struct {
	Schema       int               `json:"schema"`
	Complete     bool              `json:"complete"`
	UnseenMPI    bool              `json:"unseen_mpi,omitempty"` // some of its use of MPI went uncounted, so there is no verdict
	OutOfMemory  bool              `json:"out_of_memory,omitempty"`
	Running      bool              `json:"running"`                 // the figures are those so far, and Job.End is when they were asked for
	Hung         bool              `json:"hung,omitempty"`          // it is running and probably hung, and that is its only finding
	Partial      []profile.Partial `json:"partial_nodes,omitempty"` // whose figures are from a snapshot
	Job          Job               `json:"job"`
	Worlds       []World           `json:"worlds"`
	Nodes        []Node            `json:"nodes"`
	Main         int               `json:"main_world"` // index of the run that stands for the job, or -1
	Time         ledger.Time       `json:"time"`
	Ledger       *ledger.Job       `json:"-"`              // from which all times in the report come
	CoreHours    float64           `json:"core_hours"`     // Time.CoreSeconds
	RunCoreHours float64           `json:"run_core_hours"` // those that ranks held between MPI_Init and MPI_Finalize
	Health       Health            `json:"health"`
	TooShort     bool              `json:"too_short"`              // under the site's least run time, so the mail gives no advice
	TraceWanted  bool              `json:"trace_wanted,omitempty"` // a step had the option
	Findings     []Finding         `json:"findings"`               // largest loss first
	Outside      *Outside          `json:"-"`                      // nil if the losses outside MPI are small
	NotMeasured  []profile.Gap     `json:"-"`                      // the view words them

	samples.Breakdown // on which lines the time went
}

// Job identifies the run. Without Slurm it has no ID.
type Job struct {
	ID        uint32    `json:"id,omitempty"`
	DisplayID string    `json:"display_id,omitempty"`
	Cluster   string    `json:"cluster,omitempty"`
	Name      string    `json:"name"`
	User      string    `json:"user"`
	Account   string    `json:"account,omitempty"`
	Partition string    `json:"partition,omitempty"`
	State     string    `json:"state"`
	ExitCode  string    `json:"exit_code"`
	Nodes     string    `json:"nodes"`
	CPUs      int       `json:"cpus,omitempty"`
	Start     time.Time `json:"start"`
	End       time.Time `json:"end"`

	SuspendedSeconds float64 `json:"suspended_seconds,omitempty"` // between those; no other time includes them
	Estimated        bool    `json:"estimated,omitempty"`         // Slurm has lost its end, so it may have run for longer
}

// Seconds is the time for which the job ran.
func (j Job) Seconds() float64 { return max(0, j.End.Sub(j.Start).Seconds()-j.SuspendedSeconds) }

// HasFailed reports whether the job has ended in any way but the one that it meant to.
func (j Job) HasFailed() bool {
	return !slices.Contains([]string{"", "COMPLETED", "RUNNING", profile.UnknownState}, j.State)
}

// Of summarises a profile.
func Of(p *profile.Profile) *Report {
	p = withhold.Filter{}.Profile(p) // of an earlier release, if no filter with a key has had it
	job := p.Job
	report := &Report{
		Schema: Schema, Complete: true, Worlds: []World{}, Findings: []Finding{},
		Nodes: nodesOf(p.Nodes), Health: Unknown, Breakdown: samples.Of(p),
		Job: Job{
			ID: job.ID, DisplayID: job.DisplayID, Cluster: job.Cluster, Name: job.Name, User: job.User,
			Account: job.Account, Partition: job.Partition, State: job.State, ExitCode: job.ExitCode,
			Nodes: job.Nodes, CPUs: job.CPUs, Start: job.Start, End: job.End, SuspendedSeconds: ledger.Suspension(p).Seconds(),
			Estimated: job.Estimated,
		},
	}
	if report.Partial, report.Running = p.Partial, !p.AsOf.IsZero(); report.Running {
		report.Job.End, report.Hung = p.AsOf, len(p.Hangs) > 0
	}
	report.OutOfMemory, report.TraceWanted = len(memoryGaps(job)) > 0, wantsTrace(p)
	stays := map[string][]profile.Node{}
	for _, stay := range p.Nodes {
		stays[stay.Name] = append(stays[stay.Name], stay)
	}
	report.noteGaps(p)
	account := ledger.Of(p, report.sight())
	report.Ledger, report.Time, report.Main = account, account.Time, program.Main(p.Worlds)
	report.CoreHours, report.RunCoreHours = account.CoreSeconds/3600, account.Hours(account.RunCoreSeconds())
	report.NotMeasured = append(stopGaps(p, account), report.NotMeasured...)
	if report.Complete && !account.Sampled && account.IsMostlyUnseen() {
		gap := profile.Gap{Reason: reason.MostOfJob, At: account.SecondsWithMPI, Elapsed: account.Elapsed}
		report.NotMeasured = slices.Insert(report.NotMeasured, 0, gap)
	}
	for i, world := range p.Worlds {
		report.Worlds = append(report.Worlds, worldOf(world, account.Runs[i], stays))
	}
	return report
}

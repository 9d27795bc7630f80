// Package centre reduces each job to one record, and sums records into the figures of a whole centre.
package centre

import "commprof/analysis/ledger"

// Record is one run of a job, as Slurm accounts it.
type Record struct {
	Cluster   string `json:"cluster"`
	JobID     uint32 `json:"job_id_raw"`
	DisplayID string `json:"job_id"` // "123_4" for an array task
	Start     int64  `json:"start_ts"`
	End       int64  `json:"end_ts"`
	State     string `json:"state"`
	UID       uint32 `json:"uid"`
	User      string `json:"user"`
	Account   string `json:"account"`
	Partition string `json:"partition"`

	// Of the main run. None is empty. Without MPI, the application is the heaviest program.
	Application string `json:"application"`
	Library     string `json:"library"`
	Pattern     string `json:"pattern"`
	TopFinding  string `json:"top_finding"` // an id, or else the job's health

	Sums
	Ledger  Ledger  `json:"-"`
	Details Details `json:"-"`
}

// Time is the job's ledger. A record without one is taken to have had a core for each rank, as far as the allocation goes.
// The view commprof_jobs makes the same estimate.
func (r *Record) Time() ledger.Time {
	if kept := &r.Ledger; kept.Shares != (ledger.Buckets{}) {
		return ledger.Time{CoreSeconds: r.CoreSeconds, Shares: kept.Shares, WaitSource: kept.WaitSource, Sampled: kept.Sampled}
	}
	t := ledger.TimeOf(r.CoreSeconds,
		ledger.RankTime{RankSeconds: r.RankSeconds, MPISeconds: r.MPISeconds, WaitSeconds: r.WaitSeconds}.Divided())
	if r.WaitSeconds > 0 {
		t.WaitSource = ledger.Estimated
	}
	return t
}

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

	// Of the main run. None is empty.
	Application string `json:"application"`
	Library     string `json:"library"`
	Pattern     string `json:"pattern"`
	TopFinding  string `json:"top_finding"` // an id, or else the job's health

	Sums
	Details Details `json:"-"`
}

// Time is the job's ledger. A record without one is taken to have had a core for each rank, as far as the allocation goes.
func (r *Record) Time() ledger.Time {
	if r.Details.Time.CoreSeconds > 0 {
		return r.Details.Time
	}
	t := ledger.TimeOf(r.CoreSeconds,
		ledger.RankTime{RankSeconds: r.RankSeconds, MPISeconds: r.MPISeconds, WaitSeconds: r.WaitSeconds}.Divided())
	if r.WaitSeconds > 0 {
		t.WaitSource = ledger.Estimated
	}
	return t
}

// Sums can be added over jobs. Every statistic is one of them, or one over another. Those that may be unmeasured are
// null then, and have a denominator of their own, which covers only the runs that were measured.
type Sums struct {
	Jobs            uint64  `json:"jobs"`
	Ranks           uint64  `json:"ranks"`
	CoreSeconds     float64 `json:"core_seconds"`      // allocated, suspended time included
	LostCoreSeconds float64 `json:"lost_core_seconds"` // to findings

	MPIJobs           uint64  `json:"mpi_jobs"`            // in which any rank was measured
	IncompleteJobs    uint64  `json:"incomplete_jobs"`     // with a killed or missing rank, or unseen use of MPI
	JudgedCoreSeconds float64 `json:"judged_core_seconds"` // of the jobs that could be judged: the denominator of LostCoreSeconds

	RankSeconds         float64 `json:"rank_seconds"` // between MPI_Init and MPI_Finalize
	MPISeconds          float64 `json:"mpi_seconds"`  // within RankSeconds, as are the next four
	WaitSeconds         float64 `json:"wait_seconds"`
	PointToPointSeconds float64 `json:"point_to_point_seconds"`
	CollectiveSeconds   float64 `json:"collective_seconds"`
	IOSeconds           float64 `json:"io_seconds"`

	// Load balance is UsefulSeconds over SlowestSeconds, and parallel efficiency UsefulSeconds over SpanSeconds.
	// All three cover only the runs whose every rank was measured to its end.
	UsefulSeconds  float64 `json:"useful_seconds"`  // outside MPI
	SlowestSeconds float64 `json:"slowest_seconds"` // the most that any rank spent outside MPI, times the ranks
	SpanSeconds    float64 `json:"span_seconds"`    // the longest rank's time, times the ranks

	BytesSent    float64 `json:"bytes_sent"` // by all calls
	Messages     float64 `json:"messages"`   // point to point, as is the next
	MessageBytes float64 `json:"message_bytes"`

	Instructions *float64 `json:"instructions"` // outside MPI, as is its denominator
	Cycles       *float64 `json:"cycles"`
	Flops        *float64 `json:"flops"`
	FlopSeconds  *float64 `json:"flop_seconds"` // the RankSeconds of the runs that have Flops
}

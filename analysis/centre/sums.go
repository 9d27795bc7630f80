package centre

import "commprof/internal/stats"

// Sums can be added over jobs. Every statistic is one of them, or one over another. Those that may be unmeasured are
// null then, and have a denominator of their own, which covers only the runs that were measured.
type Sums struct {
	Jobs            uint64  `json:"jobs"`
	Ranks           uint64  `json:"ranks"`
	CoreSeconds     float64 `json:"core_seconds"`      // as accounting gives them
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

// Figures are the statistics of some jobs. Each is null if none of the jobs measured it.
type Figures struct {
	Jobs           uint64  `json:"jobs"`
	MPIJobs        uint64  `json:"mpi_jobs"`
	IncompleteJobs uint64  `json:"incomplete_jobs"`
	CoreHours      float64 `json:"core_hours"`

	JudgedCoreHours float64  `json:"judged_core_hours"`
	LostCoreHours   *float64 `json:"lost_core_hours"`
	LostShare       *float64 `json:"lost_share"` // of the judged core-hours

	MPIShare          *float64 `json:"mpi_share"` // of the ranks' time, as are the next four
	WaitShare         *float64 `json:"wait_share"`
	PointToPointShare *float64 `json:"point_to_point_share"`
	CollectiveShare   *float64 `json:"collective_share"`
	IOShare           *float64 `json:"io_share"`

	LoadBalance        *float64 `json:"load_balance"`
	ParallelEfficiency *float64 `json:"parallel_efficiency"`

	BytesSent        *float64 `json:"bytes_sent"`
	MessageRate      *float64 `json:"messages_per_rank_second"`
	MeanMessageBytes *float64 `json:"mean_message_bytes"`
	IPC              *float64 `json:"ipc"`
	FlopRate         *float64 `json:"flops_per_rank_second"`

	BucketShares
}

// totals are all that is summed of some jobs.
type totals struct {
	Sums
	buckets bucketSums
}

func (s *totals) add(other *totals) {
	s.Add(&other.Sums)
	s.buckets.add(&other.buckets)
}

// figures divides the sums.
func (s *totals) figures() Figures {
	f := Figures{
		Jobs: s.Jobs, MPIJobs: s.MPIJobs, IncompleteJobs: s.IncompleteJobs, CoreHours: hours(s.CoreSeconds),
		JudgedCoreHours: hours(s.JudgedCoreSeconds), LostShare: share(s.LostCoreSeconds, s.JudgedCoreSeconds),
		MPIShare: share(s.MPISeconds, s.RankSeconds), WaitShare: share(s.WaitSeconds, s.RankSeconds),
		PointToPointShare: share(s.PointToPointSeconds, s.RankSeconds), CollectiveShare: share(s.CollectiveSeconds, s.RankSeconds),
		IOShare:     share(s.IOSeconds, s.RankSeconds),
		LoadBalance: share(s.UsefulSeconds, s.SlowestSeconds), ParallelEfficiency: share(s.UsefulSeconds, s.SpanSeconds),
		MessageRate: stats.Ratio(s.Messages, s.RankSeconds), MeanMessageBytes: stats.Ratio(s.MessageBytes, s.Messages),
		BucketShares: s.buckets.shares(s.CoreSeconds),
	}
	if s.JudgedCoreSeconds > 0 {
		f.LostCoreHours = new(hours(s.LostCoreSeconds))
	}
	if s.MPIJobs > 0 {
		f.BytesSent = new(s.BytesSent)
	}
	if s.Instructions != nil && s.Cycles != nil {
		f.IPC = stats.Ratio(*s.Instructions, *s.Cycles)
	}
	if s.Flops != nil && s.FlopSeconds != nil {
		f.FlopRate = stats.Ratio(*s.Flops, *s.FlopSeconds)
	}
	return f
}

func hours(seconds float64) float64 { return seconds / 3600 }

// share keeps rounding from carrying a part beyond its whole.
func share(part, whole float64) *float64 { return stats.Ratio(min(part, whole), whole) }

// Add leaves a sum null until a job has measured it.
func (s *Sums) Add(other *Sums) {
	s.Jobs += other.Jobs
	s.MPIJobs += other.MPIJobs
	s.IncompleteJobs += other.IncompleteJobs
	s.Ranks += other.Ranks
	values := other.always()
	for i, sum := range s.always() {
		*sum += *values[i]
	}
	measured := other.optional()
	for i, sum := range s.optional() {
		if value := *measured[i]; value != nil {
			if *sum == nil {
				*sum = new(float64)
			}
			**sum += *value
		}
	}
}

func (s *Sums) always() [15]*float64 {
	return [...]*float64{
		&s.CoreSeconds, &s.JudgedCoreSeconds, &s.LostCoreSeconds, &s.RankSeconds, &s.MPISeconds, &s.WaitSeconds, &s.PointToPointSeconds,
		&s.CollectiveSeconds, &s.IOSeconds, &s.UsefulSeconds, &s.SlowestSeconds, &s.SpanSeconds, &s.BytesSent, &s.Messages, &s.MessageBytes,
	}
}

func (s *Sums) optional() [4]**float64 {
	return [...]**float64{&s.Instructions, &s.Cycles, &s.Flops, &s.FlopSeconds}
}

// arePlausible is false for a sum that no database would take, or that would spoil every total that it joined.
func (s *Sums) arePlausible() bool {
	const most = 1e30
	plausible := true
	for _, sum := range s.always() {
		plausible = plausible && *sum >= 0 && *sum < most
	}
	for _, sum := range s.optional() {
		plausible = plausible && (*sum == nil || **sum >= 0 && **sum < most)
	}
	return plausible
}

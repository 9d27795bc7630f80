package centre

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
}

// Figures divides the sums.
func (s *Sums) Figures() Figures {
	f := Figures{
		Jobs: s.Jobs, MPIJobs: s.MPIJobs, IncompleteJobs: s.IncompleteJobs, CoreHours: hours(s.CoreSeconds),
		JudgedCoreHours: hours(s.JudgedCoreSeconds), LostShare: share(s.LostCoreSeconds, s.JudgedCoreSeconds),
		MPIShare: share(s.MPISeconds, s.RankSeconds), WaitShare: share(s.WaitSeconds, s.RankSeconds),
		PointToPointShare: share(s.PointToPointSeconds, s.RankSeconds), CollectiveShare: share(s.CollectiveSeconds, s.RankSeconds),
		IOShare:     share(s.IOSeconds, s.RankSeconds),
		LoadBalance: share(s.UsefulSeconds, s.SlowestSeconds), ParallelEfficiency: share(s.UsefulSeconds, s.SpanSeconds),
		MessageRate: ratio(s.Messages, s.RankSeconds), MeanMessageBytes: ratio(s.MessageBytes, s.Messages),
	}
	if s.JudgedCoreSeconds > 0 {
		f.LostCoreHours = new(hours(s.LostCoreSeconds))
	}
	if s.MPIJobs > 0 {
		f.BytesSent = new(s.BytesSent)
	}
	if s.Instructions != nil && s.Cycles != nil {
		f.IPC = ratio(*s.Instructions, *s.Cycles)
	}
	if s.Flops != nil && s.FlopSeconds != nil {
		f.FlopRate = ratio(*s.Flops, *s.FlopSeconds)
	}
	return f
}

func hours(seconds float64) float64 { return seconds / 3600 }

func ratio(part, whole float64) *float64 {
	if whole <= 0 {
		return nil
	}
	return new(part / whole)
}

// share keeps rounding from carrying a part beyond its whole.
func share(part, whole float64) *float64 { return ratio(min(part, whole), whole) }

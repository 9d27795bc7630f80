package ledger

import "commprof/internal/stats"

// Buckets divide a job's core time: each second is in exactly one. A new bucket is a field here and the last entry of All, and
// takes its seconds out of another in Run.rankBuckets or course.bucketsAt.
type Buckets struct {
	Compute     float64 `json:"compute"`      // on a CPU at the program's own work; without samples, all of a rank's time outside MPI
	MPIWait     float64 `json:"mpi_wait"`     // in a call, for a rank that is late
	MPITransfer float64 `json:"mpi_transfer"` // the rest of the time in calls
	MPIStartup  float64 `json:"mpi_startup"`  // starting and ending MPI
	ThreadWait  float64 `json:"thread_wait"`  // a thread spun or slept until another had done
	IO          float64 `json:"io"`           // in calls on files, MPI's too
	Asleep      float64 `json:"asleep"`       // waiting for anything else
	Queued      float64 `json:"queued"`       // a thread was ready, and got no CPU
	Unused      float64 `json:"unused"`       // cores that nothing wanted, or whose rank had ended early
	Unknown     float64 `json:"unknown"`      // what was not seen
}

// All lists the buckets in the order in which they are stored.
func (b *Buckets) All() [10]*float64 {
	return [...]*float64{
		&b.Unknown, &b.Compute, &b.MPIWait, &b.MPITransfer, &b.MPIStartup, &b.Unused, &b.ThreadWait, &b.IO, &b.Asleep, &b.Queued,
	}
}

// Add adds a multiple of other buckets.
func (b *Buckets) Add(other Buckets, times float64) {
	others := other.All()
	for i, sum := range b.All() {
		*sum += *others[i] * times
	}
}

// Sum is the whole.
func (b Buckets) Sum() (sum float64) {
	for _, part := range b.All() {
		sum += *part
	}
	return sum
}

// MPI is the time in calls between start-up and shut-down.
func (b Buckets) MPI() float64 { return b.MPIWait + b.MPITransfer }

// Source says how waiting was told from transfer. It is empty where no call can be divided so.
type Source string

// The sources.
const (
	Estimated Source = "estimate"
	Traced    Source = "trace"
)

// and gives the source of a sum.
func (s Source) and(other Source) Source {
	if s == "" || other == Estimated {
		return other
	}
	return s
}

// Time is the account of one job or of several.
type Time struct {
	CoreSeconds float64 `json:"core_seconds"`
	Shares      Buckets `json:"shares"` // they sum to 1, unless there is no time at all
	WaitSource  Source  `json:"wait_source,omitempty"`

	Sampled  bool      `json:"sampled"`            // every process was followed, so time outside MPI is divided too; of a sum, in any job
	Timeline *Timeline `json:"timeline,omitempty"` // of one sampled job only
	Parts    Parts     `json:"-"`                  // of one job only
}

// Timeline is a job's account in equal steps from its start, with any suspension.
type Timeline struct {
	StepSeconds float64   `json:"step_seconds"`
	Seconds     float64   `json:"seconds"`
	Cores       []Buckets `json:"cores"` // how many were in each bucket, on average
}

// Parts are shares of the core time that are known to lie within a bucket.
type Parts struct {
	Asleep               float64 // at least, within the Compute of a job without samples
	FileIO               float64 // in MPI, within IO
	Polling, NotModelled float64 // within MPITransfer; the last is of calls that a trace says nothing about
	Paused               float64 // within Unknown
}

// TimeOf books what the buckets' core-seconds leave of the whole as unknown.
func TimeOf(coreSeconds float64, seconds Buckets) Time {
	t := Time{CoreSeconds: coreSeconds}
	seconds.Unknown += max(0, coreSeconds-seconds.Sum())
	if all := seconds.Sum(); all > 0 {
		t.Shares.Add(seconds, 1/all)
	}
	return t
}

// MostlyAsleep reports whether the ranks slept outside MPI for over half of their runs.
func (t Time) MostlyAsleep() bool { return t.Parts.Asleep > (t.Shares.Compute+t.Shares.MPI())/2 }

// AsleepShareOfCompute is how much of their time outside MPI the ranks slept.
func (t Time) AsleepShareOfCompute() float64 { return stats.ShareOf(t.Parts.Asleep, t.Shares.Compute) }

// Add weighs each job by its core time. While Slurm has counted none, the latest stands for them all.
func (t *Time) Add(other Time) {
	t.CoreSeconds += other.CoreSeconds
	t.WaitSource, t.Sampled, t.Timeline = t.WaitSource.and(other.WaitSource), t.Sampled || other.Sampled, nil
	if t.CoreSeconds == 0 && other.Shares.Sum() > 0 {
		t.Shares = other.Shares
	}
	other.Shares.Add(t.Shares, -1)
	t.Shares.Add(other.Shares, stats.ShareOf(other.CoreSeconds, t.CoreSeconds))
}

// RankTime is the time of some ranks between MPI_Init and MPI_Finalize, summed over them. It counts no cores, so it can be had of
// a region or of one rank too.
type RankTime struct {
	RankSeconds float64 `json:"rank_seconds"`
	MPISeconds  float64 `json:"mpi_seconds"`  // within RankSeconds
	WaitSeconds float64 `json:"wait_seconds"` // within MPISeconds, except that a trace counts the gaps between a wait's polls
	WaitSource  Source  `json:"wait_source,omitempty"`
}

// Add sums runs.
func (t *RankTime) Add(other RankTime) {
	t.RankSeconds += other.RankSeconds
	t.MPISeconds += other.MPISeconds
	t.WaitSeconds += other.WaitSeconds
	t.WaitSource = t.WaitSource.and(other.WaitSource)
}

// Divided gives its seconds by bucket.
func (t RankTime) Divided() Buckets {
	inMPI := max(t.MPISeconds, t.WaitSeconds)
	return Buckets{Compute: max(0, t.RankSeconds-inMPI), MPIWait: t.WaitSeconds, MPITransfer: inMPI - t.WaitSeconds}
}

// Shares are of the ranks' time, so only Compute, MPIWait and MPITransfer have any.
func (t RankTime) Shares() Buckets { return TimeOf(t.RankSeconds, t.Divided()).Shares }

package ledger

import "commprof/internal/stats"

// Buckets divide a job's core time: each second is in exactly one. A new bucket is a field here and the last entry of All, and
// takes its seconds out of another in Run.buckets or Job.divide.
type Buckets struct {
	Compute     float64 `json:"compute"`      // a rank's time outside MPI, whatever it did in it
	MPIWait     float64 `json:"mpi_wait"`     // in a call, for a rank that is late
	MPITransfer float64 `json:"mpi_transfer"` // the rest of the time in calls
	MPIStartup  float64 `json:"mpi_startup"`  // starting and ending MPI
	Unused      float64 `json:"unused"`       // cores with no rank while MPI programs ran, or whose rank had ended early
	Unknown     float64 `json:"unknown"`      // outside MPI programs, while profiling was paused, and of ranks that were not seen
}

// All lists the buckets in the order in which they are stored.
func (b *Buckets) All() [6]*float64 {
	return [...]*float64{&b.Unknown, &b.Compute, &b.MPIWait, &b.MPITransfer, &b.MPIStartup, &b.Unused}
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

	Parts Parts `json:"-"` // of one job only
}

// Parts are shares of the core time that are known to lie within a bucket.
type Parts struct {
	Asleep                       float64 // at least, within Compute
	Polling, FileIO, NotModelled float64 // within MPITransfer; the last is of calls that a trace says nothing about
	Paused                       float64 // within Unknown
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
	t.WaitSource = t.WaitSource.and(other.WaitSource)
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

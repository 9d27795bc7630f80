package compare

import "commprof/analysis/ledger"

// Bucket is the core time of both jobs in one of the ledger's buckets, or in a sum of them.
type Bucket struct {
	Name        string        `json:"bucket"` // its key in the ledger, or one of those below
	CoreSeconds Pair[float64] `json:"core_seconds"`
	Difference  float64       `json:"difference_core_seconds"`
}

// Sums of buckets, for jobs whose ledgers are not divided alike.
const (
	AllMPI = "mpi"  // waiting and transfer, where a job did not tell them apart
	Rest   = "rest" // all but MPI's calls, where only one job was sampled
)

// bucketsOf sets side by side only what means the same in both jobs. Without samples, compute has a rank's sleep, I/O and idle
// threads in it, and programs without MPI are not seen. The differences add up to that of the jobs' core time.
func bucketsOf(times Pair[ledger.Time]) (list []Bucket) {
	type buckets = ledger.Buckets
	add := func(name string, of func(buckets) float64) {
		seconds := Both(times, func(t ledger.Time) float64 { return of(t.Shares) * t.CoreSeconds })
		list = append(list, Bucket{name, seconds, Growth(seconds)})
	}
	isAlike := times.A.Sampled == times.B.Sampled
	if isAlike {
		add("compute", func(b buckets) float64 { return b.Compute })
	}
	if divided := Both(times, func(t ledger.Time) bool { return t.WaitSource != "" || t.Shares.MPI() == 0 }); divided.A && divided.B {
		add("mpi_wait", func(b buckets) float64 { return b.MPIWait })
		add("mpi_transfer", func(b buckets) float64 { return b.MPITransfer })
	} else {
		add(AllMPI, buckets.MPI)
	}
	add("mpi_startup", func(b buckets) float64 { return b.MPIStartup })
	if !isAlike {
		add(Rest, func(b buckets) float64 { return b.Sum() - b.MPI() - b.MPIStartup })
		return list
	}
	add("io", func(b buckets) float64 { return b.IO })
	if times.A.Sampled {
		add("thread_wait", func(b buckets) float64 { return b.ThreadWait })
		add("asleep", func(b buckets) float64 { return b.Asleep })
		add("queued", func(b buckets) float64 { return b.Queued })
	}
	add("unused", func(b buckets) float64 { return b.Unused })
	add("unknown", func(b buckets) float64 { return b.Unknown })
	return list
}

package centre

import (
	"cmp"

	"commprof/analysis/ledger"
)

// Ledger is what a record keeps of its job's ledger. It is empty in a record that an older commprof made.
type Ledger struct {
	Shares     ledger.Buckets // of the record's CoreSeconds
	WaitSource ledger.Source
	Sampled    bool
}

// LedgerOf is empty if the shares are not the parts of a whole.
func LedgerOf(t ledger.Time) Ledger {
	const rounding = 1e-6
	if sum := t.Shares.Sum(); sum > 1-rounding && sum < 1+rounding {
		return Ledger{t.Shares, t.WaitSource, t.Sampled}
	}
	return Ledger{}
}

// BucketSeconds is the core time in each of the ledger's buckets. Those that need samples are null if nothing was sampled,
// except that IO then has any time in MPI-IO.
type BucketSeconds struct {
	Compute     *float64 `json:"compute_core_seconds"`
	MPIWait     *float64 `json:"mpi_wait_core_seconds"`
	MPITransfer *float64 `json:"mpi_transfer_core_seconds"`
	MPIStartup  *float64 `json:"mpi_startup_core_seconds"`
	ThreadWait  *float64 `json:"thread_wait_core_seconds"`
	IO          *float64 `json:"io_core_seconds"`
	Asleep      *float64 `json:"asleep_core_seconds"`
	Queued      *float64 `json:"queued_core_seconds"`
	Unused      *float64 `json:"unused_core_seconds"`
	Unknown     *float64 `json:"unknown_core_seconds"`
	Sampled     *float64 `json:"sampled_core_seconds"` // no bucket: all the time of the jobs that were sampled
}

// BucketShares are BucketSeconds over all the core time. All are null if there is none.
type BucketShares struct {
	Compute     *float64 `json:"compute_core_share"`
	MPIWait     *float64 `json:"mpi_wait_core_share"`
	MPITransfer *float64 `json:"mpi_transfer_core_share"`
	MPIStartup  *float64 `json:"mpi_startup_core_share"`
	ThreadWait  *float64 `json:"thread_wait_core_share"`
	IO          *float64 `json:"io_core_share"`
	Asleep      *float64 `json:"asleep_core_share"`
	Queued      *float64 `json:"queued_core_share"`
	Unused      *float64 `json:"unused_core_share"`
	Unknown     *float64 `json:"unknown_core_share"`
	Sampled     *float64 `json:"sampled_core_share"`
}

// Buckets has 0 for what is null, so that it can be drawn.
func (s BucketShares) Buckets() ledger.Buckets {
	of := func(share *float64) float64 { return *cmp.Or(share, new(0.0)) }
	return ledger.Buckets{
		Compute: of(s.Compute), MPIWait: of(s.MPIWait), MPITransfer: of(s.MPITransfer), MPIStartup: of(s.MPIStartup),
		ThreadWait: of(s.ThreadWait), IO: of(s.IO), Asleep: of(s.Asleep), Queued: of(s.Queued),
		Unused: of(s.Unused), Unknown: of(s.Unknown),
	}
}

// bucketSums are the core-seconds of some jobs.
type bucketSums struct {
	seconds ledger.Buckets
	sampled float64
}

func bucketSumsOf(t ledger.Time) (s bucketSums) {
	if s.seconds.Add(t.Shares, t.CoreSeconds); t.Sampled {
		s.sampled = t.CoreSeconds
	}
	return s
}

func (s *bucketSums) add(other *bucketSums) {
	s.seconds.Add(other.seconds, 1)
	s.sampled += other.sampled
}

// figures makes one of each sum that was measured.
func (s *bucketSums) figures(of func(seconds float64) *float64) BucketSeconds {
	ifSampled := func(seconds float64) *float64 {
		if s.sampled == 0 && seconds == 0 {
			return nil
		}
		return of(seconds)
	}
	b := &s.seconds
	return BucketSeconds{
		Compute: of(b.Compute), MPIWait: of(b.MPIWait), MPITransfer: of(b.MPITransfer), MPIStartup: of(b.MPIStartup),
		ThreadWait: ifSampled(b.ThreadWait), IO: ifSampled(b.IO), Asleep: ifSampled(b.Asleep), Queued: ifSampled(b.Queued),
		Unused: of(b.Unused), Unknown: of(b.Unknown), Sampled: of(s.sampled),
	}
}

func (s *bucketSums) shares(coreSeconds float64) BucketShares {
	return BucketShares(s.figures(func(seconds float64) *float64 { return share(seconds, coreSeconds) }))
}

// BucketSeconds divides the job's CoreSeconds.
func (r *Record) BucketSeconds() BucketSeconds {
	sums := bucketSumsOf(r.Time())
	return sums.figures(func(seconds float64) *float64 { return &seconds })
}

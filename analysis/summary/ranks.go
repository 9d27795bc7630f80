package summary

import (
	"slices"

	"commprof/analysis/ledger"
	"commprof/internal/cpus"
	"commprof/internal/stats"
	"commprof/profile"
)

// Rank is one process.
type Rank struct {
	Rank        int     `json:"rank"`
	Node        string  `json:"node"`
	Seconds     float64 `json:"seconds"`
	MPISeconds  float64 `json:"mpi_seconds"`
	WaitSeconds float64 `json:"wait_seconds"` // its estimated part of the run's
	*RankUsage          // absent if it was not read
	Killed      bool    `json:"killed,omitempty"` // so its times and its usage are lower bounds
}

// RankUsage is what the kernel says of a rank, from MPI_Init's return on.
type RankUsage struct {
	UsageSeconds    float64 `json:"usage_seconds"`   // that these figures cover; a killed rank's end before it did
	CPUSeconds      float64 `json:"cpu_seconds"`     // of all threads
	QueuedSeconds   float64 `json:"queued_seconds"`  // the main thread was ready, and had no CPU
	BlockedSeconds  float64 `json:"blocked_seconds"` // the main thread slept, as it does for I/O
	PeakMemoryBytes uint64  `json:"peak_memory_bytes"`
	ReadBytes       *uint64 `json:"read_bytes"` // through system calls, those of sockets and pipes too
	WrittenBytes    *uint64 `json:"written_bytes"`
	Preemptions     *uint64 `json:"involuntary_switches"`
	Threads         int     `json:"threads"`
	Affinity        string  `json:"affinity"` // the main thread's CPUs, such as "0-3,8"
}

// Range summarises one figure over ranks.
type Range struct {
	Min     float64 `json:"min"`
	Mean    float64 `json:"mean"`
	Max     float64 `json:"max"`
	MaxRank int     `json:"max_rank"`
}

// Usage summarises the RankUsage of the ranks that have it.
type Usage struct {
	Ranks           int    `json:"ranks"`
	CPUSeconds      Range  `json:"cpu_seconds"`
	QueuedSeconds   Range  `json:"queued_seconds"`
	BlockedSeconds  Range  `json:"blocked_seconds"`
	PeakMemoryBytes Range  `json:"peak_memory_bytes"`
	ReadBytes       *Range `json:"read_bytes"`
	WrittenBytes    *Range `json:"written_bytes"`
	Preemptions     *Range `json:"involuntary_switches"`
	Threads         Range  `json:"threads"`
	AllowedCPUs     Range  `json:"allowed_cpus"`

	BusyCPUs, QueuedShare float64 `json:"-"` // of the mean rank, in the time that its figures cover
}

// Laggard is a rank that others wait for.
type Laggard struct {
	Rank           int     `json:"rank"`
	Node           string  `json:"node"`
	OutsideSeconds float64 `json:"outside_seconds"` // its time outside MPI
	ExcessSeconds  float64 `json:"excess_seconds"`  // beyond the mean rank's
}

func rangeOf(spread profile.Spread) Range {
	return Range{Min: spread.Min, Mean: spread.Sum / float64(max(1, spread.Ranks)), Max: spread.Max, MaxRank: spread.MaxRank}
}

func ranksOf(ranks []profile.Rank, waits []float64) []Rank {
	rows := make([]Rank, len(ranks))
	for i, rank := range ranks {
		rows[i] = Rank{Rank: rank.Rank, Node: rank.Node, Seconds: rank.Run.Seconds(), MPISeconds: rank.MPI.Seconds(), WaitSeconds: waits[i]}
		rows[i].Killed = rank.Killed()
		if used := rank.Usage; used.Span > 0 {
			rows[i].RankUsage = &RankUsage{
				UsageSeconds: used.Span.Seconds(), CPUSeconds: used.CPU.Seconds(), QueuedSeconds: min(used.MainQueued, used.Span).Seconds(),
				BlockedSeconds: max(0, used.Span-used.MainCPU-used.MainQueued).Seconds(), PeakMemoryBytes: used.PeakMemory,
				Threads: used.Threads, Affinity: used.Affinity,
			}
			// Only the probe reads these, in MPI calls. If it had no later reading than its first, they are unknown.
			if !rank.Finished && used.Read+used.Written+used.Preemptions == 0 {
				continue
			}
			rows[i].Preemptions = &used.Preemptions
			if !used.LacksIO {
				rows[i].ReadBytes, rows[i].WrittenBytes = &used.Read, &used.Written
			}
		}
	}
	return rows
}

func usageOf(ranks []Rank) *Usage {
	if !slices.ContainsFunc(ranks, func(rank Rank) bool { return rank.RankUsage != nil }) {
		return nil
	}
	over := func(figure func(*RankUsage) float64) Range {
		var spread profile.Spread
		for _, rank := range ranks {
			if rank.RankUsage != nil {
				spread.Add(profile.SpreadOf(rank.Rank, figure(rank.RankUsage)))
			}
		}
		return rangeOf(spread)
	}
	usage := &Usage{
		CPUSeconds:      over(func(u *RankUsage) float64 { return u.CPUSeconds }),
		QueuedSeconds:   over(func(u *RankUsage) float64 { return u.QueuedSeconds }),
		BlockedSeconds:  over(func(u *RankUsage) float64 { return u.BlockedSeconds }),
		PeakMemoryBytes: over(func(u *RankUsage) float64 { return float64(u.PeakMemoryBytes) }),
		Threads:         over(func(u *RankUsage) float64 { return float64(u.Threads) }),
		AllowedCPUs:     over(func(u *RankUsage) float64 { return float64(len(u.CPUs())) }),
	}
	ofAll := func(figure func(*RankUsage) *uint64) *Range {
		if slices.ContainsFunc(ranks, func(rank Rank) bool { return rank.RankUsage != nil && figure(rank.RankUsage) == nil }) {
			return nil
		}
		return new(over(func(u *RankUsage) float64 { return float64(*figure(u)) }))
	}
	usage.ReadBytes = ofAll(func(u *RankUsage) *uint64 { return u.ReadBytes })
	usage.WrittenBytes = ofAll(func(u *RankUsage) *uint64 { return u.WrittenBytes })
	usage.Preemptions = ofAll(func(u *RankUsage) *uint64 { return u.Preemptions })
	covered := over(func(u *RankUsage) float64 { return u.UsageSeconds }).Mean
	usage.BusyCPUs, usage.QueuedShare = usage.CPUSeconds.Mean/covered, stats.ShareOf(usage.QueuedSeconds.Mean, covered)
	for _, rank := range ranks {
		if rank.RankUsage != nil {
			usage.Ranks++
		}
	}
	return usage
}

// CPUs spells out the affinity.
func (u *RankUsage) CPUs() []int { return cpus.Parse(u.Affinity) }

// Time is the rank's, for its shares.
func (r Rank) Time() ledger.RankTime {
	return ledger.RankTime{RankSeconds: r.Seconds, MPISeconds: r.MPISeconds, WaitSeconds: r.WaitSeconds}
}

// Outside returns the rank's time outside MPI.
func (r Rank) Outside() float64 { return r.Seconds - r.MPISeconds }

// laggardsOf lists the ranks that are at least half-way from the mean to the slowest, if that costs over a twentieth of the run.
func laggardsOf(ranks []Rank, seconds float64) []Laggard {
	const listed, leastShare = 8, 0.05
	var mean, most float64
	for _, rank := range ranks {
		mean, most = mean+rank.Outside()/float64(len(ranks)), max(most, rank.Outside())
	}
	var laggards tally[int, Laggard]
	for _, rank := range ranks {
		if excess := rank.Outside() - mean; most-mean > leastShare*seconds && excess >= (most-mean)/2 {
			laggards.at(rank.Rank, Laggard{rank.Rank, rank.Node, rank.Outside(), excess})
		}
	}
	return laggards.descending(func(l Laggard) float64 { return l.ExcessSeconds })[:min(len(laggards.items), listed)]
}

// QueuedShare is the part of the run in which the mean rank was ready and had no CPU.
func (w *World) QueuedShare() float64 {
	if w.Usage == nil {
		return 0
	}
	return w.Usage.QueuedShare
}

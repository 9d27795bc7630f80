package findings

import (
	"slices"

	"commprof/analysis/summary"
	"commprof/internal/stats"
	"commprof/profile"
)

const leastIO = 1e6 // bytes

// usage sets a rank against the median one. It is zero where the kernel's figures are missing.
type usage struct {
	lag        float64 // in seconds of work
	extraBytes float64
	extraSleep float64
	inKernel   float64 // outside MPI, at least

	isSampled              bool
	extraIO, extraChildren float64 // seconds on files, and asleep while its child processes worked
}

func (r *run) usageOf(index int) usage {
	u := usage{lag: r.work[index] - r.usualWork()}
	if slices.ContainsFunc(r.PerRank, func(rank summary.Rank) bool { return rank.RankUsage == nil }) {
		return u
	}
	extra := func(figure func(int, summary.Rank) float64) float64 {
		values := make([]float64, len(r.PerRank))
		for i, rank := range r.PerRank {
			values[i] = max(0, figure(i, rank))
		}
		return values[index] - stats.LowMedian(values)
	}
	u.extraSleep = extra(func(_ int, rank summary.Rank) float64 { return min(rank.BlockedSeconds, rank.Outside()) })
	// A rank's samples sum all runs of its program, so this run has its part of them.
	sampled := func(seconds func(profile.Member) float64) float64 {
		return extra(func(_ int, rank summary.Rank) float64 {
			member, _ := r.job.report.Ranks.Of(rank.Node, rank.Rank)
			return seconds(member) * stats.ShareOf(max(rank.Seconds, rank.CPUSeconds), member.Seconds.Sum()+member.Children)
		})
	}
	_, u.isSampled = r.job.report.Ranks.Of(r.PerRank[index].Node, r.PerRank[index].Rank)
	u.extraIO = sampled(func(member profile.Member) float64 { return member.Seconds[profile.StateIO] })
	u.extraChildren = sampled(func(member profile.Member) float64 { return member.Children })
	inKernel := func(i int, _ summary.Rank) float64 { return r.measured.Ranks[i].Usage.SystemCPU.Seconds() }
	u.inKernel = max(0, inKernel(index, r.PerRank[index])-r.PerRank[index].MPISeconds)
	// Kernel time that all ranks have explains no lag. That cannot be told where waiting is kernel time too.
	if !r.mayUseTCP() && !r.measured.Settings.YieldsWhenIdle() {
		u.inKernel = max(0, min(u.inKernel, extra(inKernel)))
	}
	if r.Usage.ReadBytes != nil {
		messages := r.bytesThroughSockets()
		u.extraBytes = extra(func(i int, rank summary.Rank) float64 {
			return float64(*rank.ReadBytes) + float64(*rank.WrittenBytes) - messages[i]
		})
	}
	return u
}

// mayUseTCP is false where the ranks have shared memory or a fabric, and the library a way to use it.
func (r *run) mayUseTCP() bool {
	settings := r.measured.Settings
	if r.Nodes == 1 {
		return settings.Has("btl_tcp") && !settings.Has("btl_vader") && !settings.Has("btl_sm")
	}
	return hasOnlyTCP(settings) || !slices.ContainsFunc(r.watchedNodes(), func(node *summary.Node) bool { return node.Fabric != nil })
}

// bytesThroughSockets is what of each rank's I/O may be its messages.
func (r *run) bytesThroughSockets() []float64 {
	bytes := make([]float64, len(r.PerRank))
	if r.Nodes == 1 && !r.mayUseTCP() {
		return bytes
	}
	for i, rank := range r.measured.Ranks {
		for _, total := range rank.Calls {
			bytes[i] += float64(total.Bytes)
		}
	}
	for _, edge := range r.Matrix {
		bytes[edge.To] += float64(edge.Bytes)
	}
	return bytes
}

// isIO reports whether reading and writing explain most of the lag. Bytes alone do not: rank 0 nearly always has more.
func (u usage) isIO() bool {
	if u.isSampled {
		return u.extraIO > u.lag/2
	}
	return u.extraBytes > leastIO && u.extraSleep+u.inKernel > u.lag/2
}

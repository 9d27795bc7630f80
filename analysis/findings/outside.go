package findings

import (
	"cmp"
	"slices"

	"commprof/analysis/summary"
	"commprof/internal/stats"
	"commprof/profile"
)

// largestOutside finds the largest loss outside MPI that no finding is about, if all such losses keep the job from being healthy.
// A GPU job's cores are there to wait, and a suspension that no one saw may pass for any loss.
func largestOutside(j *job, p *profile.Profile) *summary.Outside {
	isExcused := func(world summary.World) bool { return world.Ledger.HasUnplacedStop() }
	if !j.Sampled || j.IsLittleButLaunch() || p.HasGPUs() || slices.ContainsFunc(j.report.Worlds, isExcused) {
		return nil
	}
	var losses []summary.Outside
	var all float64
	add := func(cause summary.OutsideCause, share, usual float64, sameSeconds ...string) {
		beyond := max(0, share-usual)
		all += beyond
		for _, finding := range j.report.Findings {
			if slices.Contains(sameSeconds, finding.ID) {
				beyond -= finding.LostShare
			}
		}
		losses = append(losses, summary.Outside{Cause: cause, Share: share, Beyond: beyond})
	}
	shares := j.Shares
	add(summary.Asleep, shares.Asleep, 0, LoadImbalance, Stalled, MissingRank)
	add(summary.InIO, shares.IO, 0, SerialIO, SlowMPIIO)
	add(summary.ThreadsWaiting, shares.ThreadWait, 0, SharedCores)
	add(summary.Queued, shares.Queued, 0, SharedCores, SlowNode)
	unused := []string{IdleCores, MissingRank}
	if j.SecondsWithMPI > 0.8*j.Elapsed {
		unused = append(unused, LoadImbalance) // whose ranks end early
	}
	add(summary.Unused, shares.Unused, stats.ShareOf(j.Launching, j.Elapsed), unused...)
	for _, library := range j.report.Libraries {
		if library.Name == profile.ReferenceBLAS {
			add(summary.SlowBLAS, library.Share*shares.Compute, 0)
		}
	}
	if all < 1-j.HealthyEfficiency {
		return nil
	}
	return new(slices.MaxFunc(losses, func(a, b summary.Outside) int { return cmp.Compare(a.Beyond, b.Beyond) }))
}

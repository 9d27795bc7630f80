package findings

import (
	"cmp"
	"slices"

	"commprof/analysis/summary"
	"commprof/internal/stats"
	"commprof/profile"
)

// largestOutside finds the largest loss outside MPI, if all of them together keep the job from being healthy.
// A GPU job's cores are there to wait, and a suspension that no one saw may pass for any loss.
func largestOutside(j *job, p *profile.Profile) *summary.Outside {
	isExcused := func(world summary.World) bool { return world.Ledger.HasUnplacedStop() }
	if !j.Sampled || j.IsLittleButLaunch() || p.HasGPUs() || slices.ContainsFunc(j.report.Worlds, isExcused) {
		return nil
	}
	shares := j.Shares
	losses := []summary.Outside{
		{Cause: summary.Asleep, Share: shares.Asleep}, {Cause: summary.InIO, Share: shares.IO},
		{Cause: summary.ThreadsWaiting, Share: shares.ThreadWait}, {Cause: summary.Queued, Share: shares.Queued},
		{Cause: summary.Unused, Share: shares.Unused},
	}
	for _, library := range j.report.Libraries {
		if library.Name == profile.ReferenceBLAS {
			losses = append(losses, summary.Outside{Cause: summary.SlowBLAS, Share: library.Share * shares.Compute})
		}
	}
	all := -min(shares.Unused, stats.ShareOf(j.Launching, j.Elapsed))
	for _, loss := range losses {
		all += loss.Share
	}
	if all < 1-j.HealthyEfficiency {
		return nil
	}
	return new(slices.MaxFunc(losses, func(a, b summary.Outside) int { return cmp.Compare(a.Share, b.Share) }))
}

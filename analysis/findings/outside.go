package findings

import (
	"slices"

	"commprof/analysis/summary"
	"commprof/internal/stats"
	"commprof/profile"
)

// largestOutside finds the largest loss outside MPI that no finding is about, if all such losses keep the job from being healthy.
// A GPU job's cores are there to wait, and a suspension that no one saw may pass for any loss.
func largestOutside(j *job) *summary.Outside {
	isExcused := func(world summary.World) bool { return world.Ledger.HasUnplacedStop() }
	if !j.Sampled || j.IsLittleButLaunch() || j.HasGPUs || slices.ContainsFunc(j.report.Worlds, isExcused) {
		return nil
	}
	shares, claims := j.Shares, claimsOutside(j)
	var largest summary.Outside
	var all, most float64
	add := func(cause summary.OutsideCause, share, usual float64, claimants ...string) {
		loss := summary.Outside{Cause: cause, Share: share, Unclaimed: share}
		for _, id := range claimants {
			taken := min(claims[id], loss.Unclaimed)
			claims[id], loss.Unclaimed = claims[id]-taken, loss.Unclaimed-taken
		}
		if all += max(0, share-usual); loss.Unclaimed-usual > most {
			largest, most = loss, loss.Unclaimed-usual
		}
	}
	add(summary.Queued, shares.Queued, 0, SharedCores, SlowNode)
	add(summary.ThreadsWaiting, shares.ThreadWait, 0, SharedCores)
	add(summary.InIO, shares.IO, 0, SerialIO, SlowMPIIO)
	add(summary.Asleep, shares.Asleep, 0, LoadImbalance, Stalled, MissingRank)
	add(summary.Unused, shares.Unused, stats.ShareOf(j.Launching, j.Elapsed), IdleCores, LoadImbalance, MissingRank)
	for _, library := range j.report.Libraries {
		if library.Name == profile.ReferenceBLAS {
			add(summary.SlowBLAS, library.Share*shares.Compute, 0)
		}
	}
	const leastBesideFindings = 0.1
	if all < 1-j.HealthyEfficiency || len(j.report.Findings) > 0 && most < leastBesideFindings {
		return nil
	}
	return &largest
}

// claimsOutside gives the share of the job that each finding may claim outside MPI. An imbalance is chiefly waiting in MPI,
// unless it comes of a rank's sleep.
func claimsOutside(j *job) map[string]float64 {
	claims := map[string]float64{}
	for _, finding := range j.report.Findings {
		claims[finding.ID] = finding.LostShare
		if imbalance, is := finding.Evidence.(Imbalance); is && imbalance.ExtraSleep == 0 {
			claims[finding.ID] = max(0, finding.LostShare-j.Shares.MPI())
		}
	}
	return claims
}

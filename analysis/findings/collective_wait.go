package findings

import (
	"commprof/analysis/ledger"
	"commprof/profile"
)

// CollectiveWait is the waiting for a group's last rank that is left when the work is even: the slowest rank changes.
const CollectiveWait = "collective-wait"

// LateArrivals is the evidence of CollectiveWait.
type LateArrivals struct {
	Seconds   float64 // on each rank
	InBarrier bool
}

func collectiveWait(r *run) *diagnosis {
	lost := r.left.takeAll(r.longWaits(ledger.GroupWait))
	site := r.siteOf(lost)
	return r.diagnose(lost, LateArrivals{r.perRank(lost.seconds), site != nil && profile.TraitsOf(site.Call).Barrier})
}

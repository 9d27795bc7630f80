package findings

import (
	"cmp"

	"commprof/analysis/ledger"
	"commprof/analysis/summary"
)

// PoorPlacement is a mapping of ranks to nodes that sends needlessly much between them. Its evidence is the better plan.
const PoorPlacement = "poor-placement"

func poorPlacement(r *run) *diagnosis {
	const leastSaving = 0.25
	plan := r.Placement
	if plan == nil || plan.Distribution == "" || plan.Saving() < leastSaving {
		return nil
	}
	var link *summary.Link
	if nodes := r.watchedNodes(); len(nodes) > 0 {
		link = cmp.Or(nodes[0].Fabric, nodes[0].Ethernet)
	}
	messages := r.networkTime(link).where(func(e entry) bool { return e.Kind != ledger.GroupWait && !isCollective(e) })
	return r.diagnose(r.left.takeShare(plan.Saving(), messages), *plan)
}

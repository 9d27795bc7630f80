package summary

import (
	"slices"
	"strings"
	"time"

	"commprof/profile"
	"commprof/profile/reason"
)

// snapshotGaps says what lies after the snapshots: the rest of a running job, or of a dead node's run.
func snapshotGaps(p *profile.Profile) []profile.Gap {
	running := !p.AsOf.IsZero()
	if len(p.Partial) == 0 {
		if running {
			return []profile.Gap{{Reason: reason.StillRunning}}
		}
		return nil
	}
	oldest := slices.MinFunc(p.Partial, func(a, b profile.Partial) int { return a.Taken.Compare(b.Taken) }).Taken
	gap := profile.Gap{At: oldest.Sub(p.Job.Start).Seconds()}
	switch nodes := p.PartialNodes(); {
	case running:
		gap.Reason, gap.Ago = reason.StillRunning, max(1, p.AsOf.Sub(oldest).Round(time.Second).Seconds())
	case len(nodes) == 1:
		gap.Reason, gap.Node = reason.NodeFellSilent, nodes[0]
	default:
		named := nodes[:min(len(nodes), longestList)]
		gap.Reason, gap.Node, gap.Count, gap.More = reason.NodesFellSilent, strings.Join(named, ", "), len(nodes), len(nodes)-len(named)
	}
	return []profile.Gap{gap}
}

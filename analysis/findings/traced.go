package findings

import (
	"fmt"

	"commprof/internal/words"
)

// bounds is what a trace shows that a run lost at most, summed over ranks, less what the rules have taken.
type bounds struct{ network, waiting float64 }

// boundsOf returns nil without an exact replay. What that did not model may belong to either kind.
func boundsOf(r *run) *bounds {
	replay := r.ExactReplay()
	if replay == nil {
		return nil
	}
	return &bounds{
		network: (replay.MeasuredSeconds-replay.IdealSeconds)*float64(r.Ranks) + replay.NotModelledSeconds,
		waiting: replay.WaitSeconds + replay.NotModelledSeconds,
	}
}

// hold keeps a loss that was estimated from the profile within what the trace shows.
func (b *bounds) hold(r *run, d *diagnosis) *diagnosis {
	if b == nil || d == nil {
		return d
	}
	var left *float64
	var why string
	switch d.ID {
	case TCPOnFabric, FabricErrors, FabricCongestion, TinyMessages, PoorPlacement, LargeTransfers:
		left, why = &b.network, "as a faster network would save no more"
	case LateSender, CollectiveWait:
		left, why = &b.waiting, "as the rest was not waiting"
	default:
		return d
	}
	if *left < 0.9*d.lost {
		d.Text += fmt.Sprintf(" The trace cuts this estimate to %s a rank, %s.", words.Time(r.perRank(*left)), why)
	}
	d.lost = max(0, min(d.lost, *left))
	*left -= d.lost
	return d
}

package findings

import (
	"math"

	"commprof/analysis/ledger"
	"commprof/analysis/summary"
	"commprof/profile"
)

// watchedNodes returns the run's nodes that have counters. A run on one node does not use the network.
func (r *run) watchedNodes() (watched []*summary.Node) {
	for _, name := range r.nodes {
		if node := r.job.nodes[name]; node != nil && len(r.nodes) > 1 {
			watched = append(watched, node)
		}
	}
	return watched
}

// crossingBytes is the least that the run's messages can have sent between nodes.
func (r *run) crossingBytes() float64 {
	bytes := float64(r.family(profile.FamilyCollective).BytesSent) / float64(r.Ranks)
	if r.Placement != nil {
		bytes = max(bytes, float64(r.Placement.CrossingBytes))
	}
	return bytes
}

// latency is the most that a call is taken to cost for reasons other than its bytes or a late rank.
func (r *run) latency(e entry) float64 {
	hop := ledger.SlowestLink(r.Nodes).Latency
	if isCollective(e) {
		return hop * max(1, math.Log2(float64(max(e.Comm.Size, 2)))/3)
	}
	return hop
}

// networkTime is the transfers, and as much of the waiting as latency and a node's link, shared by its ranks, can account for.
func (r *run) networkTime(link *summary.Link) filter {
	bytesPerSecond := ledger.SlowestLink(r.Nodes).BytesPerSecond
	if link != nil && link.BitsPerSecond > 0 {
		bytesPerSecond = float64(link.BitsPerSecond) / 8 * float64(r.Nodes) / float64(r.Ranks)
	}
	return func(e entry) float64 {
		if e.Kind == ledger.Transfer {
			return e.Seconds
		}
		return min(ofKind(ledger.PeerWait, ledger.GroupWait)(e), float64(e.Count)*r.latency(e)+e.Bytes/bytesPerSecond)
	}
}

// holdToTrace keeps the losses to the network within what a replay on an ideal one saves. What that did not model may be part of it.
func (r *run) holdToTrace(d *diagnosis) {
	replay := r.ExactReplay()
	if replay == nil {
		return
	}
	left := max(0, (replay.MeasuredSeconds-replay.IdealSeconds)*float64(r.Ranks)+replay.NotModelledSeconds-r.lostToNetwork)
	if left < 0.9*d.lost {
		d.CutTo = new(r.perRank(left))
	}
	d.lost = min(d.lost, left)
	r.lostToNetwork += d.lost
}

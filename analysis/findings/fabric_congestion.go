package findings

import (
	"cmp"
	"slices"

	"commprof/analysis/summary"
	"commprof/profile"
)

// FabricCongestion is a network that had more to carry than it could.
const FabricCongestion = "fabric-congestion"

// Congestion is the evidence of FabricCongestion. It has one of the two signs.
type Congestion struct {
	StalledPerSent float64 // the time for which the fabric's ports could not send, over that for which they sent
	ResentShare    float64 // of TCP's segments
}

// fabricCongestion leaves out nodes that another job shared, whose counters may be that job's.
func fabricCongestion(r *run) *diagnosis {
	const leastBytes, leastSegments = 1e6, 10000
	const tickPerWord = 8.0 / 4 // the threshold is in ticks of 8 bytes for each word of 4
	var stalled, sent, segments, resent, overEthernet float64
	var link *summary.Link
	for _, node := range r.watchedNodes() {
		if link = cmp.Or(node.Fabric, node.Ethernet); node.Shared {
			continue
		}
		for _, port := range node.Devices {
			// Stalls that overflowed their counter are a lower bound, which is safe. Bytes that did would overstate the share.
			if bytes, known := port.StalledBytes(); known && !slices.Contains(port.Inexact, profile.SentBytes) {
				stalled, sent = stalled+bytes, sent+float64(port.Counters[profile.SentBytes])
			}
		}
		if node.TCP != nil && node.Fabric == nil && node.Ethernet != nil {
			segments, resent = segments+float64(node.TCP.Sent), resent+float64(node.TCP.Retransmitted)
			overEthernet += float64(node.Ethernet.SentBytes)
		}
	}
	// The TCP stack is the whole node's. Its losses are the job's only if MPI used it, and for much of what it carried.
	isOwnTCP := hasOnlyTCP(r.measured.Settings) && r.crossingBytes() >= overEthernet/4
	switch {
	case sent > leastBytes && stalled >= r.job.Congestion*tickPerWord*sent:
		return r.diagnose(r.left.takeShare(stalled/(stalled+sent), r.networkTime(link)), Congestion{StalledPerSent: stalled / sent})
	case isOwnTCP && segments > leastSegments && resent >= r.job.Retransmissions*segments:
		return r.diagnose(r.left.takeShare(0.5, r.networkTime(link)), Congestion{ResentShare: resent / segments})
	}
	return nil
}

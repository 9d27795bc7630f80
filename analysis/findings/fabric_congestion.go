package findings

import (
	"cmp"

	"commprof/analysis/summary"
)

// FabricCongestion is a network that had more to carry than it could.
const FabricCongestion = "fabric-congestion"

// Congestion is the evidence of FabricCongestion. It has one of the two signs.
type Congestion struct {
	TicksPerWord float64 // for which the fabric's ports could not send
	ResentShare  float64 // of TCP's segments
}

// fabricCongestion leaves out nodes that another job shared, whose counters may be that job's.
func fabricCongestion(r *run) *diagnosis {
	const wordSize, leastWords, leastSegments = 4, 250_000, 10000
	var stalls, words, segments, resent float64
	var link *summary.Link
	for _, node := range r.watchedNodes() {
		link = cmp.Or(node.Fabric, node.Ethernet)
		if port := node.Fabric; !node.Shared && port != nil && port.TransmitWait != nil && !port.Inexact {
			stalls, words = stalls+float64(*port.TransmitWait), words+float64(port.SentBytes)/wordSize
		}
		if !node.Shared && node.TCP != nil && node.Fabric == nil {
			segments, resent = segments+float64(node.TCP.Sent), resent+float64(node.TCP.Retransmitted)
		}
	}
	switch {
	case words > leastWords && stalls >= r.job.Congestion*words:
		return r.diagnose(r.left.takeShare(stalls/(stalls+words), r.networkTime(link)), Congestion{TicksPerWord: stalls / words})
	case segments > leastSegments && resent >= r.job.Retransmissions*segments:
		return r.diagnose(r.left.takeShare(0.5, r.networkTime(link)), Congestion{ResentShare: resent / segments})
	}
	return nil
}

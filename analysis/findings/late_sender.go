package findings

import (
	"strings"

	"commprof/analysis/ledger"
)

// LateSender is the waiting for messages that is left when the work is even: the ranks take turns.
const LateSender = "late-sender"

// LateMessages is the evidence of LateSender.
type LateMessages struct {
	Seconds float64 // on each rank
	InSend  bool    // so the partner may be a receiver
}

func lateSender(r *run) *diagnosis {
	lost := r.left.takeAll(r.longWaits(ledger.PeerWait))
	site := r.siteOf(lost)
	return r.diagnose(lost, LateMessages{r.perRank(lost.seconds), site != nil && strings.HasSuffix(strings.ToLower(site.Call), "send")})
}

package findings

import (
	"commprof/analysis/ledger"
	"commprof/profile"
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
	evidence := LateMessages{Seconds: r.perRank(lost.seconds)}
	if site := r.siteOf(lost); site != nil {
		traits := profile.TraitsOf(site.Call)
		evidence.InSend = traits.Family == profile.FamilySend && !traits.Exchange
	}
	return r.diagnose(lost, evidence)
}

package findings

import (
	"commprof/analysis/ledger"
	"commprof/profile"
)

// TinyMessages is time that goes to the fixed cost of each message or collective, and not to its bytes.
const TinyMessages = "tiny-messages"

// Chatter is the evidence of TinyMessages.
type Chatter struct {
	Collectives bool    // cost more than the messages did, and the figures are theirs
	PerSecond   float64 // on each rank
	MeanBytes   float64
}

func tinyMessages(r *run) *diagnosis {
	lost, evidence := r.claimTiny(false)
	ofCollectives, theirs := r.claimTiny(true)
	if ofCollectives.seconds > lost.seconds {
		evidence = theirs
	}
	return r.diagnose(lost.plus(ofCollectives), evidence)
}

func (r *run) claimTiny(collectives bool) (loss, Chatter) {
	const leastEach = 1000
	isTiny := func(e entry) bool {
		return isCollective(e) == collectives && e.Family != profile.FamilyCommunicator && e.Family != profile.FamilyOneSided &&
			e.Bytes < r.job.TinyBytes*float64(e.Count) && e.Time.Seconds() <= float64(e.Count)*r.latency(e)
	}
	var calls, bytes float64
	for _, e := range r.left {
		if e.Kind == ledger.Transfer && isTiny(e) && (collectives || e.SizeClass > 0 && e.Family != profile.FamilyReceive) {
			calls, bytes = calls+float64(e.Count+e.Started), bytes+float64(e.Cell.Bytes)
		}
	}
	if calls < leastEach*float64(r.Ranks) {
		return loss{}, Chatter{}
	}
	lost := r.left.takeAll(ofKind(ledger.PeerWait, ledger.GroupWait, ledger.Transfer).where(isTiny))
	return lost, Chatter{collectives, calls / r.Ledger.Span(), bytes / calls}
}

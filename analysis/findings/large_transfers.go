package findings

import (
	"commprof/analysis/ledger"
	"commprof/profile"
)

// LargeTransfers is the time that the bytes themselves take.
const LargeTransfers = "large-transfers"

// Transfers is the evidence of LargeTransfers, for each rank.
type Transfers struct{ Bytes, Seconds, BytesPerSecond float64 }

func largeTransfers(r *run) *diagnosis {
	const leastBytes = 1 << 15
	if r.isEfficient() {
		return nil
	}
	lost := r.left.takeAll(ofKind(ledger.Transfer).where(func(e entry) bool { return e.Bytes >= leastBytes*float64(e.Count) }))
	sent := float64(r.family(profile.FamilySend, profile.FamilyRequest, profile.FamilyCollective, profile.FamilyOneSided).BytesSent)
	return r.diagnose(lost, Transfers{r.perRank(sent), r.perRank(lost.seconds), min(sent/lost.seconds, 1e15)})
}

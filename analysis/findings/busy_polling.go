package findings

import (
	"commprof/analysis/ledger"
	"commprof/profile"
)

// BusyPolling is tests for messages that nearly all come back empty.
const BusyPolling = "busy-polling"

// Polling is the evidence of BusyPolling.
type Polling struct{ Polls, Messages uint64 }

func busyPolling(r *run) *diagnosis {
	const pollsPerMessage, leastEach = 10, 10000
	polls, messages := r.family(profile.FamilyPoll).Count, r.family(profile.FamilySend, profile.FamilyRequest).Count
	if r.isEfficient() || polls < pollsPerMessage*messages+leastEach*uint64(r.Ranks) {
		return nil
	}
	return r.diagnose(r.left.takeAll(ofKind(ledger.Polling)), Polling{polls, messages})
}

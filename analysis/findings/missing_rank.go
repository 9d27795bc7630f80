package findings

// MissingRank is a killed run in which some ranks waited for others that had died or never came.
const MissingRank = "missing-rank"

// Absence is the evidence of MissingRank.
type Absence struct {
	Stall
	Absent []int
}

func missingRank(r *run) *diagnosis {
	stall, absent, lost := r.lastCalls()
	if lost == 0 || len(absent) == 0 {
		return nil
	}
	for _, rank := range absent {
		gone := r.Ledger.Length - r.PerRank[rank].Seconds
		r.work[rank] = max(0, r.work[rank]-max(0, stall.Seconds-gone))
	}
	return r.diagnose(r.claimLastCalls(stall, lost), Absence{stall, absent})
}

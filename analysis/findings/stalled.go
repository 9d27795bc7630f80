package findings

import (
	"cmp"
	"math"
	"slices"

	"commprof/analysis/ledger"
	"commprof/analysis/summary"
	"commprof/profile"
)

// Stalled is a run whose ranks all wait for each other.
const Stalled = "stalled"

// Stall is the evidence of Stalled.
type Stall struct {
	Seconds float64 // that the latest rank to come has waited
	Waiting []RanksInCall
	Ongoing bool // the figures are from a snapshot

	HungPrograms int    // of a running job, whose ranks were watched while they waited
	Program      string // the first of them
	Ended        int    // of its ranks
}

// RanksInCall counts the ranks that wait in one call.
type RanksInCall struct {
	Call  string
	Ranks int
}

func stalled(r *run) *diagnosis {
	stall, absent, lost := r.lastCalls()
	if lost == 0 || len(absent) > 0 {
		return nil
	}
	return r.diagnose(r.claimLastCalls(stall, lost), stall)
}

// lastCalls finds the long calls that a run never came out of, and their seconds. They say nothing of how it ran before.
func (r *run) lastCalls() (stall Stall, absent []int, seconds float64) {
	const leastSeconds, leastSecondsRunning = 0.2, 60
	ranksIn := map[string]int{}
	stall.Seconds = math.Inf(1)
	for _, rank := range r.measured.Ranks {
		stall.Ongoing = stall.Ongoing || rank.Ongoing
		if open := rank.LastCallTime.Seconds(); open > max(leastSeconds, r.job.LeastLoss/2*r.Ledger.Length) {
			seconds, stall.Seconds = seconds+open, min(stall.Seconds, open)
			ranksIn[rank.LastCall]++
		} else if !rank.Finished {
			absent = append(absent, rank.Rank)
		}
	}
	// A snapshot may catch any call half-way, so only a long wait of all a running job's ranks means something.
	if stall.Ongoing && (!r.job.report.Running || len(absent) > 0 || stall.Seconds < leastSecondsRunning) {
		return Stall{}, nil, 0
	}
	for _, call := range r.Calls {
		if ranksIn[call.Name] > 0 {
			stall.Waiting = append(stall.Waiting, RanksInCall{call.Name, ranksIn[call.Name]})
		}
	}
	return stall, absent, seconds
}

func (r *run) claimLastCalls(stall Stall, seconds float64) loss {
	isLast := func(e entry) bool {
		return slices.ContainsFunc(stall.Waiting, func(w RanksInCall) bool { return w.Call == e.Call })
	}
	lost := r.left.take(seconds, ofKind(ledger.PeerWait, ledger.GroupWait, ledger.Transfer, ledger.FileIO).where(isLast))
	return lost.plus(r.left.takeAll(ofKind(ledger.FinishedEarly)))
}

// hung is Stalled as the collectors see it while the job runs.
func hung(j *job, hangs []profile.Hang) *diagnosis {
	var lost float64
	for _, hang := range hangs {
		lost += hang.Seconds * float64(hang.Ranks)
	}
	first := hangs[0]
	stall := Stall{Seconds: first.Seconds, HungPrograms: len(hangs), Program: first.Program, Ended: first.Ranks}
	for call, ranks := range first.Waiting {
		stall.Waiting, stall.Ended = append(stall.Waiting, RanksInCall{call, ranks}), stall.Ended-ranks
	}
	slices.SortFunc(stall.Waiting, func(a, b RanksInCall) int { return cmp.Or(b.Ranks-a.Ranks, cmp.Compare(a.Call, b.Call)) })
	return &diagnosis{summary.Finding{World: -1, Runs: len(hangs), Evidence: stall}, min(lost, j.Held)}
}

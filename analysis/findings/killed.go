package findings

import (
	"fmt"
	"slices"

	"commprof/analysis/summary"
	"commprof/internal/words"
)

// lastCalls explains the calls that a killed run never came out of. They say nothing of how it ran before.
func lastCalls(r *run) *diagnosis {
	const leastSeconds, leastSecondsRunning = 0.2, 60
	var open float64
	var stuck []float64
	var absent []int // killed, and not in a long call
	calls, ongoing := map[string]int{}, false
	for _, rank := range r.measured.Ranks {
		ongoing = ongoing || rank.Ongoing
		if seconds := rank.LastCallTime.Seconds(); seconds > max(leastSeconds, r.job.LeastLoss/2*r.length) {
			open, stuck = open+seconds, append(stuck, seconds)
			calls[rank.LastCall]++
		} else if !rank.Finished {
			absent = append(absent, rank.Rank)
		}
	}
	// A snapshot may catch any call half-way, so only a long wait of all a running job's ranks means something.
	if len(stuck) == 0 || ongoing && (!r.job.running || len(absent) > 0 || slices.Min(stuck) < leastSecondsRunning) {
		return nil
	}
	var places []string
	for _, call := range r.Calls {
		if calls[call.Name] > 0 {
			places = append(places, fmt.Sprintf("%s in %s", words.Counted(calls[call.Name], "rank"), call.Name))
		}
	}
	wait := slices.Min(stuck)
	lost := r.ledger.take(open, ofKind(peerWait, groupWait, transfer, fileIO).where(func(e entry) bool { return calls[e.Call] > 0 }))
	lost = lost.plus(r.ledger.takeAll(ofKind(finishedEarly)))
	for _, rank := range absent {
		gone := r.length - r.PerRank[rank].Seconds
		r.work[rank] = max(0, r.work[rank]-max(0, wait-gone))
	}
	if len(absent) == 0 {
		until := "the run was killed"
		if ongoing {
			until = "the latest snapshot"
		}
		return r.diagnose(lost, summary.Finding{
			ID:     Stalled,
			Text:   fmt.Sprintf("No rank left MPI in the last %s before %s: %s.", words.Time(wait), until, listed(places)),
			Action: "More time is unlikely to help. Look for a send and a receive that do not match, or a collective that some ranks skip.",
		})
	}
	return r.diagnose(lost, summary.Finding{
		ID: MissingRank,
		Text: fmt.Sprintf("%s never came to the call in which the others waited for the last %s: %s.",
			listedRanks(absent), words.Time(wait), listed(places)),
		Action: "Look in the job's output for a crash or a lack of memory there. If there is none, it was still computing or looping when the run was killed.",
	})
}

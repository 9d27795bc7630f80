package inbox

import (
	"slices"
	"time"

	"commprof/profile"
	"commprof/store"
)

// clockSlack is how far a node's clock may be from the controller's. MUNGE stops working at the same distance.
const clockSlack = 5 * time.Minute

// RunOf returns the index of the run that a part belongs to, or -1 if accounting does not show it yet.
// A job id is not enough: requeues share it, and after ids wrap, so do strangers.
//
// A part from the very end of a run that may be repeated could be the next run's, as
// accounting lags. While patient is set, such a part waits for that run to appear.
func RunOf(part store.Part, runs []profile.Job, patient bool) int {
	at := time.Unix(part.At, 0)
	best, latest, nearest := -1, -1, clockSlack
	for i, run := range runs {
		if run.UID != part.UID || run.Start.IsZero() {
			continue
		}
		latest = i
		distance := max(0, run.Start.Sub(at))
		if !run.End.IsZero() {
			distance = max(distance, at.Sub(run.End))
		}
		if distance <= nearest {
			best, nearest = i, distance
		}
	}
	if patient && best >= 0 && best == latest && mayRunAgain(runs[best:]) && !at.Before(runs[best].End) {
		return -1
	}
	return best
}

// mayRunAgain looks at a run and the records after it.
func mayRunAgain(runs []profile.Job) bool {
	return slices.ContainsFunc(runs, func(run profile.Job) bool {
		return slices.Contains([]string{"REQUEUED", "PREEMPTED", "NODE_FAIL", "PENDING"}, run.State)
	})
}

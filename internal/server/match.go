package server

import (
	"time"

	"commprof/internal/profile"
	"commprof/internal/store"
)

// clockSlack is how far a node's clock may be from the controller's. MUNGE stops working at the same distance.
const clockSlack = 5 * time.Minute

// runOf returns the index of the run that a part belongs to, or -1 if accounting does not show it yet.
// A job id is not enough: requeues share it, and after ids wrap, so do strangers.
func runOf(part store.Part, runs []profile.Job) int {
	at := time.Unix(part.At, 0)
	best, nearest, requeued := -1, clockSlack, false
	for i, run := range runs {
		if run.UID != part.UID {
			continue
		}
		if run.Start.IsZero() {
			requeued = requeued || run.End.IsZero()
			continue
		}
		distance := max(0, run.Start.Sub(at))
		if !run.End.IsZero() {
			distance = max(distance, at.Sub(run.End))
		}
		if distance <= nearest {
			best, nearest = i, distance
		}
	}
	// The next run may have begun before accounting heard of it.
	if best >= 0 && requeued && at.After(runs[best].End) {
		return -1
	}
	return best
}

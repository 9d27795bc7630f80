package inbox

import (
	"context"
	"slices"
	"time"

	"commprof/profile"
	"commprof/store"
)

// ClockSlack is how far a node's clock may be from the controller's. MUNGE stops working at the same distance.
const ClockSlack = 5 * time.Minute

// rounding allows for the whole seconds in which parts and runs are dated.
const rounding = 2 * time.Second

// Lateness is how long after the end of a run that may be repeated a part can be dated, and still be taken for that run's.
// It could be the next run's, which accounting shows late after an outage of slurmdbd. So it grows with the time that the job has been
// idle.
func Lateness(idle, deadline time.Duration) time.Duration {
	const longestLag = 15 * time.Minute
	switch {
	case idle < deadline:
		return 0
	case idle < longestLag:
		return rounding
	}
	return ClockSlack
}

// RunOf returns the index of the run that a part belongs to, or -1 if accounting does not show it yet.
// A job id is not enough: requeues share it, and after ids wrap, so do strangers.
func RunOf(part store.Part, runs []profile.Job, lateness time.Duration) int {
	at := time.Unix(part.At, 0)
	best, latest, nearest := -1, -1, ClockSlack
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
	if best >= 0 && best == latest && mayRunAgain(runs[best:]) && !runs[best].End.IsZero() && at.Sub(runs[best].End) >= lateness {
		return -1
	}
	return best
}

// NoRun is where ByRun puts the parts that match none.
const NoRun = -1

// ByRun sorts parts, oldest first, by what RunOf says.
func ByRun(parts []store.Part, runs []profile.Job, lateness time.Duration) map[int][]store.Part {
	byRun := map[int][]store.Part{}
	for _, part := range parts {
		at := RunOf(part, runs, lateness)
		byRun[at] = append(byRun[at], part)
	}
	return byRun
}

// HasMisfit reports whether a part lies outside the run that it is matched with. With isFinal, so does one without a run that has ended.
func HasMisfit(byRun map[int][]store.Part, runs []profile.Job, isFinal bool) bool {
	for at, parts := range byRun {
		if at == NoRun || runs[at].End.IsZero() {
			if isFinal {
				return true
			}
		} else if parts[0].At < runs[at].Start.Add(-rounding).Unix() || parts[len(parts)-1].At > runs[at].End.Add(rounding).Unix() {
			return true
		}
	}
	return false
}

// Pending lists the unmerged parts of a run that came under some of its ids. A heterogeneous job has one for each component.
func Pending(ctx context.Context, db *store.Store, run profile.Job, ids []uint32,
	accounting map[uint32][]profile.Job, lateness time.Duration) (parts []store.Part, _ error) {
	for _, id := range ids {
		pending, err := db.PendingParts(ctx, run.Cluster, store.JobKey{JobID: id, UID: run.UID})
		if err != nil {
			return nil, err
		}
		runs := accounting[id]
		for _, part := range pending {
			if at := RunOf(part, runs, lateness); at >= 0 && runs[at].ID == run.ID && runs[at].Start.Equal(run.Start) {
				parts = append(parts, part)
			}
		}
	}
	return parts, nil
}

// mayRunAgain looks at a run and the records after it.
func mayRunAgain(runs []profile.Job) bool {
	return slices.ContainsFunc(runs, func(run profile.Job) bool {
		return slices.Contains([]string{"REQUEUED", "PREEMPTED", "NODE_FAIL", "PENDING"}, run.State)
	})
}

package server

import (
	"context"
	"errors"
	"slices"
	"time"

	"commprof/slurm"
	"commprof/store"
)

const (
	// arraySettling is how long nodes and accounting get to show the last tasks of an array that has left the queue.
	arraySettling = 8 * time.Second
	// longestArrayWait bounds how long an ended array waits for its own runs that are still being merged.
	longestArrayWait = time.Hour
)

// arrayCloser releases one mail for an array once all its tasks are over.
type arrayCloser struct {
	task
	watched map[store.JobKey]*arrayWatch
}

type arrayWatch struct {
	tasks              int
	changed, lastAsked time.Time
	ended              time.Time // when the controller was first seen to have none of its tasks
}

func (a *arrayCloser) round(ctx context.Context) error {
	held, err := a.db.HeldArrays(ctx, a.slurm.Cluster)
	if err != nil {
		a.watched = nil
		return err
	}
	due := a.selectDue(held)
	queued, err := a.slurm.QueuedArrays(ctx, idsOf(due))
	if err != nil {
		return err
	}
	due = slices.DeleteFunc(due, func(array store.JobKey) bool {
		if w := a.watched[array]; queued[array.JobID] {
			w.ended = time.Time{}
		} else if w.ended.IsZero() {
			w.ended = time.Now()
		}
		return queued[array.JobID] || time.Since(a.watched[array].ended) < arraySettling
	})
	if len(due) == 0 {
		return nil
	}
	tasks, err := a.slurm.Tasks(ctx, idsOf(due))
	if err != nil {
		a.watched = nil // accounting gets its whole deadline once it is back
		return err
	}
	pending, err := a.db.PendingJobs(ctx, a.slurm.Cluster)
	if err != nil {
		return err
	}
	merging := map[store.JobKey]bool{}
	for _, job := range pending {
		merging[job.JobKey] = true
	}
	for _, array := range due {
		err = errors.Join(err, a.close(ctx, array, tasks, merging))
	}
	return err
}

func idsOf(arrays []store.JobKey) []uint32 {
	ids := make([]uint32, len(arrays))
	for i, array := range arrays {
		ids[i] = array.JobID
	}
	return ids
}

// selectDue asks about an array when its tasks have stopped coming, and then more and more rarely.
func (a *arrayCloser) selectDue(held []store.HeldArray) (due []store.JobKey) {
	watched := make(map[store.JobKey]*arrayWatch, len(held))
	for _, array := range held {
		w := a.watched[array.JobKey]
		if w == nil {
			w = &arrayWatch{}
		}
		if w.tasks != array.Tasks {
			w.tasks, w.changed = array.Tasks, time.Now()
		} else if time.Since(w.lastAsked) >= min(time.Since(w.changed)/4, longestPause) {
			w.lastAsked, due = time.Now(), append(due, array.JobKey)
		}
		watched[array.JobKey] = w
	}
	a.watched = watched
	return due
}

func (a *arrayCloser) close(ctx context.Context, array store.JobKey,
	accounting map[uint32][]slurm.Task, merging map[store.JobKey]bool) error {
	// A task that accounting does not show yet is known only by its parts. They are asked for first, as they become runs.
	waited := time.Since(a.watched[array].ended)
	unplaced, err := a.db.HasUnplacedParts(ctx, a.slurm.Cluster, array.UID, waited-arraySettling, longestArrayWait)
	if err != nil {
		return err
	}
	runs, err := a.db.ArrayRuns(ctx, a.slurm.Cluster, array)
	held := slices.DeleteFunc(slices.Clone(runs), func(run store.Run) bool { return run.Mail != store.MailHeld })
	if err != nil || len(held) == 0 {
		return err
	}
	// Tasks that had run before a digest was made are late data, which causes no second mail unless that was only a notice.
	for _, carrier := range runs {
		isNews := func(run store.Run) bool { return run.Start >= carrier.MailAfter || carrier.Unheard && !run.Unheard }
		if carrier.DigestID == carrier.ID && !slices.ContainsFunc(held, isNews) {
			return a.db.Digest(ctx, carrier, held)
		}
	}

	tasks := tasksOf(array, accounting, held)
	missing := lacking(tasks, runs)
	// Accounting lags behind the controller, and may not have every task yet. What it has not placed by the deadline, it may never.
	unsettled := unplaced || len(missing) > 0 || slices.ContainsFunc(tasks, func(task slurm.Task) bool {
		return task.End.IsZero() || merging[store.JobKey{JobID: task.ID, UID: task.UID}]
	})
	if unsettled && min(waited, time.Since(a.watched[array].changed)) < a.settings.Server.Deadline ||
		waited < longestArrayWait && slices.ContainsFunc(runs, func(run store.Run) bool { return !run.Stored }) {
		return nil
	}
	// The mail is a notice only if no task has figures. If the owner asked for any task's profile, it is one that they asked for.
	heard := slices.DeleteFunc(slices.Clone(held), func(run store.Run) bool { return run.Unheard })
	if len(heard) == 0 {
		heard = held
	}
	carrier := heard[max(0, slices.IndexFunc(heard, func(run store.Run) bool { return !run.ByPolicy }))]
	if err := a.db.Digest(ctx, carrier, held); err != nil {
		return err
	}
	a.log.Info("an array has ended", "array", array.JobID, "runs", len(held), "without_profile", len(missing))
	a.mailDue.Ring()
	return nil
}

// runKey names a run as both accounting and the store do.
type runKey struct {
	jobID uint32
	start int64
}

func keysOf(runs []store.Run, keep func(store.Run) bool) map[runKey]bool {
	keys := make(map[runKey]bool, len(runs))
	for _, run := range runs {
		keys[runKey{run.JobID, run.Start}] = keep(run)
	}
	return keys
}

// tasksOf leaves out what was submitted before the given runs: an older array may have had the same id.
func tasksOf(array store.JobKey, accounting map[uint32][]slurm.Task, runs []store.Run) []slurm.Task {
	ours, submitted := keysOf(runs, func(store.Run) bool { return true }), time.Now()
	for _, task := range accounting[array.JobID] {
		if ours[runKey{task.ID, task.Start.Unix()}] && task.Submit.Before(submitted) {
			submitted = task.Submit
		}
	}
	return slices.DeleteFunc(slices.Clone(accounting[array.JobID]), func(task slurm.Task) bool {
		return task.UID != array.UID || task.Submit.Before(submitted)
	})
}

// lacking returns the tasks that started, and have no stored run, or one whose nodes are silent.
func lacking(tasks []slurm.Task, runs []store.Run) []slurm.Task {
	stored := keysOf(runs, func(run store.Run) bool { return run.Stored && !run.Unheard })
	return slices.DeleteFunc(slices.Clone(tasks), func(task slurm.Task) bool {
		return task.Start.Unix() <= 0 || stored[runKey{task.ID, task.Start.Unix()}]
	})
}

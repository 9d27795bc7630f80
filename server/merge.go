package server

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"commprof/internal/seal"
	"commprof/profile"
	"commprof/server/inbox"
	"commprof/store"
)

const (
	// longestPause bounds how rarely Slurm is asked about a job that has been quiet for long.
	longestPause = time.Minute
	// orphanAge is how long a part waits for its job to be shown.
	orphanAge = 7 * 24 * time.Hour
	mergers   = 3
)

// merger finds jobs with unmerged parts, and finishes each of their runs.
type merger struct {
	task
	pool    *pool[store.JobKey]
	watched map[store.JobKey]*watch
	audited time.Time
	mending sync.Mutex // without accounting, the pool cannot tell that two ids are one job's
	saving  sync.Mutex // two such transactions can deadlock over the gaps between rows
}

// watch is what is remembered of a pending job. Losing it only starts the waits again.
type watch struct {
	parts     int
	lastAsked time.Time
	settles   time.Time // from when what accounting lacks of it is lost; zero if that is not known
	waits     waits     // the pool's; a heterogeneous job's are with the first of its ids that is pending
	read      readings  // likewise
}

// records are the runs of some jobs, by job id.
type records = map[uint32][]profile.Job

// pendingJob is one look at a job.
type pendingJob struct {
	store.PendingJob
	lateness time.Duration
	settled  bool // neither accounting nor its nodes are expected to tell more
	waits    waits
	read     readings
}

func (m *merger) round(ctx context.Context) error {
	pending, err := m.db.PendingJobs(ctx, m.slurm.Cluster)
	if err != nil {
		m.watched = nil // nodes could not report either, so they get their whole deadline again
		return err
	}
	due := m.selectDue(pending)
	if err := m.audit(ctx, pending); err != nil && ctx.Err() == nil {
		m.log.Warn("cannot check whether accounting has lost any job", "error", err)
	}
	ids := make([]uint32, len(due))
	for i, job := range due {
		ids[i] = job.JobID
	}
	slices.Sort(ids)
	runs, err := m.slurm.Runs(ctx, slices.Compact(ids))
	if err != nil {
		return err
	}
	for _, job := range due {
		w, deadline := m.watched[job.JobKey], m.settings.Server.Deadline
		key := m.firstPending(job.JobKey, runs[job.JobID])
		look := pendingJob{
			PendingJob: job, lateness: inbox.Lateness(job.Idle, deadline), waits: m.watched[key].waits, read: m.watched[key].read,
			settled: job.Idle >= deadline && !w.settles.IsZero() && w.lastAsked.After(w.settles),
		}
		started := m.pool.start(ctx, key, func() error {
			if err := m.advance(ctx, look, runs); err != nil {
				return fmt.Errorf("job %d: %w", job.JobID, err)
			}
			return nil
		})
		if !started {
			w.lastAsked = time.Time{}
		}
	}
	// One job's failure is no reason for the others to back off: its own pauses grow.
	if err := m.pool.failure(); err != nil && ctx.Err() == nil {
		m.log.Error("cannot merge a job; will try again", "error", err)
	}
	return nil
}

// selectDue picks the jobs with new parts, and the others more rarely the longer they have been quiet.
func (m *merger) selectDue(pending []store.PendingJob) []store.PendingJob {
	var due []store.PendingJob
	watched := make(map[store.JobKey]*watch, len(pending))
	for _, job := range pending {
		w := m.watched[job.JobKey]
		if w == nil {
			w = &watch{waits: waits{}, read: newReadings()}
		}
		if w.parts != job.Parts {
			w.settles = time.Time{}
		}
		hasJustSettled := w.lastAsked.Before(w.settles) && time.Now().After(w.settles)
		if w.parts != job.Parts || hasJustSettled || time.Since(w.lastAsked) >= min(job.Idle/4, longestPause) {
			w.parts, w.lastAsked = job.Parts, time.Now()
			due = append(due, job)
		}
		watched[job.JobKey] = w
	}
	for job := range m.unopened.Range {
		if key, _ := job.(store.JobKey); watched[key] == nil {
			m.unopened.Delete(job)
		}
	}
	m.watched = watched
	return due
}

// firstPending gives all components of a heterogeneous job one key.
func (m *merger) firstPending(job store.JobKey, runs []profile.Job) store.JobKey {
	for _, run := range slices.Backward(runs) {
		for _, id := range run.IDs() {
			if key := (store.JobKey{JobID: id, UID: job.UID}); run.UID == job.UID && !run.Start.IsZero() && m.watched[key] != nil {
				return key
			}
		}
	}
	return job
}

func (m *merger) advance(ctx context.Context, job pendingJob, accounting records) (err error) {
	defer func() {
		if errors.Is(err, seal.ErrNoKey) {
			m.unopened.Store(job.JobKey, true)
		} else {
			m.unopened.Delete(job.JobKey)
		}
	}()
	parts, err := m.db.PendingParts(ctx, m.slurm.Cluster, job.JobKey)
	if err != nil {
		return err
	}
	byRun := inbox.ByRun(parts, accounting[job.JobID], job.lateness)
	if inbox.HasMisfit(byRun, accounting[job.JobID], job.settled) {
		return m.advanceMisfit(ctx, job, accounting)
	}
	return m.finishRuns(ctx, job, byRun, accounting)
}

func (m *merger) finishRuns(ctx context.Context, job pendingJob, byRun map[int][]store.Part, accounting records) error {
	var failures []error
	if orphans := byRun[inbox.NoRun]; job.Idle > orphanAge && len(orphans) > 0 {
		m.log.Warn("setting aside parts whose job accounting does not show", "job", job.JobID, "parts", len(orphans))
		failures = append(failures, m.db.SetAside(ctx, orphans))
	}
	for at, run := range accounting[job.JobID] {
		if len(byRun[at]) > 0 {
			otherComponents := slices.DeleteFunc(run.IDs(), func(id uint32) bool { return id == job.JobID })
			others, err := inbox.Pending(ctx, m.db, run, otherComponents, accounting, job.lateness)
			if err == nil {
				err = m.finish(ctx, run, append(byRun[at], others...), job.waits)
			}
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

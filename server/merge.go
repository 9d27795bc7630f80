package server

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"commprof/profile"
	"commprof/server/inbox"
	"commprof/store"
)

const (
	// longestPause bounds how rarely Slurm is asked about a job that has been quiet for long.
	longestPause = time.Minute
	// orphanAge is how long a part waits for accounting to show its job.
	orphanAge = 7 * 24 * time.Hour
	mergers   = 3
)

// merger finds jobs with unmerged parts, and finishes each of their runs.
type merger struct {
	task
	pool    *pool[store.JobKey]
	watched map[store.JobKey]*watch
	saving  sync.Mutex // two such transactions can deadlock over the gaps between rows
}

// watch is what is remembered of a pending job. Losing it only starts the waits again.
type watch struct {
	parts     int
	lastAsked time.Time
	warned    bool
	waits     waits // the pool's; a heterogeneous job's are with the first of its ids that is pending
}

func (m *merger) round(ctx context.Context) error {
	pending, err := m.db.PendingJobs(ctx, m.slurm.Cluster)
	if err != nil {
		m.watched = nil // nodes could not report either, so they get their whole deadline again
		return err
	}
	due := m.selectDue(pending)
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
		if w := m.watched[job.JobKey]; len(runs[job.JobID]) == 0 && job.Idle > m.settings.Server.Deadline && !w.warned {
			w.warned = true
			m.log.Warn("sacct does not show a job that nodes have reported; may this account see every user's jobs?", "job", job.JobID)
		}
		key := m.firstPending(job.JobKey, runs[job.JobID])
		waits := m.watched[key].waits
		started := m.pool.start(ctx, key, func() error {
			if err := m.advance(ctx, job, runs, waits); err != nil {
				return fmt.Errorf("job %d: %w", job.JobID, err)
			}
			return nil
		})
		if !started {
			m.watched[job.JobKey].lastAsked = time.Time{}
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
			w = &watch{waits: waits{}}
		}
		if w.parts != job.Parts || time.Since(w.lastAsked) >= min(job.Idle/4, longestPause) {
			w.parts, w.lastAsked = job.Parts, time.Now()
			due = append(due, job)
		}
		watched[job.JobKey] = w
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

func (m *merger) advance(ctx context.Context, job store.PendingJob, accounting map[uint32][]profile.Job, waits waits) error {
	patient := job.Idle < m.settings.Server.Deadline
	byRun, orphans, err := m.partsByRun(ctx, job.JobKey, accounting[job.JobID], patient)
	if err != nil {
		return err
	}
	var failures []error
	if job.Idle > orphanAge && len(orphans) > 0 {
		m.log.Warn("setting aside parts whose job accounting does not show", "job", job.JobID, "parts", len(orphans))
		failures = append(failures, m.db.SetAside(ctx, orphans))
	}
	for at, parts := range byRun {
		if run := accounting[job.JobID][at]; len(parts) > 0 {
			others, err := m.partsOfOtherComponents(ctx, run, job.JobID, accounting, patient)
			if err == nil {
				err = m.finish(ctx, run, append(parts, others...), waits)
			}
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

func (m *merger) partsByRun(ctx context.Context, job store.JobKey, runs []profile.Job,
	patient bool) (byRun [][]store.Part, orphans []store.Part, err error) {
	parts, err := m.db.PendingParts(ctx, m.slurm.Cluster, job)
	byRun = make([][]store.Part, len(runs))
	for _, part := range parts {
		if at := inbox.RunOf(part, runs, patient); at >= 0 {
			byRun[at] = append(byRun[at], part)
		} else {
			orphans = append(orphans, part)
		}
	}
	return byRun, orphans, err
}

func (m *merger) partsOfOtherComponents(ctx context.Context, run profile.Job, own uint32,
	accounting map[uint32][]profile.Job, patient bool) ([]store.Part, error) {
	var parts []store.Part
	for _, id := range run.IDs() {
		at := slices.IndexFunc(accounting[id], func(other profile.Job) bool { return other.ID == run.ID && other.Start.Equal(run.Start) })
		if id != own && at >= 0 {
			byRun, _, err := m.partsByRun(ctx, store.JobKey{JobID: id, UID: run.UID}, accounting[id], patient)
			if err != nil {
				return nil, err
			}
			parts = append(parts, byRun[at]...)
		}
	}
	return parts, nil
}

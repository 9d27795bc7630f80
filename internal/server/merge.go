package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"commprof/internal/config"
	"commprof/internal/options"
	"commprof/internal/profile"
	"commprof/internal/slurm"
	"commprof/internal/store"
)

const (
	// longestPause bounds how rarely sacct is asked about a job that has been quiet for long.
	longestPause = time.Minute
	// orphanAge is how long a part waits for accounting to show its job.
	orphanAge = 7 * 24 * time.Hour
)

// merger finds jobs with unmerged parts, and stores a profile for each run that has ended.
type merger struct {
	db       *store.Store
	slurm    slurm.Client
	settings config.Server
	log      *slog.Logger
	watched  map[store.JobKey]*watch
	merged   chan<- struct{}
}

// watch is what is remembered of a pending job. Losing it only starts the waits again.
type watch struct {
	parts     int
	warned    bool
	lastAsked time.Time
	seenEnded map[uint64]time.Time // by run
}

func (m *merger) round(ctx context.Context) error {
	pending, err := m.db.PendingJobs(ctx, m.slurm.Cluster)
	if err != nil {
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
	var failures []error
	for _, job := range due {
		if err := m.advance(ctx, job, runs[job.JobID]); err != nil {
			failures = append(failures, fmt.Errorf("job %d: %w", job.JobID, err))
		}
	}
	return errors.Join(failures...)
}

// selectDue picks the jobs with new parts, and the others more rarely the longer they have been quiet.
func (m *merger) selectDue(pending []store.PendingJob) []store.PendingJob {
	var due []store.PendingJob
	watched := make(map[store.JobKey]*watch, len(pending))
	for _, job := range pending {
		w := m.watched[job.JobKey]
		if w == nil {
			w = &watch{seenEnded: map[uint64]time.Time{}}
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

func (m *merger) advance(ctx context.Context, job store.PendingJob, runs []profile.Job) error {
	parts, err := m.db.PendingParts(ctx, m.slurm.Cluster, job.JobKey)
	if err != nil {
		return err
	}
	w := m.watched[job.JobKey]
	if len(runs) == 0 && job.Idle > m.settings.Deadline && !w.warned {
		w.warned = true
		m.log.Warn("sacct does not show a job that nodes have reported; may this account see every user's jobs?", "job", job.JobID)
	}
	byRun := make([][]store.Part, len(runs))
	for _, part := range parts {
		if at := runOf(part, runs, job.Idle < m.settings.Deadline); at >= 0 {
			byRun[at] = append(byRun[at], part)
		} else if job.Idle > orphanAge {
			m.log.Warn("setting aside a part whose job accounting does not show", "job", part.JobID, "part", part.ID)
			if err := m.db.SetAside(ctx, part); err != nil {
				return err
			}
		}
	}
	for at, parts := range byRun {
		if len(parts) > 0 {
			if err := m.advanceRun(ctx, w, runs[at], parts); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *merger) advanceRun(ctx context.Context, w *watch, job profile.Job, parts []store.Part) error {
	run, err := m.db.RunOf(ctx, job)
	if errors.Is(err, store.ErrNoRun) {
		run, err = m.db.AddRun(ctx, job)
	}
	if err != nil {
		return err
	}
	known, err := m.learnAddress(ctx, run, job)
	if err != nil || job.End.IsZero() {
		return err
	}

	merged, err := m.load(ctx, run, job, parts)
	if err != nil {
		return err
	}
	// The deadline runs on our own clock, from when we first saw the end: after an outage, nodes need time too.
	if w.seenEnded[run.ID].IsZero() {
		w.seenEnded[run.ID] = time.Now()
	}
	merged.MarkUnflagged(slurm.ExpandHosts)
	waiting := len(merged.Unreported()) > 0 || len(merged.Steps) == 0 || !known
	if waiting && !run.Stored && time.Since(w.seenEnded[run.ID]) < m.settings.Deadline {
		return nil
	}
	return m.save(ctx, run, merged, parts)
}

// learnAddress asks from first sight on, because the controller soon forgets.
func (m *merger) learnAddress(ctx context.Context, run store.Run, job profile.Job) (known bool, err error) {
	if run.MailTo.Valid || run.Stored {
		return true, nil
	}
	address, err := m.slurm.MailUser(ctx, job)
	if err != nil {
		m.log.Warn("cannot read the job's mail address; will try again", "job", job.ID, "error", err)
		return false, nil
	}
	return true, m.db.SetMailTo(ctx, run, address)
}

// load merges the parts with what the run already has.
func (m *merger) load(ctx context.Context, run store.Run, job profile.Job, parts []store.Part) (*profile.Profile, error) {
	all := []*profile.Profile{{Job: job}}
	if run.Stored {
		stored, err := storedProfile(ctx, m.db, run)
		if err != nil {
			return nil, err
		}
		all = append(all, stored)
	}
	for _, part := range parts {
		data, err := m.db.ReadPart(ctx, part)
		if err != nil {
			return nil, err
		}
		decoded, err := profile.Decode(bytes.NewReader(data))
		if err != nil {
			m.log.Error("setting aside an unreadable part", "job", job.ID, "part", part.ID, "error", err)
			return nil, errors.Join(err, m.db.SetAside(ctx, part))
		}
		all = append(all, decoded)
	}
	return profile.Merge(all...), nil
}

func (m *merger) save(ctx context.Context, run store.Run, merged *profile.Profile, parts []store.Part) error {
	data, err := merged.Encode()
	if err != nil {
		return err
	}
	result := store.Result{Profile: data, End: merged.Job.End, Parts: parts, Mail: store.MailUnwanted}
	if wantsMail(merged.Steps) {
		result.Mail = store.MailDue
	}
	if err := m.db.SaveResult(ctx, run, result); err != nil {
		return err
	}
	m.log.Info("merged", "job", merged.Job.ID, "state", merged.Job.State, "worlds", len(merged.Worlds), "parts", len(parts))
	select {
	case m.merged <- struct{}{}:
	default:
	}
	return nil
}

// wantsMail is false if any step said nomail.
func wantsMail(steps []profile.Step) bool {
	return !slices.ContainsFunc(steps, func(step profile.Step) bool {
		chosen, _ := options.Parse(step.Options)
		return chosen.NoMail
	})
}

func storedProfile(ctx context.Context, db *store.Store, run store.Run) (*profile.Profile, error) {
	data, err := db.ReadProfile(ctx, run)
	if err != nil {
		return nil, err
	}
	return profile.Decode(bytes.NewReader(data))
}

package server

import (
	"context"
	"errors"
	"slices"
	"time"

	"commprof/profile"
	"commprof/server/contain"
	"commprof/server/inbox"
	"commprof/slurm"
	"commprof/store"
)

// waits are those of a job's ended runs, by run id.
type waits map[uint64]*wait

// wait keeps what is needed to tell whether all nodes have reported, so that a large job is not decoded again for each that does.
type wait struct {
	since time.Time // by our own clock, from when we first saw the end: after an outage, nodes need time too
	read  map[string]bool
	steps []profile.Step
}

// finish stores a run's profile once it has ended and its nodes have reported.
func (m *merger) finish(ctx context.Context, job profile.Job, parts []store.Part, waits waits) error {
	run, err := m.db.RunOf(ctx, job)
	if err == nil {
		err = m.finishRun(ctx, run, job, parts, waits)
	}
	if errors.Is(err, store.ErrDeleted) {
		return m.db.Discard(ctx, job, parts)
	}
	return err
}

func (m *merger) finishRun(ctx context.Context, run store.Run, job profile.Job, parts []store.Part, waits waits) error {
	if run.IsDropped() {
		m.log.Warn("setting aside parts that came after retention had dropped their profile", "job", job.ID, "parts", len(parts))
		return m.db.SetAside(ctx, parts)
	}
	if err := m.learnAddress(ctx, &run, job); err != nil || job.End.IsZero() {
		return err
	}

	if waits[run.ID] == nil {
		waits[run.ID] = &wait{since: time.Now(), read: map[string]bool{}}
	}
	w := waits[run.ID]
	mayWait := (!run.Stored || run.Unheard) && time.Since(w.since) < m.settings.Server.Deadline
	unread := slices.DeleteFunc(slices.Clone(parts), func(part store.Part) bool { return w.read[part.ID] })
	if mayWait && (lacksAddress(run) || len(unread) == 0 && !w.isOver(job)) {
		return nil
	}
	if lacksAddress(run) { // the controller has not answered in time
		if err := m.db.SetMailTo(ctx, run, job.Submission.MailUser); err != nil {
			return err
		}
	}
	err := m.crashes.around(ctx, run, func(crashes int) (done bool, err error) {
		heard := inbox.New(m.db, m.log, m.settings.Probe.TraceJobLimit)
		steps, err := heard.Steps(ctx, unread)
		if err != nil {
			return false, err
		}
		w.steps = append(w.steps, steps...)
		for _, part := range unread {
			w.read[part.ID] = true
		}
		if mayWait && !w.isOver(job) {
			return false, nil
		}
		merged, err := heard.Merge(ctx, run, job, parts)
		sound, damaged := heard.Sort(parts)
		if err == nil {
			dropStandIn(merged)
			err = m.save(ctx, run, merged, sound, crashes < mostCrashes)
		}
		if err == nil {
			delete(waits, run.ID) // late parts have a deadline of their own
			err = m.db.SetAside(ctx, damaged)
		}
		return err == nil, err
	})
	if errors.Is(err, contain.ErrPermanent) {
		m.log.Error("setting aside the parts of a job that cannot be merged", "job", job.ID, "parts", len(parts), "error", err)
		return m.giveUp(ctx, run, job, parts)
	}
	return err
}

func (w *wait) isOver(job profile.Job) bool {
	heard := profile.Merge(&profile.Profile{Job: job, Steps: w.steps})
	heard.MarkUnflagged(slurm.ExpandHosts)
	return len(heard.Steps) > 0 && len(heard.Unreported()) == 0
}

func lacksAddress(run store.Run) bool { return !run.MailTo.Valid && !run.Stored }

// learnAddress asks from first sight on, because the controller soon forgets.
func (m *merger) learnAddress(ctx context.Context, run *store.Run, job profile.Job) error {
	if !lacksAddress(*run) {
		return nil
	}
	address, err := m.slurm.MailUser(ctx, job)
	if err != nil {
		m.log.Warn("cannot read the job's mail address; will try again", "job", job.ID, "error", err)
		return nil
	}
	run.MailTo.String, run.MailTo.Valid = address, true
	return m.db.SetMailTo(ctx, *run, address)
}

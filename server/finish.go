package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"commprof/internal/config"
	"commprof/internal/retry"
	"commprof/profile"
	"commprof/server/contain"
	"commprof/server/inbox"
	"commprof/slurm"
	"commprof/store"
)

// finisher stores a run's profile once it has ended and its nodes have reported.
type finisher struct {
	db       *store.Store
	slurm    slurm.Client
	settings *config.Config
	recorder *Recorder
	crashes  *crashCounter
	log      *slog.Logger
	stored   retry.Alarm
	saving   sync.Mutex // two such transactions can deadlock over the gaps between rows
}

// waits are those of a job's ended runs, by run id.
type waits map[uint64]*wait

// wait keeps what is needed to tell whether all nodes have reported, so that a large job is not decoded again for each that does.
type wait struct {
	since time.Time // by our own clock, from when we first saw the end: after an outage, nodes need time too
	read  map[string]bool
	steps []profile.Step
}

func (f *finisher) finish(ctx context.Context, job profile.Job, parts []store.Part, waits waits) error {
	run, err := f.db.RunOf(ctx, job)
	if err != nil {
		return err
	}
	if run.IsDropped() {
		f.log.Warn("setting aside parts that came after retention had dropped their profile", "job", job.ID, "parts", len(parts))
		return f.db.SetAside(ctx, parts)
	}
	if err := f.learnAddress(ctx, &run, job); err != nil || job.End.IsZero() {
		return err
	}

	if waits[run.ID] == nil {
		waits[run.ID] = &wait{since: time.Now(), read: map[string]bool{}}
	}
	w := waits[run.ID]
	mayWait := !run.Stored && time.Since(w.since) < f.settings.Server.Deadline
	unread := slices.DeleteFunc(slices.Clone(parts), func(part store.Part) bool { return w.read[part.ID] })
	if mayWait && (!run.MailTo.Valid || len(unread) == 0 && !w.isOver(job)) {
		return nil
	}
	err = f.crashes.around(ctx, run, func(crashes int) (done bool, err error) {
		if crashes > mostCrashes {
			return true, fmt.Errorf("%w: the server has ended %d times while it worked on this job", contain.ErrPermanent, crashes)
		}
		heard := inbox.New(f.db, f.log, f.settings.Probe.TraceJobLimit)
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
			err = f.save(ctx, run, merged, sound, crashes < mostCrashes)
		}
		if err == nil {
			err = f.db.SetAside(ctx, damaged)
		}
		return err == nil, err
	})
	if errors.Is(err, contain.ErrPermanent) {
		f.log.Error("setting aside the parts of a job that cannot be merged", "job", job.ID, "parts", len(parts), "error", err)
		return f.giveUp(ctx, run, job, parts)
	}
	return err
}

func (w *wait) isOver(job profile.Job) bool {
	heard := profile.Merge(&profile.Profile{Job: job, Steps: w.steps})
	heard.MarkUnflagged(slurm.ExpandHosts)
	return len(heard.Steps) > 0 && len(heard.Unreported()) == 0
}

// learnAddress asks from first sight on, because the controller soon forgets.
func (f *finisher) learnAddress(ctx context.Context, run *store.Run, job profile.Job) error {
	if run.MailTo.Valid || run.Stored {
		return nil
	}
	address, err := f.slurm.MailUser(ctx, job)
	if err != nil {
		f.log.Warn("cannot read the job's mail address; will try again", "job", job.ID, "error", err)
		return nil
	}
	run.MailTo.String, run.MailTo.Valid = address, true
	return f.db.SetMailTo(ctx, *run, address)
}

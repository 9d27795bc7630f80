package server

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"commprof/analysis/live"
	"commprof/internal/config"
	"commprof/profile"
	"commprof/slurm"
	"commprof/store"
)

// However many watch a job, Slurm and the database are asked about it no more often than this.
const (
	recordLife = time.Minute
	stateLife  = 10 * time.Second
	viewLife   = 2 * time.Second
)

// onlooker answers questions about jobs that are still running.
type onlooker struct {
	db         *store.Store
	slurm      slurm.Client
	settings   config.Collector
	traceLimit int64
	records    memo[[]profile.Job]
	states     memo[slurm.Queued]
	views      memo[*live.View]
	departures departures
}

// job returns the run's record among all of its id. Without accounting, the store knows enough for a job of one component.
func (o *onlooker) job(ctx context.Context, run store.FoundRun) (runs []profile.Job, index int) {
	runs, _ = o.records.get(ctx, run.ID, recordLife, func(ctx context.Context) ([]profile.Job, error) {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		all, err := o.slurm.Runs(ctx, []uint32{run.JobID})
		return all[run.JobID], err
	})
	if index = slices.IndexFunc(runs, func(job profile.Job) bool { return job.Start.Unix() == run.StartTime }); index >= 0 {
		return runs, index
	}
	return []profile.Job{{
		Cluster: o.slurm.Cluster, ID: run.JobID, DisplayID: run.DisplayID, UID: run.UID, Account: run.Account, State: "RUNNING", Start: time.Unix(run.StartTime, 0),
	}}, 0
}

func runningSpan(job profile.Job) store.RunSpan {
	return store.RunSpan{Cluster: job.Cluster, JobIDs: job.IDs(), UID: job.UID, Start: job.Start}
}

// profile makes the profile so far. It asks the controller afresh, so that whoever has seen the job end gets no report but the last.
func (o *onlooker) profile(ctx context.Context, run store.FoundRun) (*profile.Profile, error) {
	runs, index := o.job(ctx, run)
	job := runs[index]
	if !job.End.IsZero() {
		return nil, nil
	}
	if queued, err := o.slurm.Queued(ctx, fmt.Sprint(job.ID)); err == nil && !queued.IsRunning() {
		return nil, nil
	}
	snapshots, err := o.db.Snapshots(ctx, runningSpan(job), store.FullSnapshot)
	if err != nil {
		return nil, err
	}
	parts, err := o.parts(ctx, runs, index)
	if err != nil {
		return nil, err
	}
	// The merge logs a damaged part once. Here it would be logged at every question.
	merged, err := newInbox(o.db, slog.New(slog.DiscardHandler), o.traceLimit).merge(ctx, run.Run, job, parts)
	if err != nil {
		return nil, err
	}
	soFar := merged.WithSnapshots(snapshots)
	if len(soFar.Worlds) == 0 {
		return nil, nil
	}
	view, err := o.view(ctx, run)
	if err != nil {
		return nil, err
	}
	soFar.AsOf, soFar.Hangs = time.Now(), view.Hangs()
	for i := range soFar.Steps {
		soFar.Steps[i].MailUser = ""
	}
	return soFar, nil
}

func (o *onlooker) parts(ctx context.Context, runs []profile.Job, index int) (parts []store.Part, err error) {
	job := runs[index]
	for _, id := range job.IDs() {
		pending, err := o.db.PendingParts(ctx, job.Cluster, store.JobKey{JobID: id, UID: job.UID})
		if err != nil {
			return nil, err
		}
		parts = append(parts, slices.DeleteFunc(pending, func(part store.Part) bool { return runOf(part, runs, false) != index })...)
	}
	return parts, nil
}

func (o *onlooker) view(ctx context.Context, run store.FoundRun) (*live.View, error) {
	if run.Stored {
		name, state, err := o.db.NameAndState(ctx, run.Run)
		return live.Blank(profile.Job{DisplayID: run.DisplayID, Name: name, State: state}, live.Ended), err
	}
	return o.views.get(ctx, run.ID, min(viewLife, o.settings.LiveInterval/4), func(ctx context.Context) (*live.View, error) {
		runs, index := o.job(ctx, run)
		job := runs[index]
		queued, unsure := o.states.get(ctx, run.ID, stateLife, func(ctx context.Context) (slurm.Queued, error) { return o.slurm.Queued(ctx, fmt.Sprint(job.ID)) })
		if queued.State != "" {
			job.State = queued.State
		}
		var pulses []profile.Snapshot
		ended := !job.End.IsZero() || unsure == nil && !queued.IsRunning()
		if !ended {
			var err error
			if pulses, err = o.db.Snapshots(ctx, runningSpan(job), store.PulseSnapshot); err != nil {
				return nil, err
			}
		}
		settings := live.Settings{Interval: o.settings.LiveInterval, HungAfter: o.settings.HungAfter}
		var departed []live.Departed
		if doubts := live.Doubts(pulses, settings); len(doubts) > 0 {
			parts, err := o.parts(ctx, runs, index)
			if err == nil {
				departed, err = o.departures.settle(ctx, o.db, doubts, parts)
			}
			if err != nil {
				return nil, err
			}
		}
		view := live.Of(job, slurm.ExpandHosts(job.Nodes), pulses, departed, settings, time.Now())
		if ended {
			view.Phase = live.Ended
		} else if !o.settings.Live {
			view.Phase = live.Off
		}
		return view, nil
	})
}

// memo keeps an answer about each run for a while, a failure too. Those who ask meanwhile share it.
type memo[Answer any] struct{ answers sync.Map }

func (m *memo[Answer]) get(ctx context.Context, run uint64, life time.Duration, find func(context.Context) (Answer, error)) (Answer, error) {
	entry, _ := m.answers.LoadOrStore(run, sync.OnceValues(func() (Answer, error) {
		defer func() { time.AfterFunc(life, func() { m.answers.Delete(run) }) }()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
		defer cancel()
		return find(ctx)
	}))
	answer, _ := entry.(func() (Answer, error))
	return answer()
}

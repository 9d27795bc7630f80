package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"commprof/analysis/centre"
	"commprof/internal/config"
	"commprof/profile"
	"commprof/server/contain"
	"commprof/store"
)

// recordOf always gives a record. If the analysis fails, it holds only what accounting says.
func (t task) recordOf(ctx context.Context, p *profile.Profile) centre.Record {
	rules := centre.Rules{Applications: t.settings.Centre.Applications, LeastFabricErrors: t.settings.Advice.FabricErrors}
	record, err := contain.Run(ctx, func() (centre.Record, error) { return centre.Reduce(p, t.analyse(p, t.settings.Advice), rules) })
	if err == nil {
		return record
	}
	if ctx.Err() == nil {
		t.log.Error("cannot analyse a job; summaries will count it as not judged", "job", p.Job.ID, "error", err)
	}
	return centre.Bare(p.Job)
}

// remake replaces the records of the chosen runs among the next few thousand after an id. It returns the id to go on from, or 0 at the end.
func (t task) remake(ctx context.Context, filter store.RunFilter, after uint64) (count int, next uint64, err error) {
	runs, next, err := t.db.StoredRuns(ctx, filter, after)
	accounting := t.accountingOf(ctx, runs)
	for count, run := range runs {
		if err := t.db.RemakeRecord(ctx, run, func(known profile.Job, data []byte) (_ centre.Record, amended []byte, _ error) {
			stored, err := profile.Decode(bytes.NewReader(data))
			if errors.Is(err, profile.ErrNewer) {
				return centre.Record{}, nil, err
			} else if err != nil {
				t.log.Error("cannot read a stored profile; summaries will count it as not judged", "job", known.ID, "error", err)
				return centre.Bare(known), nil, nil
			}
			if amendHours(&stored.Job, accounting[known.ID]) {
				amended, err = stored.EncodeFigures()
			}
			return t.recordOf(ctx, stored), amended, err
		}); err != nil {
			return count, 0, fmt.Errorf("job %d: %w", run.JobID, err)
		}
	}
	return len(runs), next, err
}

// accountingOf gives what sacct still knows of some runs. Without it, their records are made of their profiles alone.
func (t task) accountingOf(ctx context.Context, runs []store.Run) map[uint32][]profile.Job {
	ids := make([]uint32, len(runs))
	for i, run := range runs {
		ids[i] = run.JobID
	}
	slices.Sort(ids)
	accounting, err := t.slurm.Runs(ctx, slices.Compact(ids))
	if err != nil {
		t.log.Warn("cannot ask sacct whether earlier jobs were suspended or resized", "error", err)
	}
	return accounting
}

// amendHours gives accounting's rows to a job that was stored without them, if they change its core time.
func amendHours(job *profile.Job, runs []profile.Job) bool {
	for _, run := range runs {
		if len(job.Allocations) == 0 && run.UID == job.UID && run.Start.Equal(job.Start) && run.CoreSeconds() != job.CoreSeconds() {
			job.CPUs, job.Nodes, job.Allocations, job.Suspended = run.CPUs, run.Nodes, run.Allocations, run.Suspended
			return true
		}
	}
	return false
}

// catchingUp returns a round. Together the rounds go once through the runs, for those that were stored without a record.
func (t task) catchingUp() func(context.Context) error {
	after, done := uint64(0), false
	return func(ctx context.Context) error {
		if done {
			return nil
		}
		count, next, err := t.remake(ctx, store.RunFilter{Cluster: t.settings.Cluster, Unrecorded: true}, after)
		if count > 0 {
			t.log.Info("made the records of earlier jobs", "jobs", count)
		}
		if err == nil {
			after, done = next, next == 0
		}
		return err
	}
}

// Rebuild remakes the record of each run that ended at or after a time, and counts them. A server may run meanwhile.
func Rebuild(ctx context.Context, settings *config.Config, db *store.Store, endFrom time.Time, log *slog.Logger) (total int, err error) {
	t, filter := newTask(settings, db, log), store.RunFilter{Cluster: settings.Cluster, EndFrom: endFrom}
	for count, after := 0, uint64(0); ; {
		count, after, err = t.remake(ctx, filter, after)
		if total += count; err != nil || after == 0 {
			return total, err
		}
	}
}

package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"commprof/analysis"
	"commprof/analysis/centre"
	"commprof/analysis/summary"
	"commprof/internal/config"
	"commprof/profile"
	"commprof/server/contain"
	"commprof/store"
)

// Recorder gives runs their records.
type Recorder struct {
	db      *store.Store
	cluster string
	analyse func(*profile.Profile) *summary.Report
	rules   centre.Rules
	log     *slog.Logger

	caughtUpTo uint64 // a run's id
	caughtUp   bool
}

// NewRecorder takes the site's patterns and thresholds.
func NewRecorder(settings *config.Config, db *store.Store, log *slog.Logger) *Recorder {
	return &Recorder{
		db: db, cluster: settings.Cluster, log: log,
		analyse: func(p *profile.Profile) *summary.Report { return analysis.Of(p, settings.Advice) },
		rules:   centre.Rules{Applications: settings.Centre.Applications, LeastFabricErrors: settings.Advice.FabricErrors},
	}
}

// recordOf always gives a record. If the analysis fails, it holds only what accounting says.
func (r *Recorder) recordOf(ctx context.Context, p *profile.Profile) centre.Record {
	record, err := contain.Run(ctx, func() (centre.Record, error) { return centre.Reduce(p, r.analyse(p), r.rules) })
	if err != nil && ctx.Err() == nil {
		r.log.Error("cannot analyse a job; summaries will count it as not judged", "job", p.Job.ID, "error", err)
	}
	if err != nil {
		return centre.Bare(p.Job)
	}
	return record
}

func (r *Recorder) remake(ctx context.Context, run store.Run) error {
	return r.db.RemakeRecord(ctx, run, func(known profile.Job, data []byte) (centre.Record, error) {
		stored, err := profile.Decode(bytes.NewReader(data))
		if errors.Is(err, profile.ErrNewer) {
			return centre.Record{}, err
		}
		if err != nil {
			r.log.Error("cannot read a stored profile; summaries will count it as not judged", "job", known.ID, "error", err)
			return centre.Bare(known), nil
		}
		return r.recordOf(ctx, stored), nil
	})
}

// catchUp goes once through the runs, a window each round, for those that were stored without a record.
func (r *Recorder) catchUp(ctx context.Context) error {
	if r.caughtUp {
		return nil
	}
	runs, next, err := r.db.StoredRuns(ctx, store.RunFilter{Cluster: r.cluster, Unrecorded: true}, r.caughtUpTo)
	if err != nil {
		return err
	}
	for _, run := range runs {
		if err := r.remake(ctx, run); err != nil {
			return fmt.Errorf("job %d: %w", run.JobID, err)
		}
	}
	if len(runs) > 0 {
		r.log.Info("made the records of earlier jobs", "jobs", len(runs))
	}
	r.caughtUpTo, r.caughtUp = next, next == 0
	return nil
}

// Rebuild remakes the record of each run that ended at or after a time, and counts them. A server may run meanwhile.
func (r *Recorder) Rebuild(ctx context.Context, endFrom time.Time) (count int, err error) {
	for after := uint64(0); ; {
		var runs []store.Run
		if runs, after, err = r.db.StoredRuns(ctx, store.RunFilter{Cluster: r.cluster, EndFrom: endFrom}, after); err != nil || after == 0 {
			return count, err
		}
		for _, run := range runs {
			if err := r.remake(ctx, run); err != nil {
				return count, fmt.Errorf("job %d: %w", run.JobID, err)
			}
			count++
		}
	}
}

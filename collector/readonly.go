package collector

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"

	"commprof/collector/rundir"
	"commprof/collector/source"
	"commprof/internal/retry"
	"commprof/profile"
	"commprof/profile/reason"
)

// readOnlyWatch speaks for ranks that could not even leave a marker. The fault may be over, and the collector restarted,
// before the spool or the database takes word of it, so it is noted in the job's folder as soon as that takes writes again.
type readOnlyWatch struct {
	folder rundir.Job
	log    *slog.Logger
	seen   atomic.Pointer[rundir.ReadOnlyFault]
	isSaid atomic.Bool
}

func newReadOnlyWatch(folder rundir.Job, log *slog.Logger) *readOnlyWatch {
	w := &readOnlyWatch{folder: folder, log: log}
	w.seen.Store(folder.NotedFault())
	return w
}

// run goes on looking while the job's rounds wait for the spool or the database.
func (w *readOnlyWatch) run(ctx context.Context) {
	for retry.Sleep(ctx, longestPeriod) {
		w.look()
		w.note()
	}
}

func (w *readOnlyWatch) look() {
	if w.seen.Load() != nil || !w.folder.IsReadOnly() {
		return
	}
	records, _ := w.folder.Steps() // the next round reports an error that lasts
	if len(records) == 0 {
		return
	}
	isRunning := slices.ContainsFunc(records, func(record rundir.Record) bool { return !record.Ended })
	if w.seen.CompareAndSwap(nil, &rundir.ReadOnlyFault{Latest: records[len(records)-1].Step, WasRunning: isRunning}) {
		w.log.Warn("the run directory has become read-only, so ranks that start go uncounted")
	}
}

func (w *readOnlyWatch) note() {
	if fault := w.seen.Load(); fault != nil && !w.isSaid.Load() && w.folder.NotedFault() == nil {
		_ = w.folder.NoteFault(*fault) // the next look tries again
	}
}

// say hands over the fault, if there has been one, until that succeeds.
func (w *readOnlyWatch) say(keep func(source.Part) error) error {
	w.look()
	fault := w.seen.Load()
	if fault == nil || w.isSaid.Load() {
		return nil
	}
	gap := profile.Gap{Reason: reason.ReadOnlyAfterEnd, Node: fault.Latest.Node}
	if fault.WasRunning {
		gap.Reason = reason.ReadOnly
	}
	err := keep(source.Part{Profile: &profile.Profile{Gaps: []profile.Gap{gap}}, Step: fault.Latest, Subject: []any{"read-only"}})
	w.isSaid.Store(err == nil)
	return err
}

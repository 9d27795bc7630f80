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

// readOnlyWatch speaks for ranks that could not even leave a marker. It keeps what it saw, since the fault may be over
// before the spool or the database takes word of it.
type readOnlyWatch struct {
	folder rundir.Job
	log    *slog.Logger
	seen   atomic.Pointer[source.Part]
	isSaid bool
}

// run goes on looking while the job's rounds wait for the spool or the database.
func (w *readOnlyWatch) run(ctx context.Context) {
	for retry.Sleep(ctx, longestPeriod) {
		w.look()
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
	latest := records[len(records)-1]
	gap := profile.Gap{Reason: reason.ReadOnlyAfterEnd, Node: latest.Node} // the job may have ended before the fault
	if slices.ContainsFunc(records, func(record rundir.Record) bool { return !record.Ended }) {
		gap.Reason = reason.ReadOnly
	}
	part := source.Part{Profile: &profile.Profile{Gaps: []profile.Gap{gap}}, Step: latest.Step, Subject: []any{"read-only"}}
	if w.seen.CompareAndSwap(nil, &part) {
		w.log.Warn("the run directory has become read-only, so ranks that start go uncounted")
	}
}

// say hands over the fault, if there has been one, until that succeeds.
func (w *readOnlyWatch) say(keep func(source.Part) error) (err error) {
	w.look()
	if part := w.seen.Load(); part != nil && !w.isSaid {
		err = keep(*part)
		w.isSaid = err == nil
	}
	return err
}

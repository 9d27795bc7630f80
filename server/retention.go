package server

import (
	"context"
	"log/slog"
	"time"

	"commprof/analysis/centre"
	"commprof/internal/config"
	"commprof/store"
)

const (
	retentionPause = 10 * time.Minute
	// partMemory is how long these are kept: a merged part's id, so that a node which sends it again is ignored; a part that was
	// set aside; and a silent node's snapshot.
	partMemory = 30 * centre.Day
)

// retainer deletes what the site no longer wants: traces first, then profiles, and the records behind summaries last.
type retainer struct {
	db      *store.Store
	cluster string
	rules   config.Retention
	log     *slog.Logger
}

func (r *retainer) round(ctx context.Context) error {
	traces, err := r.db.DropTraces(ctx, r.cluster, cutOff(r.rules.TraceDays), r.rules.TraceStoreLimit)
	if err != nil {
		return err
	}
	bytes, err := r.db.ProfileBytes(ctx, r.cluster)
	if err != nil {
		return err
	}
	profiles, err := r.db.DropProfiles(ctx, r.cluster, cutOff(r.rules.ProfileDays), bytes-r.rules.StoreLimit)
	if err != nil {
		return err
	}
	if _, err := r.db.DropParts(ctx, r.cluster, time.Now().Add(-partMemory)); err != nil {
		return err
	}
	if err := r.db.DropOldSnapshots(ctx, r.cluster, time.Now().Add(-partMemory)); err != nil {
		return err
	}
	summaries := 0
	if r.rules.SummaryDays > 0 {
		// A profile is never lost with its summary before its own time.
		days := max(r.rules.SummaryDays, r.rules.ProfileDays)
		summaries, err = r.db.DropSummaries(ctx, r.cluster, centre.DayOf(cutOff(days)))
	}
	if traces+profiles+summaries > 0 {
		r.log.Info("dropped old jobs", "traces", traces, "profiles", profiles,
			"summaries", summaries, "over_store_limit", bytes > r.rules.StoreLimit)
	}
	return err
}

// cutOff takes 0 days as for ever.
func cutOff(days float64) time.Time {
	if days == 0 {
		return time.Unix(0, 0)
	}
	return time.Now().Add(-time.Duration(days * float64(centre.Day)))
}

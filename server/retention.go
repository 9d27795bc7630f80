package server

import (
	"context"
	"time"

	"commprof/analysis/centre"
)

const (
	retentionPause = 10 * time.Minute
	// partMemory is how long these are kept: a merged part's id, so that a node which sends it again is ignored; a part that was
	// set aside; and a silent node's snapshot.
	partMemory = 30 * centre.Day
)

// retain deletes what the site no longer wants: traces first, then profiles, and the records behind summaries last.
func (t task) retain(ctx context.Context) error {
	cluster, rules := t.settings.Cluster, t.settings.Retention
	traces, err := t.db.DropTraces(ctx, cluster, cutOff(rules.TraceDays), rules.TraceStoreLimit)
	if err != nil {
		return err
	}
	bytes, err := t.db.ProfileBytes(ctx, cluster)
	if err != nil {
		return err
	}
	profiles, err := t.db.DropProfiles(ctx, cluster, cutOff(rules.ProfileDays), bytes-rules.StoreLimit)
	if err != nil {
		return err
	}
	if _, err := t.db.DropParts(ctx, cluster, time.Now().Add(-partMemory)); err != nil {
		return err
	}
	if err := t.db.DropOldSnapshots(ctx, cluster, time.Now().Add(-partMemory)); err != nil {
		return err
	}
	summaries := 0
	if rules.SummaryDays > 0 {
		// A profile is never lost with its summary before its own time.
		days := max(rules.SummaryDays, rules.ProfileDays)
		summaries, err = t.db.DropSummaries(ctx, cluster, centre.DayOf(cutOff(days)))
	}
	if traces+profiles+summaries > 0 {
		t.log.Info("dropped old jobs", "traces", traces, "profiles", profiles,
			"summaries", summaries, "over_store_limit", bytes > rules.StoreLimit)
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

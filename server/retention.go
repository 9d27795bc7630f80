package server

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"commprof/analysis/centre"
	"commprof/store"
)

const (
	retentionPause = 10 * time.Minute
	// partMemory is how long these are kept: a merged part's id, so that a node which sends it again is ignored; a silent node's
	// snapshot, which its job's profile has taken in; and, in the database, a part that was set aside.
	partMemory = 30 * centre.Day
)

// retain deletes what the site no longer wants, and moves what the database has no room for.
func (t task) retain(ctx context.Context) error { return errors.Join(t.expire(ctx), t.archive(ctx)) }

// expire deletes traces first, then profiles, and the records behind summaries last.
func (t task) expire(ctx context.Context) error {
	cluster, rules := t.settings.Cluster, t.settings.Retention
	traces, err := t.db.DropTraces(ctx, cluster, cutOff(rules.TraceDays), cmp.Or(rules.TraceStoreLimit, math.MaxInt64))
	if err != nil {
		return err
	}
	var excess int64
	if rules.StoreLimit > 0 {
		bytes, err := t.db.ProfileBytes(ctx, cluster)
		if err != nil {
			return err
		}
		excess = bytes - rules.StoreLimit
	}
	profiles, err := t.db.DropProfiles(ctx, cluster, cutOff(rules.ProfileDays), excess)
	if err != nil {
		return err
	}
	if err := t.expireParts(ctx); err != nil {
		return err
	}
	summaries := 0
	if rules.SummaryDays > 0 {
		summaries, err = t.db.DropSummaries(ctx, cluster, t.forgottenBefore())
	}
	if traces+profiles+summaries > 0 {
		t.log.Info("dropped old jobs", "traces", traces, "profiles", profiles, "summaries", summaries, "over_store_limit", excess > 0)
	}
	return err
}

// forgottenBefore is the time before which a run must have ended for nothing to be kept of it.
func (t task) forgottenBefore() time.Time {
	rules := t.settings.Retention
	if rules.SummaryDays == 0 {
		return cutOff(0)
	}
	// A profile is never lost with its summary before its own time.
	return centre.DayOf(cutOff(max(rules.SummaryDays, rules.ProfileDays)))
}

func (t task) expireParts(ctx context.Context) error {
	cluster, rules, old := t.settings.Cluster, t.settings.Retention, time.Now().Add(-partMemory)
	// A part that was set aside is the only copy of its data, so it stays as long as a profile would.
	setAside := cutOff(cmp.Or(rules.ProfileDays, rules.SummaryDays))
	if rules.StoreLimit > 0 || setAside.After(old) {
		setAside = old
	}
	_, mergedErr := t.db.DropParts(ctx, cluster, old)
	_, setAsideErr := t.db.DropSetAside(ctx, cluster, setAside)
	if t.lacksKey() {
		old = time.Unix(0, 0) // a snapshot may be all that a waiting job has of a node
	}
	return errors.Join(mergedErr, setAsideErr, t.db.DropOldSnapshots(ctx, cluster, old), t.db.DropDeleted(ctx, cluster))
}

// archive holds the database to its share, where no limit of the site's does. If the archive cannot take what is over, the database
// does for a while. From then on the store is full.
func (t task) archive(ctx context.Context) error {
	cluster, rules := t.settings.Cluster, t.settings.Retention
	var profiles, traces store.Overflow
	var profilesErr, tracesErr error
	if rules.StoreLimit == 0 {
		profiles, profilesErr = t.db.ArchiveProfiles(ctx, cluster, rules.DatabaseShare)
	}
	if rules.TraceStoreLimit == 0 {
		traces, tracesErr = t.db.ArchiveTraces(ctx, cluster, rules.DatabaseShare/2)
	}
	if profiles.Moved+traces.Moved > 0 {
		t.log.Info("moved old jobs to the archive", "profiles", profiles.Moved, "traces", traces.Moved)
	}
	t.storeFull.Store(max(0, profiles.Left)+max(0, traces.Left) > rules.DatabaseShare/4)
	return cmp.Or(profilesErr, tracesErr, t.db.ArchiveSetAside(ctx, cluster, time.Now().Add(-partMemory)))
}

// cutOff takes 0 days as for ever.
func cutOff(days float64) time.Time {
	if days == 0 {
		return time.Unix(0, 0)
	}
	return time.Now().Add(-time.Duration(days * float64(centre.Day)))
}

package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// rowsPerPurge keeps each transaction short.
const rowsPerPurge = 200

// mailIsOver keeps retention away from what a mail still needs.
const mailIsOver = "mail_state NOT IN ('waiting', 'held', 'due', 'unconfirmed')"

// These end in a list of runs.
const (
	dropProfile     = "DELETE FROM commprof_run_chunk WHERE owner IN "
	dropBase        = "DELETE FROM commprof_base_chunk WHERE owner IN "
	dropTrace       = "DELETE FROM commprof_trace WHERE run_id IN "
	dropTraceChunks = "DELETE FROM commprof_trace_chunk WHERE owner IN "
)

// blob is a run's profile, or its traces.
type blob struct{ run, end, bytes int64 }

func blobFields(b *blob) []any { return []any{&b.run, &b.end, &b.bytes} }

// DropTraces deletes traces, oldest first: all of runs that ended before a time, and more until the rest are within the limit.
func (s *Store) DropTraces(ctx context.Context, cluster string, before time.Time, limit int64) (count int, err error) {
	newest, err := query(ctx, s, blobFields,
		"SELECT run_id, end_time, bytes FROM commprof_trace WHERE cluster = ? ORDER BY end_time DESC, run_id DESC", cluster)
	if err != nil {
		return 0, err
	}
	for _, trace := range newest {
		if limit -= trace.bytes; limit < 0 || trace.end < before.Unix() {
			// One at a time, as each may be hundreds of megabytes.
			if err := s.onEach(ctx, []any{trace.run}, dropTrace, dropTraceChunks); err != nil {
				return count, err
			}
			count++
		}
	}
	return count, nil
}

// ProfileBytes sums the cluster's stored profiles.
func (s *Store) ProfileBytes(ctx context.Context, cluster string) (int64, error) {
	return scalar[int64](ctx, s, "SELECT COALESCE(SUM(profile_bytes), 0) FROM commprof_run WHERE cluster = ?", cluster)
}

// DropProfiles deletes profiles, oldest first: all that ended before a time, and more until the excess bytes are gone. Records stay.
func (s *Store) DropProfiles(ctx context.Context, cluster string, before time.Time, excess int64) (count int, err error) {
	for from := int64(0); ; {
		oldest, err := query(ctx, s, blobFields,
			`SELECT id, end_time, profile_bytes FROM commprof_run AS run FORCE INDEX (ended)
			 WHERE cluster = ? AND end_time >= ? AND profile_bytes IS NOT NULL AND `+mailIsOver+`
			 AND (digest_id IS NULL OR (SELECT `+mailIsOver+` FROM commprof_run WHERE id = run.digest_id) IS NOT FALSE)
			 ORDER BY end_time LIMIT ?`, cluster, from, rowsPerPurge)
		var ids []any
		for _, stored := range oldest {
			if stored.end < before.Unix() || excess > 0 {
				ids, excess, from = append(ids, stored.run), excess-stored.bytes, stored.end
			}
		}
		if err != nil || len(ids) == 0 {
			return count, err
		}
		if err := s.onEach(ctx, ids, "UPDATE commprof_run SET profile_bytes = NULL WHERE id IN ",
			dropProfile, dropBase, dropTrace, dropTraceChunks); err != nil {
			return count, err
		}
		count += len(ids)
	}
}

// DropSummaries deletes all that is left of the runs that ended before a midnight.
func (s *Store) DropSummaries(ctx context.Context, cluster string, before time.Time) (count int, err error) {
	count, err = s.purge(ctx,
		"SELECT id FROM commprof_run WHERE cluster = ? AND end_time < ? AND "+mailIsOver, []any{cluster, before.Unix()},
		"DELETE FROM commprof_run WHERE id IN ", "DELETE FROM commprof_component WHERE run_id IN ",
		dropProfile, dropBase, dropTrace, dropTraceChunks)
	// The days go first, so that an export never rewrites a day's file from part of its records.
	for _, rows := range []string{"commprof_record_day WHERE day", "commprof_usage_day WHERE day",
		"commprof_record_loss WHERE end_time", "commprof_record_trouble WHERE end_time", "commprof_record WHERE end_time"} {
		for deleted := int64(1); deleted > 0 && err == nil; {
			err = s.transact(ctx, func(t *transaction) {
				deleted, _ = t.exec("DELETE FROM "+rows+" < ? AND cluster = ? LIMIT 1000", before.Unix(), cluster)
			})
		}
	}
	return count, err
}

// DropParts deletes what is left of the parts that came before a time, and were merged or set aside.
func (s *Store) DropParts(ctx context.Context, cluster string, before time.Time) (count int, err error) {
	// Runs are numbered roughly in time, which spares an index that every node would have to write.
	lastRun, err := scalar[uint64](ctx, s,
		"SELECT id FROM commprof_run WHERE cluster = ? AND end_time < ? ORDER BY end_time DESC LIMIT 1", cluster, before.Unix())
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return 0, err
	}
	return s.purge(ctx, "SELECT id FROM commprof_part WHERE run_id <= ? AND cluster = ? AND received < ?",
		[]any{lastRun, cluster, before.Unix()},
		"DELETE FROM commprof_part WHERE id IN ", "DELETE FROM commprof_part_chunk WHERE owner IN ")
}

// purge runs the statements on the ids that a query finds, until it finds none.
func (s *Store) purge(ctx context.Context, find string, arguments []any, statements ...string) (count int, err error) {
	for {
		ids, err := query(ctx, s, func(id *any) []any { return []any{id} }, fmt.Sprint(find, " LIMIT ", rowsPerPurge), arguments...)
		if err != nil || len(ids) == 0 {
			return count, err
		}
		if err := s.onEach(ctx, ids, statements...); err != nil {
			return count, err
		}
		count += len(ids)
	}
}

// onEach ends each statement with the list of ids, and runs all or none.
func (s *Store) onEach(ctx context.Context, ids []any, statements ...string) error {
	return s.transact(ctx, func(t *transaction) {
		for _, statement := range statements {
			t.execIn(statement, ids)
		}
	})
}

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

// dropper deletes the rows and files of a list of ids.
type dropper func(t *transaction, ids []any)

func (s *Store) dropTraces(t *transaction, runs []any) {
	t.execIn("DELETE FROM commprof_trace WHERE run_id IN ", runs)
	traceChunks.drop(t, s, runs)
}

func (s *Store) dropProfiles(t *transaction, runs []any) {
	t.execIn("UPDATE commprof_run SET profile_bytes = NULL WHERE id IN ", runs)
	runChunks.drop(t, s, runs)
	baseChunks.drop(t, s, runs)
	s.dropTraces(t, runs)
}

func (s *Store) dropRuns(t *transaction, runs []any) {
	t.execIn("DELETE FROM commprof_run WHERE id IN ", runs)
	t.execIn("DELETE FROM commprof_component WHERE run_id IN ", runs)
	s.dropProfiles(t, runs)
}

func (s *Store) dropParts(t *transaction, parts []any) {
	t.execIn("DELETE FROM commprof_part WHERE id IN ", parts)
	partChunks.drop(t, s, parts)
}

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
			if err := s.transact(ctx, func(t *transaction) { s.dropTraces(t, []any{trace.run}) }); err != nil {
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
		if err := s.transact(ctx, func(t *transaction) { s.dropProfiles(t, ids) }); err != nil {
			return count, err
		}
		count += len(ids)
	}
}

// DropSummaries deletes all that is left of the runs that ended before a midnight.
func (s *Store) DropSummaries(ctx context.Context, cluster string, before time.Time) (count int, err error) {
	count, err = s.purge(ctx, s.dropRuns, "SELECT id FROM commprof_run WHERE cluster = ? AND end_time < ? AND "+mailIsOver,
		cluster, before.Unix())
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

// DropParts deletes what is left of the parts that came before a time, and were merged.
func (s *Store) DropParts(ctx context.Context, cluster string, before time.Time) (count int, err error) {
	// Runs are numbered roughly in time, which spares an index that every node would have to write.
	lastRun, err := scalar[uint64](ctx, s,
		"SELECT id FROM commprof_run WHERE cluster = ? AND end_time < ? ORDER BY end_time DESC LIMIT 1", cluster, before.Unix())
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return 0, err
	}
	return s.purge(ctx, s.dropParts, "SELECT id FROM commprof_part WHERE run_id BETWEEN 1 AND ? AND cluster = ? AND received < ?",
		lastRun, cluster, before.Unix())
}

// DropSetAside deletes the parts that came before a time, and were set aside.
func (s *Store) DropSetAside(ctx context.Context, cluster string, before time.Time) (count int, err error) {
	return s.purge(ctx, s.dropParts, "SELECT id FROM commprof_part WHERE run_id = 0 AND cluster = ? AND received < ?",
		cluster, before.Unix())
}

func idField(id *any) []any { return []any{id} }

// purge drops the ids that a query finds, until it finds none.
func (s *Store) purge(ctx context.Context, drop dropper, find string, arguments ...any) (count int, err error) {
	for {
		ids, err := query(ctx, s, idField, fmt.Sprint(find, " LIMIT ", rowsPerPurge), arguments...)
		if err != nil || len(ids) == 0 {
			return count, err
		}
		if err := s.transact(ctx, func(t *transaction) { drop(t, ids) }); err != nil {
			return count, err
		}
		count += len(ids)
	}
}

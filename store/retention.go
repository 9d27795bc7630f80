package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"
)

// rowsPerPurge keeps each transaction short.
const rowsPerPurge = 200

// mailIsOver keeps retention away from what a mail still needs.
const mailIsOver = "mail_state NOT IN ('waiting', 'held', 'due', 'unconfirmed')"

const (
	dropProfile = "DELETE FROM commprof_run_chunk WHERE owner IN "
	dropBase    = "DELETE FROM commprof_base_chunk WHERE owner IN "
)

// ProfileBytes sums the cluster's stored profiles.
func (s *Store) ProfileBytes(ctx context.Context, cluster string) (bytes int64, err error) {
	err = s.db.QueryRowContext(ctx, "SELECT COALESCE(SUM(profile_bytes), 0) FROM commprof_run WHERE cluster = ?", cluster).Scan(&bytes)
	return bytes, err
}

// DropProfiles deletes profiles, oldest first: all that ended before a time, and more until the excess bytes are gone. Records stay.
func (s *Store) DropProfiles(ctx context.Context, cluster string, before time.Time, excess int64) (count int, err error) {
	type stored struct{ id, end, bytes int64 }
	for from := int64(0); ; {
		oldest, err := query(ctx, s, func(run *stored) []any { return []any{&run.id, &run.end, &run.bytes} },
			`SELECT id, end_time, profile_bytes FROM commprof_run AS run FORCE INDEX (ended)
			 WHERE cluster = ? AND end_time >= ? AND profile_bytes IS NOT NULL AND `+mailIsOver+`
			 AND (digest_id IS NULL OR (SELECT `+mailIsOver+` FROM commprof_run WHERE id = run.digest_id) IS NOT FALSE)
			 ORDER BY end_time LIMIT ?`, cluster, from, rowsPerPurge)
		var ids []any
		for _, run := range oldest {
			if run.end < before.Unix() || excess > 0 {
				ids, excess, from = append(ids, run.id), excess-run.bytes, run.end
			}
		}
		if err != nil || len(ids) == 0 {
			return count, err
		}
		if err := s.onEach(ctx, ids, "UPDATE commprof_run SET profile_bytes = NULL WHERE id IN ", dropProfile, dropBase, dropTrace, dropTraceChunks); err != nil {
			return count, err
		}
		count += len(ids)
	}
}

// DropSummaries deletes all that is left of the runs that ended before a midnight.
func (s *Store) DropSummaries(ctx context.Context, cluster string, before time.Time) (count int, err error) {
	count, err = s.purge(ctx, "SELECT id FROM commprof_run WHERE cluster = ? AND end_time < ? AND "+mailIsOver, []any{cluster, before.Unix()},
		"DELETE FROM commprof_run WHERE id IN ", dropProfile, dropBase, dropTrace, dropTraceChunks, "DELETE FROM commprof_component WHERE run_id IN ")
	// The days go first, so that an export never rewrites a day's file from part of its records.
	for _, rows := range []string{"commprof_record_day WHERE day", "commprof_usage_day WHERE day",
		"commprof_record_loss WHERE end_time", "commprof_record_trouble WHERE end_time", "commprof_record WHERE end_time"} {
		for deleted := int64(1); deleted > 0 && err == nil; {
			var outcome sql.Result
			if outcome, err = s.db.ExecContext(ctx, "DELETE FROM "+rows+" < ? AND cluster = ? LIMIT 1000", before.Unix(), cluster); err == nil {
				deleted, err = outcome.RowsAffected()
			}
		}
	}
	return count, err
}

// DropParts deletes what is left of the parts that came before a time, and were merged or set aside.
func (s *Store) DropParts(ctx context.Context, cluster string, before time.Time) (count int, err error) {
	// Runs are numbered roughly in time, which spares an index that every node would have to write.
	var lastRun uint64
	err = s.db.QueryRowContext(ctx, "SELECT id FROM commprof_run WHERE cluster = ? AND end_time < ? ORDER BY end_time DESC LIMIT 1", cluster, before.Unix()).Scan(&lastRun)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return 0, err
	}
	return s.purge(ctx, "SELECT id FROM commprof_part WHERE run_id <= ? AND cluster = ? AND received < ?", []any{lastRun, cluster, before.Unix()},
		"DELETE FROM commprof_part WHERE id IN ", "DELETE FROM commprof_part_chunk WHERE owner IN ")
}

// purge runs the statements on the ids that a query finds, until it finds none.
func (s *Store) purge(ctx context.Context, find string, arguments []any, statements ...string) (count int, err error) {
	for {
		ids, err := query(ctx, s, func(id *any) []any { return []any{id} }, find+" LIMIT ?", append(slices.Clip(arguments), rowsPerPurge)...)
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
	return s.transaction(ctx, func(tx *sql.Tx) error {
		for _, statement := range statements {
			if _, err := tx.ExecContext(ctx, statement+placeholders(ids), ids...); err != nil {
				return err
			}
		}
		return nil
	})
}

package store

import (
	"context"
	"database/sql"
	"time"

	"commprof/profile"
)

const traceChunks chunkTable = "commprof_trace_chunk"

const (
	dropTrace       = "DELETE FROM commprof_trace WHERE run_id IN "
	dropTraceChunks = "DELETE FROM commprof_trace_chunk WHERE owner IN "
)

// ReadTraces returns a stored run's encoded traces: nothing if it had none, or retention has dropped them.
func (s *Store) ReadTraces(ctx context.Context, run Run) ([]byte, error) {
	return traceChunks.read(ctx, s, run.ID, 2*profile.MostTraceBytes) // with the job's other programs, and frames
}

// putTraces follows the run's own update. A run without traces, as most are, touches neither table.
func putTraces(ctx context.Context, tx *sql.Tx, run Run, traces []byte) error {
	if len(traces) == 0 {
		return nil
	}
	if _, err := tx.ExecContext(ctx, "REPLACE INTO commprof_trace (run_id, cluster, end_time, bytes) SELECT id, cluster, end_time, ? FROM commprof_run WHERE id = ?",
		len(traces), run.ID); err != nil {
		return err
	}
	if err := traceChunks.remove(ctx, tx, run.ID); err != nil {
		return err
	}
	return traceChunks.write(ctx, tx, run.ID, traces)
}

// DropTraces deletes traces, oldest first: all of runs that ended before a time, and more until the rest are within the limit.
func (s *Store) DropTraces(ctx context.Context, cluster string, before time.Time, limit int64) (count int, err error) {
	type stored struct{ id, end, bytes int64 }
	newest, err := query(ctx, s, func(trace *stored) []any { return []any{&trace.id, &trace.end, &trace.bytes} },
		"SELECT run_id, end_time, bytes FROM commprof_trace WHERE cluster = ? ORDER BY end_time DESC, run_id DESC", cluster)
	if err != nil {
		return 0, err
	}
	for _, trace := range newest {
		if limit -= trace.bytes; limit < 0 || trace.end < before.Unix() {
			// One at a time, as each may be hundreds of megabytes.
			if err := s.onEach(ctx, []any{trace.id}, dropTrace, dropTraceChunks); err != nil {
				return count, err
			}
			count++
		}
	}
	return count, nil
}

package store

import (
	"context"
	"time"

	"commprof/analysis/centre"
	"commprof/profile"
)

// runsPerWindow bounds what one query reads of commprof_run.
const runsPerWindow = 5000

// RunFilter chooses among a cluster's stored runs.
type RunFilter struct {
	Cluster    string
	EndFrom    time.Time
	Unrecorded bool // only those without a record
}

// StoredRuns lists the chosen runs among the next few thousand after an id. It returns the id to go on from, or 0 at the end.
func (s *Store) StoredRuns(ctx context.Context, filter RunFilter, after uint64) (runs []Run, next uint64, err error) {
	if err := s.db.QueryRowContext(ctx,
		"SELECT COALESCE(MAX(id), 0) FROM (SELECT id FROM commprof_run WHERE id > ? ORDER BY id LIMIT ?) AS ids",
		after, runsPerWindow).Scan(&next); err != nil {
		return nil, 0, err
	}
	runs, err = query(ctx, s, func(run *Run) []any { return []any{&run.ID, &run.JobID} },
		`SELECT id, job_id FROM commprof_run AS run FORCE INDEX (PRIMARY) WHERE id > ? AND id <= ? AND cluster = ? AND end_time >= ?
		 AND profile_bytes IS NOT NULL AND (NOT ? OR (SELECT COUNT(*) FROM commprof_record AS record
		   WHERE record.cluster = run.cluster AND record.job_id = run.job_id AND record.start_time = run.start_time) = 0) ORDER BY id`,
		after, next, filter.Cluster, filter.EndFrom.Unix(), filter.Unrecorded)
	return runs, next, err
}

// RemakeRecord replaces a stored run's record by what reduce makes of its encoded profile, and of what is known without it.
// The run is locked meanwhile, so that the record of late data is never overwritten by an older one.
func (s *Store) RemakeRecord(ctx context.Context, run Run, reduce func(profile.Job, []byte) (centre.Record, error)) error {
	return s.transact(ctx, func(t *transaction) {
		var job profile.Job
		var start, end int64
		if !t.scan([]any{&job.Cluster, &job.ID, &job.DisplayID, &job.UID, &start, &end},
			"SELECT cluster, job_id, display_id, uid, start_time, end_time FROM commprof_run WHERE id = ? FOR UPDATE", run.ID) {
			return
		}
		job.Start, job.End = time.Unix(start, 0), time.Unix(end, 0)
		var data []byte
		if data, t.err = s.ReadProfile(ctx, run); t.err == nil && len(data) > 0 { // or retention has just dropped it
			var record centre.Record
			record, t.err = reduce(job, data)
			t.putRecord(record)
		}
	})
}

package store

import (
	"context"
	"time"
)

// SearchedBefore says how far accounting has been searched for jobs that no node reported. It is the zero of Unix time at first.
func (s *Store) SearchedBefore(ctx context.Context, cluster string) (time.Time, error) {
	seconds, err := scalar[int64](ctx, s, "SELECT COALESCE(MAX(ended_before), 0) FROM commprof_search WHERE cluster = ?", cluster)
	return time.Unix(seconds, 0), err
}

// SetSearchedBefore moves the search on.
func (s *Store) SetSearchedBefore(ctx context.Context, cluster string, end time.Time) error {
	return s.exec(ctx, "REPLACE INTO commprof_search (cluster, ended_before) VALUES (?, ?)", cluster, end.Unix())
}

// HasRun reports whether the server has met a run, stored or not.
func (s *Store) HasRun(ctx context.Context, cluster string, jobID uint32, start time.Time) (bool, error) {
	return scalar[bool](ctx, s, "SELECT COUNT(*) > 0 FROM commprof_run WHERE cluster = ? AND job_id = ? AND start_time = ?",
		cluster, jobID, start.Unix())
}

package store

import (
	"context"
	"time"
)

// SearchedBefore says how far one of the looks through accounting, for jobs that no node reported, has come.
// It is the zero of Unix time at first.
func (s *Store) SearchedBefore(ctx context.Context, cluster string, look int) (time.Time, error) {
	seconds, err := scalar[int64](ctx, s, "SELECT COALESCE(MAX(ended_before), 0) FROM commprof_search WHERE cluster = ? AND look = ?",
		cluster, look)
	return time.Unix(seconds, 0), err
}

// SetSearchedBefore moves a look on.
func (s *Store) SetSearchedBefore(ctx context.Context, cluster string, look int, end time.Time) error {
	return s.exec(ctx, "REPLACE INTO commprof_search (cluster, look, ended_before) VALUES (?, ?, ?)", cluster, look, end.Unix())
}

// HasRun reports whether a run has been stored. A row alone may be left from parts that turned out to be another run's.
func (s *Store) HasRun(ctx context.Context, cluster string, jobID uint32, start time.Time) (bool, error) {
	return scalar[bool](ctx, s,
		"SELECT COUNT(end_time) > 0 FROM commprof_run WHERE cluster = ? AND job_id = ? AND start_time = ?",
		cluster, jobID, start.Unix())
}

// OffPeriod is a time in which a host had profiling switched off, in Unix seconds. Until is 0 while it lasts.
type OffPeriod struct {
	Host         string
	Since, Until int64
}

// OffPeriods lists those that lasted to a time, or beyond it.
func (s *Store) OffPeriods(ctx context.Context, cluster string, from time.Time) ([]OffPeriod, error) {
	return query(ctx, s, func(p *OffPeriod) []any { return []any{&p.Host, &p.Since, &p.Until} },
		"SELECT host, began, ended FROM commprof_switched_off WHERE cluster = ? AND (ended = 0 OR ended >= ?)", cluster, from.Unix())
}

// PutOffPeriod adds a period, or ends one.
func (s *Store) PutOffPeriod(ctx context.Context, cluster string, p OffPeriod) error {
	return s.exec(ctx, "REPLACE INTO commprof_switched_off (cluster, host, began, ended) VALUES (?, ?, ?, ?)",
		cluster, p.Host, p.Since, p.Until)
}

package store

import (
	"context"
	"time"

	"commprof/analysis/centre"
)

// Usage returns the core-seconds of all jobs for those days of a period that are kept, by their midnights in Unix seconds.
func (s *Store) Usage(ctx context.Context, cluster string, period centre.Period) (map[int64]float64, error) {
	usage := map[int64]float64{}
	var day int64
	var coreSeconds float64
	err := s.stream(ctx, []any{&day, &coreSeconds}, func() error {
		usage[day] = coreSeconds
		return nil
	}, "SELECT day, core_seconds FROM commprof_usage_day WHERE cluster = ? AND day >= ? AND day < ?", cluster, period.From.Unix(), period.Before.Unix())
	return usage, err
}

// PutUsage keeps a day's core-seconds.
func (s *Store) PutUsage(ctx context.Context, cluster string, day time.Time, coreSeconds float64) error {
	_, err := s.db.ExecContext(ctx, "INSERT INTO commprof_usage_day (cluster, day, core_seconds) VALUES (?, ?, ?) ON DUPLICATE KEY UPDATE core_seconds = ?",
		cluster, day.Unix(), coreSeconds, coreSeconds)
	return err
}

package store

import (
	"context"

	"commprof/analysis/centre"
)

// LikeRecords returns the owner's last records of the same application and ranks, the latest first. They come without Details.
// It looks only at the owner's latest jobs, so its cost follows neither the centre's jobs nor the user's.
func (s *Store) LikeRecords(ctx context.Context, own centre.Record) ([]centre.Record, error) {
	const mostLookedAt, mostReturned, days = 1000, 50, 90
	return query(ctx, s, recordFields, "SELECT "+recordColumns+` FROM (
			SELECT cluster, end_time, job_id, start_time FROM commprof_record FORCE INDEX (owner)
			WHERE cluster = ? AND uid = ? AND end_time BETWEEN ? AND ? ORDER BY end_time DESC LIMIT ?) AS latest
		JOIN commprof_record USING (cluster, end_time, job_id, start_time)
		WHERE application = ? AND ranks = ? AND job_id <> ? ORDER BY end_time DESC, job_id DESC LIMIT ?`,
		own.Cluster, own.UID, own.End-days*int64(centre.Day.Seconds()), own.End, mostLookedAt, own.Application, own.Ranks, own.JobID, mostReturned)
}

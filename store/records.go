package store

import (
	"context"
	"time"

	"commprof/analysis/centre"
)

// recordColumns are in the order of recordFields. The first four are the key.
const recordColumns = `cluster, end_time, job_id, start_time, display_id, state, uid, user_name, account, partition_name,
	application, mpi_library, pattern, top_finding, jobs, mpi_jobs, incomplete_jobs, ranks, core_seconds, judged_core_seconds,
	lost_core_seconds, rank_seconds, mpi_seconds, wait_seconds, point_to_point_seconds, collective_seconds, io_seconds,
	useful_seconds, slowest_seconds, span_seconds, bytes_sent, messages, message_bytes, instructions, cycles, flops, flop_seconds,
	` + ledgerColumns

// ledgerColumns are in the order of ledgerFields.
const (
	ledgerColumns = "sampled, wait_source, " + shareColumns
	shareColumns  = `compute_share, mpi_wait_share, mpi_transfer_share, mpi_startup_share, thread_wait_share,
	io_share, asleep_share, queued_share, unused_share, unknown_share`
)

func recordFields(r *centre.Record) []any {
	return append([]any{
		&r.Cluster, &r.End, &r.JobID, &r.Start, &r.DisplayID, &r.State, &r.UID, &r.User, &r.Account, &r.Partition,
		&r.Application, &r.Library, &r.Pattern, &r.TopFinding, &r.Jobs, &r.MPIJobs,
		&r.IncompleteJobs, &r.Ranks, &r.CoreSeconds, &r.JudgedCoreSeconds,
		&r.LostCoreSeconds, &r.RankSeconds, &r.MPISeconds, &r.WaitSeconds, &r.PointToPointSeconds, &r.CollectiveSeconds, &r.IOSeconds,
		&r.UsefulSeconds, &r.SlowestSeconds, &r.SpanSeconds, &r.BytesSent, &r.Messages,
		&r.MessageBytes, &r.Instructions, &r.Cycles, &r.Flops, &r.FlopSeconds,
	}, ledgerFields(&r.Ledger)...)
}

func ledgerFields(l *centre.Ledger) []any {
	b := &l.Shares
	return []any{
		&l.Sampled, (*string)(&l.WaitSource), &b.Compute, &b.MPIWait, &b.MPITransfer, &b.MPIStartup, &b.ThreadWait,
		&b.IO, &b.Asleep, &b.Queued, &b.Unused, &b.Unknown,
	}
}

// EachRecord streams the records of the runs that ended in a period, by job id and start. They come without Details.
func (s *Store) EachRecord(ctx context.Context, cluster string, endFrom, endBefore time.Time, visit func(centre.Record) error) error {
	var record centre.Record
	// Left to itself, the server may read the whole cluster by another index, to spare the sort.
	return s.stream(ctx, recordFields(&record), func() error { return visit(record) },
		"SELECT "+recordColumns+` FROM commprof_record FORCE INDEX (PRIMARY)
		 WHERE cluster = ? AND end_time >= ? AND end_time < ? ORDER BY job_id, start_time`, cluster, endFrom.Unix(), endBefore.Unix())
}

// Day is the records of the runs that ended on one day.
type Day struct {
	Start   time.Time // midnight in UTC
	Records int       // 0 if late data has moved its last record to another day
	Changed time.Time // by the database's clock; every change makes it later
}

// RecordDays lists the days that have had records, oldest first.
func (s *Store) RecordDays(ctx context.Context, cluster string) ([]Day, error) {
	var days []Day
	var start, changed int64
	var records int
	err := s.stream(ctx, []any{&start, &records, &changed}, func() error {
		days = append(days, Day{time.Unix(start, 0).UTC(), records, time.UnixMicro(changed).UTC()})
		return nil
	}, "SELECT day, records, changed FROM commprof_record_day WHERE cluster = ? ORDER BY day", cluster)
	return days, err
}

// LikeRecords returns the owner's last records of the same application and ranks, the latest first. They come without Details.
// It looks only at the owner's latest jobs, so its cost follows neither the centre's jobs nor the user's.
func (s *Store) LikeRecords(ctx context.Context, own centre.Record) ([]centre.Record, error) {
	const mostLookedAt, mostReturned, days = 1000, 50, 90
	return query(ctx, s, recordFields, "SELECT "+recordColumns+` FROM (
			SELECT cluster, end_time, job_id, start_time FROM commprof_record FORCE INDEX (owner)
			WHERE cluster = ? AND uid = ? AND end_time BETWEEN ? AND ? ORDER BY end_time DESC LIMIT ?) AS latest
		JOIN commprof_record USING (cluster, end_time, job_id, start_time)
		WHERE application = ? AND ranks = ? AND job_id <> ? ORDER BY end_time DESC, job_id DESC LIMIT ?`,
		own.Cluster, own.UID, own.End-days*int64(centre.Day.Seconds()), own.End,
		mostLookedAt, own.Application, own.Ranks, own.JobID, mostReturned)
}

// Usage returns the core-seconds of all jobs for those days of a period that are kept, by their midnights in Unix seconds.
func (s *Store) Usage(ctx context.Context, cluster string, period centre.Period) (map[int64]float64, error) {
	usage := map[int64]float64{}
	var day int64
	var coreSeconds float64
	err := s.stream(ctx, []any{&day, &coreSeconds}, func() error {
		usage[day] = coreSeconds
		return nil
	}, "SELECT day, core_seconds FROM commprof_usage_day WHERE cluster = ? AND day >= ? AND day < ?",
		cluster, period.From.Unix(), period.Before.Unix())
	return usage, err
}

// PutUsage keeps a day's core-seconds.
func (s *Store) PutUsage(ctx context.Context, cluster string, day time.Time, coreSeconds float64) error {
	return s.exec(ctx,
		"INSERT INTO commprof_usage_day (cluster, day, core_seconds) VALUES (?, ?, ?) ON DUPLICATE KEY UPDATE core_seconds = ?",
		cluster, day.Unix(), coreSeconds, coreSeconds)
}

package store

import (
	"context"
	"database/sql"
	"time"

	"commprof/analysis/centre"
)

// recordColumns are in the order of recordFields. The first four are the key.
const recordColumns = `cluster, end_time, job_id, start_time, display_id, state, uid, user_name, account, partition_name,
	application, mpi_library, pattern, top_finding, jobs, mpi_jobs, incomplete_jobs, ranks, core_seconds, judged_core_seconds,
	lost_core_seconds, rank_seconds, mpi_seconds, wait_seconds, point_to_point_seconds, collective_seconds, io_seconds,
	useful_seconds, slowest_seconds, span_seconds, bytes_sent, messages, message_bytes, instructions, cycles, flops, flop_seconds`

func recordFields(r *centre.Record) []any {
	return []any{
		&r.Cluster, &r.End, &r.JobID, &r.Start, &r.DisplayID, &r.State, &r.UID, &r.User, &r.Account, &r.Partition,
		&r.Application, &r.Library, &r.Pattern, &r.TopFinding, &r.Jobs, &r.MPIJobs, &r.IncompleteJobs, &r.Ranks, &r.CoreSeconds, &r.JudgedCoreSeconds,
		&r.LostCoreSeconds, &r.RankSeconds, &r.MPISeconds, &r.WaitSeconds, &r.PointToPointSeconds, &r.CollectiveSeconds, &r.IOSeconds,
		&r.UsefulSeconds, &r.SlowestSeconds, &r.SpanSeconds, &r.BytesSent, &r.Messages, &r.MessageBytes, &r.Instructions, &r.Cycles, &r.Flops, &r.FlopSeconds,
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

// stream scans each row into the same fields.
func (s *Store) stream(ctx context.Context, fields []any, visit func() error, statement string, arguments ...any) error {
	rows, err := s.db.QueryContext(ctx, statement, arguments...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for i, field := range fields {
		if number, isFloat := field.(*float64); isFloat {
			fields[i] = (*double)(number)
		}
	}
	for rows.Next() {
		if err := rows.Scan(fields...); err != nil {
			return err
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// double spares database/sql's reflection, for the columns that most of a record is.
type double float64

func (d *double) Scan(value any) error {
	if number, ok := value.(float64); ok {
		*d = double(number)
		return nil
	}
	var converted sql.NullFloat64
	err := converted.Scan(value)
	*d = double(converted.Float64)
	return err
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

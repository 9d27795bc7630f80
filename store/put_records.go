package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"commprof/analysis/centre"
)

// AddRecords stores many records of runs that have none, all or nothing.
func (s *Store) AddRecords(ctx context.Context, records []centre.Record) error {
	return s.transaction(ctx, func(tx *sql.Tx) error { return addRecords(ctx, tx, records) })
}

// putRecord replaces the run's record, if it has one. The caller has locked the run's row.
func putRecord(ctx context.Context, tx *sql.Tx, record centre.Record) error {
	old := record
	err := tx.QueryRowContext(ctx, "SELECT end_time FROM commprof_record WHERE cluster = ? AND job_id = ? AND start_time = ?",
		record.Cluster, record.JobID, record.Start).Scan(&old.End)
	if err == nil {
		err = removeRecord(ctx, tx, &old)
	}
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	return addRecords(ctx, tx, []centre.Record{record})
}

func removeRecord(ctx context.Context, tx *sql.Tx, record *centre.Record) error {
	if err := countInDay(ctx, tx, dayOf(record), -1); err != nil {
		return err
	}
	for _, table := range []string{"commprof_record", "commprof_record_loss", "commprof_record_trouble"} {
		if _, err := tx.ExecContext(ctx, "DELETE FROM "+table+" WHERE cluster = ? AND end_time = ? AND job_id = ? AND start_time = ?",
			record.Cluster, record.End, record.JobID, record.Start); err != nil {
			return err
		}
	}
	return nil
}

func addRecords(ctx context.Context, tx *sql.Tx, records []centre.Record) error {
	var rows, losses, troubles [][]any
	days := map[clusterDay]int{}
	for i := range records {
		r := &records[i]
		days[dayOf(r)]++
		rows = append(rows, append(recordFields(r), packDetails(r.Details)))
		for sequence, loss := range r.Details.Losses {
			losses = append(losses, []any{r.Cluster, r.End, r.JobID, r.Start, sequence, loss.Finding, loss.CoreSeconds})
		}
		for sequence, trouble := range r.Details.Troubles {
			troubles = append(troubles, []any{r.Cluster, r.End, r.JobID, r.Start, sequence, trouble.Node, trouble.Slow, trouble.FabricErrors})
		}
	}
	// The day's row comes first: its lock puts the day's writers in a queue.
	for day, count := range days {
		if err := countInDay(ctx, tx, day, count); err != nil {
			return err
		}
	}
	const key = "cluster, end_time, job_id, start_time, sequence"
	if err := insert(ctx, tx, "commprof_record ("+recordColumns+", details)", rows); err != nil {
		return err
	}
	if err := insert(ctx, tx, "commprof_record_loss ("+key+", finding, lost_core_seconds)", losses); err != nil {
		return err
	}
	return insert(ctx, tx, "commprof_record_trouble ("+key+", node, slow, fabric_errors)", troubles)
}

func insert(ctx context.Context, tx *sql.Tx, target string, rows [][]any) error {
	const rowsPerStatement = 500
	for batch := range slices.Chunk(rows, rowsPerStatement) {
		row := ",(?" + strings.Repeat(",?", len(batch[0])-1) + ")"
		if _, err := tx.ExecContext(ctx, "INSERT INTO "+target+" VALUES "+strings.Repeat(row, len(batch))[1:], slices.Concat(batch...)...); err != nil {
			return err
		}
	}
	return nil
}

type clusterDay struct {
	cluster string
	start   int64
}

func dayOf(record *centre.Record) clusterDay {
	return clusterDay{record.Cluster, centre.DayOf(time.Unix(record.End, 0)).Unix()}
}

func countInDay(ctx context.Context, tx *sql.Tx, day clusterDay, records int) error {
	const now = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))"
	_, err := tx.ExecContext(ctx, "INSERT INTO commprof_record_day (cluster, day, records, changed) VALUES (?, ?, ?, "+now+`)
		ON DUPLICATE KEY UPDATE records = records + ?, changed = GREATEST(changed + 1, `+now+")", day.cluster, day.start, records, records)
	return err
}

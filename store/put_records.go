package store

import (
	"context"
	"time"

	"commprof/analysis/centre"
)

// AddRecords stores many records of runs that have none, all or nothing.
func (s *Store) AddRecords(ctx context.Context, records []centre.Record) error {
	return s.transact(ctx, func(t *transaction) { t.addRecords(records) })
}

// PutRecord stores a record that has no profile behind it, in place of any earlier one of the same run.
func (s *Store) PutRecord(ctx context.Context, record centre.Record) error {
	return s.transact(ctx, func(t *transaction) { t.putRecord(record) })
}

// putRecord replaces the run's record, if it has one. The caller has locked the run's row.
func (t *transaction) putRecord(record centre.Record) {
	old := record
	if t.scan([]any{&old.End}, "SELECT end_time FROM commprof_record WHERE cluster = ? AND job_id = ? AND start_time = ?",
		old.Cluster, old.JobID, old.Start) {
		t.countInDay(dayOf(&old), -1)
		for _, table := range []string{"commprof_record", "commprof_record_loss", "commprof_record_trouble"} {
			t.exec("DELETE FROM "+table+" WHERE cluster = ? AND end_time = ? AND job_id = ? AND start_time = ?",
				old.Cluster, old.End, old.JobID, old.Start)
		}
	}
	t.addRecords([]centre.Record{record})
}

func (t *transaction) addRecords(records []centre.Record) {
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
			troubles = append(troubles,
				[]any{r.Cluster, r.End, r.JobID, r.Start, sequence, trouble.Node, trouble.Slow, trouble.FabricErrors})
		}
	}
	// The day's row comes first: its lock puts the day's writers in a queue.
	for day, count := range days {
		t.countInDay(day, count)
	}
	const key = "cluster, end_time, job_id, start_time, sequence"
	t.insert("commprof_record ("+recordColumns+", details)", rows)
	t.insert("commprof_record_loss ("+key+", finding, lost_core_seconds)", losses)
	t.insert("commprof_record_trouble ("+key+", node, slow, fabric_errors)", troubles)
}

type clusterDay struct {
	cluster string
	start   int64
}

func dayOf(record *centre.Record) clusterDay {
	return clusterDay{record.Cluster, centre.DayOf(time.Unix(record.End, 0)).Unix()}
}

func (t *transaction) countInDay(day clusterDay, records int) {
	const now = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))"
	t.exec("INSERT INTO commprof_record_day (cluster, day, records, changed) VALUES (?, ?, ?, "+now+`)
		ON DUPLICATE KEY UPDATE records = records + ?, changed = GREATEST(changed + 1, `+now+")", day.cluster, day.start, records, records)
}

package store

import (
	"context"
	"time"

	"commprof/analysis/centre"
	"commprof/profile"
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
	t.dropRecord(record)
	t.addRecords([]centre.Record{record})
}

// dropRecord needs only the record's cluster, job and start.
func (t *transaction) dropRecord(old centre.Record) {
	if t.scan([]any{&old.End}, "SELECT end_time FROM commprof_record WHERE cluster = ? AND job_id = ? AND start_time = ?",
		old.Cluster, old.JobID, old.Start) {
		t.countInDay(dayOf(&old), -1)
		for _, table := range []string{"commprof_record", "commprof_record_loss", "commprof_record_trouble"} {
			t.exec("DELETE FROM "+table+" WHERE cluster = ? AND end_time = ? AND job_id = ? AND start_time = ?",
				old.Cluster, old.End, old.JobID, old.Start)
		}
	}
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

// dayChanges tells an export to write a day again.
const (
	dayChanges      = "changed = GREATEST(changed + 1, " + nowMicroseconds + ")"
	nowMicroseconds = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))"
)

func (t *transaction) countInDay(day clusterDay, records int) {
	t.exec("INSERT INTO commprof_record_day (cluster, day, records, changed) VALUES (?, ?, ?, "+nowMicroseconds+`)
		ON DUPLICATE KEY UPDATE records = records + ?, `+dayChanges, day.cluster, day.start, records, records)
}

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
	next, err = scalar[uint64](ctx, s,
		"SELECT COALESCE(MAX(id), 0) FROM (SELECT id FROM commprof_run WHERE id > ? ORDER BY id LIMIT ?) AS ids", after, runsPerWindow)
	if err != nil {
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
// If reduce returns bytes, they replace the profile.
// The run is locked meanwhile, so that the record of late data is never overwritten by an older one.
func (s *Store) RemakeRecord(ctx context.Context, run Run, reduce func(profile.Job, []byte) (centre.Record, []byte, error)) error {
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
			var amended []byte
			if record, amended, t.err = reduce(job, data); amended != nil {
				t.exec("UPDATE commprof_run SET profile_bytes = profile_bytes + ? - ? WHERE id = ?", len(amended), len(data), run.ID)
				runChunks.replace(t, run.ID, amended)
			}
			t.putRecord(record)
		}
	})
}

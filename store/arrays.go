package store

import (
	"context"
	"time"

	"commprof/analysis/centre"
)

// HeldArray is an array with tasks whose mail is held. Its key has the array's id.
type HeldArray struct {
	JobKey
	Tasks int
}

// HeldArrays lists the cluster's arrays that are still to get their digest.
func (s *Store) HeldArrays(ctx context.Context, cluster string) ([]HeldArray, error) {
	return query(ctx, s, func(array *HeldArray) []any { return []any{&array.JobID, &array.UID, &array.Tasks} },
		"SELECT array_id, uid, COUNT(*) FROM commprof_run WHERE mail_state = ? AND cluster = ? GROUP BY array_id, uid", MailHeld, cluster)
}

// ArrayRuns lists every run of an array's tasks, and of any earlier array with its id and owner.
func (s *Store) ArrayRuns(ctx context.Context, cluster string, array JobKey) ([]Run, error) {
	return s.runs(ctx, "cluster = ? AND array_id = ? AND uid = ? ORDER BY id", cluster, array.JobID, array.UID)
}

// HasUnplacedParts reports whether a user has parts of a given age whose job has no run yet.
func (s *Store) HasUnplacedParts(ctx context.Context, cluster string, uid uint32, youngest, oldest time.Duration) (bool, error) {
	return scalar[bool](ctx, s, `SELECT EXISTS (SELECT 1 FROM commprof_part AS part
		WHERE run_id IS NULL AND cluster = ? AND uid = ? AND UNIX_TIMESTAMP() - received BETWEEN ? AND ?
		AND NOT EXISTS (SELECT 1 FROM commprof_run WHERE cluster = part.cluster AND job_id = part.job_id AND end_time IS NULL)
		AND NOT EXISTS (SELECT 1 FROM commprof_component WHERE job_id = part.job_id))`,
		cluster, uid, int64(youngest.Seconds()), int64(oldest.Seconds()))
}

// Digest puts held tasks under one run's mail. If that run is one of them, its mail becomes due.
func (s *Store) Digest(ctx context.Context, carrier Run, tasks []Run) error {
	ids := make([]any, len(tasks))
	for i, task := range tasks {
		ids[i] = task.ID
	}
	return s.transact(ctx, func(t *transaction) {
		t.execIn("UPDATE commprof_run SET mail_state = IF(id = ?, ?, ?), digest_id = ?, mail_after = UNIX_TIMESTAMP() WHERE id IN ",
			ids, carrier.ID, MailDue, MailDigested, carrier.ID)
	})
}

// MailedRecords returns the records that a run's mail is about, by start: its own, or those of its digest.
// Of their Details they have only the suspension.
func (s *Store) MailedRecords(ctx context.Context, run Run) (records []centre.Record, err error) {
	column := "id"
	if run.DigestID != 0 {
		column = "digest_id"
	}
	var record centre.Record
	var packed string
	err = s.stream(ctx, append(recordFields(&record), &packed), func() error {
		record.Details = centre.Details{}
		if details, err := unpackDetails(packed); err == nil { // else the record's sums still make a mail
			record.Details.SuspendedSeconds = details.SuspendedSeconds
		}
		records = append(records, record)
		return nil
	}, "SELECT "+recordColumns+`, details FROM (SELECT cluster, job_id, start_time FROM commprof_run WHERE `+column+` = ?) AS mailed
		JOIN commprof_record USING (cluster, job_id, start_time) ORDER BY start_time, job_id`, run.ID)
	return records, err
}

package store

import (
	"context"
	"math"
	"strings"

	"commprof/analysis/centre"
)

// recordsPerFill keeps a transaction short, and what it adds to the binary log near a megabyte.
const recordsPerFill = 500

// lacksLedger is the condition for a record that an earlier release made.
func lacksLedger() string { return strings.ReplaceAll(shareColumns, ",", " +") + " = 0" }

// oldRecord has only its key, and its ledger once that is found.
type oldRecord struct {
	centre.Record
	details string
	run     *uint64 // nil if it has no profile
}

// FillLedgers gives ledgers to the next few hundred of a cluster's records that lack one, the latest first.
// A ledger comes from the details, where schemas 9 and 10 kept it, or else from the run. A record for which there is none is not written.
func (s *Store) FillLedgers(
	ctx context.Context, cluster string, ofRun func(context.Context, Run) (centre.Ledger, error),
) (count int, done bool, err error) {
	before, err := scalar[int64](ctx, s, "SELECT COALESCE(MAX(ended_before), ?) FROM commprof_ledger_progress WHERE cluster = ?",
		math.MaxInt64, cluster)
	if err != nil || before == 0 {
		return 0, err == nil, err
	}
	from, err := scalar[int64](ctx, s, `SELECT COALESCE((SELECT end_time FROM commprof_record FORCE INDEX (PRIMARY)
		WHERE cluster = ? AND end_time < ? ORDER BY end_time DESC LIMIT 1 OFFSET ?), 0)`, cluster, before, recordsPerFill)
	if err != nil {
		return 0, false, err
	}
	records, err := query(ctx, s, func(r *oldRecord) []any { return []any{&r.Cluster, &r.End, &r.JobID, &r.Start, &r.details, &r.run} },
		`SELECT cluster, end_time, job_id, start_time, details, (SELECT id FROM commprof_run AS run WHERE run.cluster = record.cluster
		   AND run.job_id = record.job_id AND run.start_time = record.start_time AND profile_bytes IS NOT NULL)
		 FROM commprof_record AS record FORCE INDEX (PRIMARY) WHERE cluster = ? AND end_time >= ? AND end_time < ? AND `+lacksLedger(),
		cluster, from, before)
	if err != nil {
		return 0, false, err
	}
	var found []centre.Record
	for _, r := range records {
		if r.Ledger = packedLedger(r.details); r.Ledger == (centre.Ledger{}) && r.run != nil {
			if r.Ledger, err = ofRun(ctx, Run{ID: *r.run, JobID: r.JobID}); err != nil {
				return 0, false, err
			}
		}
		if r.Ledger != (centre.Ledger{}) {
			found = append(found, r.Record)
		}
	}
	if err := s.transact(ctx, func(t *transaction) {
		t.setLedgers(found)
		t.exec("REPLACE INTO commprof_ledger_progress (cluster, ended_before) VALUES (?, ?)", cluster, from)
	}); err != nil {
		return 0, false, err
	}
	return len(found), from == 0, nil
}

// setLedgers passes over a record that late data has remade meanwhile.
func (t *transaction) setLedgers(records []centre.Record) {
	// The days' rows come first, as for every writer. One that retention has dropped must not come back.
	var last clusterDay
	for i := range records {
		if day := dayOf(&records[i]); day != last {
			t.exec("UPDATE commprof_record_day SET "+dayChanges+" WHERE cluster = ? AND day = ?", day.cluster, day.start)
			last = day
		}
	}
	statement := "UPDATE commprof_record SET " + strings.ReplaceAll(ledgerColumns, ",", " = ?,") +
		" = ? WHERE cluster = ? AND end_time = ? AND job_id = ? AND start_time = ? AND " + lacksLedger()
	for _, r := range records {
		t.exec(statement, append(ledgerFields(&r.Ledger), r.Cluster, r.End, r.JobID, r.Start)...)
	}
}

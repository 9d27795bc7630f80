package store

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"commprof/analysis/centre"
	"commprof/analysis/ledger"
	"commprof/profile"
	"commprof/test/rig"
)

func migrated(t *testing.T) *Store {
	s := openEmpty(t)
	_, _, err := s.Migrate(t.Context())
	rig.Check(t, err)
	return s
}

func TestTheViewEstimatesAsARecordDoes(t *testing.T) {
	s := migrated(t)
	for i, sums := range []centre.Sums{
		{CoreSeconds: 100, RankSeconds: 80, MPISeconds: 30, WaitSeconds: 10},
		{CoreSeconds: 100, RankSeconds: 400, MPISeconds: 30, WaitSeconds: 10}, // more ranks than cores
		{CoreSeconds: 100, RankSeconds: 80, MPISeconds: 30, WaitSeconds: 90},  // a trace counts the gaps between polls
		{CoreSeconds: 100}, {RankSeconds: 1}, {},
	} {
		record := centre.Record{Cluster: "c", JobID: uint32(i), Sums: sums}
		rig.Check(t, s.PutRecord(t.Context(), record))
		var got ledger.Buckets
		var asleep *float64
		rig.Check(t, s.db.QueryRow(`SELECT compute_core_seconds, mpi_wait_core_seconds, mpi_transfer_core_seconds, unknown_core_seconds,
			asleep_core_seconds FROM commprof_jobs WHERE job_id = ?`, i).
			Scan(&got.Compute, &got.MPIWait, &got.MPITransfer, &got.Unknown, &asleep))
		got.Add(record.Time().Shares, -sums.CoreSeconds)
		for _, difference := range got.All() {
			if math.Abs(*difference) > 1e-9 || asleep != nil {
				t.Fatalf("for %+v the view differs by %+v, and has %v asleep", sums, got, asleep)
			}
		}
	}
}

// If the server did not merge the view's inner queries into a panel's, each panel would read all records.
func TestTheViewIsReadByItsKey(t *testing.T) {
	s := migrated(t)
	records := make([]centre.Record, 2000)
	for i := range records {
		records[i] = centre.Record{Cluster: "c", JobID: uint32(i), End: int64(i)}
	}
	rig.Check(t, s.AddRecords(t.Context(), records))
	plan, err := scalar[string](t.Context(), s,
		"EXPLAIN FORMAT=JSON SELECT SUM(compute_core_seconds) FROM commprof_jobs WHERE cluster = 'c' AND end_time BETWEEN 5 AND 9")
	rig.Check(t, err)
	if !strings.Contains(plan, `"key": "PRIMARY"`) || !strings.Contains(plan, `"range"`) || strings.Contains(plan, "materialized") {
		t.Error(plan)
	}
}

func TestTheLedgersMigrationCanBeRepeated(t *testing.T) {
	s := migrated(t)
	rig.Check(t, s.exec(t.Context(), "DELETE FROM "+versionTable+" WHERE version_id >= 11"))
	if from, _, err := s.Migrate(t.Context()); from != 10 || err != nil {
		t.Errorf("from %d: %v", from, err)
	}
}

func TestOldRecordsGetTheirLedgersOnce(t *testing.T) {
	s, ctx := migrated(t), t.Context()
	const withProfile, withPacked, remade, all = 1, 2, 3, recordsPerFill + 10
	ofProfile, ofLateData := centre.Ledger{Shares: ledger.Buckets{Unused: 1}}, centre.Ledger{Shares: ledger.Buckets{IO: 1}, Sampled: true}
	var want []centre.Record
	for id := range uint32(all) {
		want = append(want, centre.Record{Cluster: "c", JobID: id, End: 100 + int64(id), Sums: centre.Sums{CoreSeconds: 8}})
	}
	rig.Check(t, s.AddRecords(ctx, want))
	for _, id := range []uint32{withProfile, remade} {
		run, err := s.RunOf(ctx, profile.Job{Cluster: "c", ID: id, Start: time.Unix(0, 0)})
		rig.Check(t, errors.Join(err, s.SaveResult(ctx, run, Result{Profile: []byte("p"), Record: want[id]})))
	}
	// As schema 10 packed them: the whole, the waiting's source, the shares that are unknown and computing, and the suspension.
	packed := binary.AppendUvarint(packText(packFloat(packDetails(centre.Details{}), 8), "trace"), 2)
	rig.Check(t, s.exec(ctx, "UPDATE commprof_record SET details = ? WHERE job_id = ?",
		packFloat(packFloat(packFloat(packed, 0.25), 0.75), 40), withPacked))
	want[withPacked].Ledger = centre.Ledger{Shares: ledger.Buckets{Unknown: 0.25, Compute: 0.75}, WaitSource: ledger.Traced}
	want[withPacked].Details.SuspendedSeconds, want[withProfile].Ledger, want[remade].Ledger = 40, ofProfile, ofLateData

	away := errors.New("away")
	fails := func(context.Context, Run) (centre.Ledger, error) { return centre.Ledger{}, away }
	fill := func(ofRun func(context.Context, Run) (centre.Ledger, error), wantDone bool, wantErr error) {
		t.Helper()
		if _, done, err := s.FillLedgers(ctx, "c", ofRun); done != wantDone || !errors.Is(err, wantErr) {
			t.Fatalf("done: %v, %v", done, err)
		}
	}
	fill(fails, false, nil) // the latest have no profiles
	fill(fails, false, away)
	fill(func(_ context.Context, run Run) (centre.Ledger, error) {
		if run.JobID == remade {
			rig.Check(t, s.PutRecord(ctx, want[remade]))
		}
		return ofProfile, nil
	}, true, nil)
	fill(fails, true, nil)

	var got []centre.Record
	rig.Check(t, s.EachDetailedRecord(ctx, Sight{Cluster: "c", All: true}, centre.Period{From: time.Unix(0, 0), Before: time.Now()},
		func(r *centre.Record) { got = append(got, *r) }))
	if difference := cmp.Diff(want, got); difference != "" {
		t.Error(difference)
	}
}

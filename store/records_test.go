package store_test

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"commprof/analysis/centre"
	"commprof/profile"
	"commprof/store"
	"commprof/test/database"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRecordsComeBackAsStored(t *testing.T) {
	_, db := database.Start(t)
	year := database.Year()
	want := slices.Collect(database.Records(3000, year))
	want[1].Details.SuspendedSeconds = 40
	want[0].Application, want[0].Details.Troubles = "'; DROP TABLE commprof_record; -- 😀",
		[]centre.Trouble{{Node: "n", Slow: true}, {Node: "N", FabricErrors: 1 << 63}}
	check(t, db.AddRecords(t.Context(), append(slices.Clone(want), centre.Record{Cluster: "other", End: year.From.Unix()})))

	read := func(sight store.Sight) (got []centre.Record) {
		sight.Cluster = database.Cluster
		check(t, db.EachDetailedRecord(t.Context(), sight, year, func(r *centre.Record) { got = append(got, *r) }))
		return got
	}
	if difference := cmp.Diff(want, read(store.Sight{All: true})); difference != "" {
		t.Error(difference)
	}
	owner := want[5].UID
	owned := slices.DeleteFunc(slices.Clone(want), func(r centre.Record) bool { return r.UID != owner })
	if difference := cmp.Diff(owned, read(store.Sight{Owner: owner})); difference != "" {
		t.Error(difference)
	}

	var ids []uint32
	check(t, db.EachRecord(t.Context(), database.Cluster, time.Unix(want[1].End, 0),
		time.Unix(want[4].End, 0), func(r centre.Record) error {
			ids = append(ids, r.JobID)
			return nil
		}))
	if !slices.Equal(ids, []uint32{2, 3, 4}) {
		t.Errorf("a period has the jobs %v", ids)
	}
}

func TestLateDataReplacesARecord(t *testing.T) {
	_, db := database.Start(t)
	run, err := db.RunOf(t.Context(), profile.Job{Cluster: "c", ID: 1, Start: time.Unix(10, 0)})
	check(t, err)
	save := func(end int64) []store.Day {
		record := centre.Record{
			Cluster: "c", JobID: 1, Start: 10, End: end,
			Details: centre.Details{Losses: []centre.Loss{{Finding: "a"}}, Troubles: []centre.Trouble{{}}},
		}
		check(t, db.SaveResult(t.Context(), run, store.Result{Profile: []byte("p"), Record: record, Mail: store.MailUnwanted}))
		days, err := db.RecordDays(t.Context(), "c")
		check(t, err)
		return days
	}
	first, second, moved := save(86399), save(86399), save(86400)
	if len(second) != 1 || second[0].Records != 1 || !second[0].Changed.After(first[0].Changed) ||
		time.Since(first[0].Changed).Abs() > time.Hour {
		t.Errorf("%+v became %+v", first, second)
	}
	if len(moved) != 2 || moved[0].Records != 0 || moved[1].Records != 1 ||
		moved[1].Start.Unix() != 86400 || !moved[0].Changed.After(second[0].Changed) {
		t.Errorf("after a move to the next day: %+v", moved)
	}
}

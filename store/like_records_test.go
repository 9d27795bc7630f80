package store_test

import (
	"slices"
	"testing"

	"commprof/analysis/centre"
	"commprof/test/database"
)

func TestLikeRecordsAreTheOwnersEarlierOnes(t *testing.T) {
	_, db := database.Start(t)
	own := centre.Record{Cluster: "c", JobID: 1, UID: 7, End: 1e9, Application: "app", Sums: centre.Sums{Ranks: 4}}
	records := []centre.Record{own}
	for _, change := range []func(*centre.Record){
		func(r *centre.Record) { r.End -= 100 }, func(*centre.Record) {},
		func(r *centre.Record) { r.UID++ }, func(r *centre.Record) { r.Cluster = "d" }, func(r *centre.Record) { r.Ranks++ },
		func(r *centre.Record) {
			r.Application = "other"
		}, func(r *centre.Record) { r.End += 100 }, func(r *centre.Record) { r.End -= 1e8 },
	} {
		record := own
		record.JobID, record.End = uint32(len(records)+1), own.End-10
		change(&record)
		records = append(records, record)
	}
	check(t, db.AddRecords(t.Context(), records))
	like, err := db.LikeRecords(t.Context(), own)
	check(t, err)
	var ids []uint32
	for _, record := range like {
		ids = append(ids, record.JobID)
	}
	if !slices.Equal(ids, []uint32{3, 2}) {
		t.Errorf("the jobs are %v", ids)
	}
}

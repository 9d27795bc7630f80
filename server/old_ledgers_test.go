package server

import (
	"log/slog"
	"testing"
	"time"

	"commprof/analysis/centre"
	"commprof/profile"
	"commprof/store"
	"commprof/test/database"
	"commprof/test/rig"
)

func TestADamagedProfileHoldsUpNoOtherLedger(t *testing.T) {
	settings, db := database.Start(t)
	ctx := t.Context()
	for id := range uint32(2) {
		job := profile.Job{Cluster: database.Cluster, ID: id + 1, CPUs: 1, Start: time.Unix(1000, 0), End: time.Unix(1100, 0)}
		world := &profile.World{Size: 1, Ranks: []profile.Rank{{Finished: true, Run: time.Minute}}}
		data, err := (&profile.Profile{Job: job, Worlds: []*profile.World{world}}).Encode()
		rig.Check(t, err)
		if id == 0 {
			data = []byte("damaged")
		}
		run, err := db.RunOf(ctx, job)
		rig.Check(t, err)
		rig.Check(t, db.SaveResult(ctx, run, store.Result{Profile: data, Record: centre.Bare(job)}))
	}
	before, err := db.RecordDays(ctx, database.Cluster)
	rig.Check(t, err)
	rig.Check(t, newTask(settings, db, slog.New(slog.DiscardHandler)).fillingLedgers()(ctx))

	var computing []float64
	rig.Check(t, db.EachRecord(ctx, database.Cluster, time.Unix(0, 0), time.Now(), func(r centre.Record) error {
		computing = append(computing, r.Ledger.Shares.Compute)
		return nil
	}))
	if len(computing) != 2 || computing[0] != 0 || computing[1] != 0.6 {
		t.Errorf("the shares of computing are %v", computing)
	}
	if after, err := db.RecordDays(ctx, database.Cluster); err != nil || !after[0].Changed.After(before[0].Changed) {
		t.Errorf("an export would not see the change: %+v became %+v, %v", before, after, err)
	}
}

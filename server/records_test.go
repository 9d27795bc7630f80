package server

import (
	"log/slog"
	"testing"
	"time"

	"commprof/analysis/centre"
	"commprof/analysis/summary"
	"commprof/internal/config"
	"commprof/profile"
	"commprof/store"
	"commprof/test/database"
	"commprof/test/rig"
)

func TestAFailedAnalysisCostsOnlyItsFigures(t *testing.T) {
	settings, db := database.Start(t)
	ctx, log := t.Context(), slog.New(slog.DiscardHandler)
	m := &merger{task: newTask(settings, db, log)}
	m.analyse = func(*profile.Profile, config.Advice) *summary.Report { panic("a rule divided by zero") }
	job := profile.Job{Cluster: database.Cluster, ID: 1, CPUs: 36, Start: time.Unix(1000, 0), End: time.Unix(1100, 0)}
	run, err := db.RunOf(ctx, job)
	rig.Check(t, err)
	world := &profile.World{Program: "app", Size: 1, Ranks: []profile.Rank{{Finished: true, Run: time.Minute}}}
	rig.Check(t, m.save(ctx, run, &profile.Profile{Job: job, Worlds: []*profile.World{world}}, nil, true))

	stored := func() (record centre.Record) {
		rig.Check(t, db.EachRecord(ctx, database.Cluster, job.Start, time.Now(), func(r centre.Record) error { record = r; return nil }))
		return record
	}
	if record := stored(); record.CoreSeconds != 3600 || record.TopFinding != "unknown" || record.MPIJobs != 0 {
		t.Errorf("%+v", record)
	}
	if count, err := Rebuild(ctx, settings, db, job.End, log); count != 1 || err != nil || stored().Application != "app" {
		t.Errorf("a rebuild gave %d, %v, %+v", count, err, stored())
	}

	rig.Check(t, db.SaveResult(ctx, run, store.Result{Profile: []byte("damaged"), Record: stored()}))
	if count, err := Rebuild(ctx, settings, db, job.End, log); count != 1 || err != nil || stored().Jobs != 1 {
		t.Errorf("a damaged profile gave %d, %v, %+v", count, err, stored())
	}
}

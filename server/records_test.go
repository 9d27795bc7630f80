package server

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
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

func TestARebuildTellsAStoredJobOfItsSuspension(t *testing.T) {
	settings, db := database.Start(t)
	ctx, log := t.Context(), slog.New(slog.DiscardHandler)
	// This sacct answers with whatever delimiter it is given.
	settings.Slurm.BinDir = t.TempDir()
	rig.Check(t, os.WriteFile(filepath.Join(settings.Slurm.BinDir, "sacct"), []byte(`#!/bin/sh
		for word; do case $word in --delimiter=*) delimiter=${word#*=} ;; esac; done
		echo '1~1~0~root~a~b~c~COMPLETED~0:0~n~1~2~1000~1100~00:00:40~120~~~~~' | sed "s/~/$delimiter/g"`), 0o700))
	job := profile.Job{Cluster: database.Cluster, ID: 1, CPUs: 2, Start: time.Unix(1000, 0), End: time.Unix(1100, 0)}
	run, err := db.RunOf(ctx, job)
	rig.Check(t, err)
	rig.Check(t, (&merger{task: newTask(settings, db, log)}).save(ctx, run, &profile.Profile{Job: job}, nil, true))
	_, err = Rebuild(ctx, settings, db, job.End, log)
	rig.Check(t, err)
	data, err := db.ReadProfile(ctx, run)
	rig.Check(t, err)
	stored, err := profile.Decode(bytes.NewReader(data))
	if err != nil || stored.Job.CoreSeconds() != 120 || stored.Job.Suspended != 40*time.Second {
		t.Errorf("%+v, %v", stored, err)
	}
}

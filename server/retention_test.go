package server

import (
	"bytes"
	"database/sql"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"commprof/internal/config"
	"commprof/profile"
	"commprof/profile/reason"
	"commprof/store"
	"commprof/test/database"
	"commprof/test/rig"
)

func TestWhatTheDatabaseHasNoRoomForIsKept(t *testing.T) {
	settings, _ := database.Start(t)
	ctx, folder := t.Context(), filepath.Join(t.TempDir(), "archive")
	settings.Database.ArchiveDir = folder
	db, err := store.Open(settings.Database, settings.Database.Server, 4)
	rig.Check(t, err)
	defer db.Close()
	s := site{t, &merger{task: newTask(settings, db, slog.New(slog.DiscardHandler))}}
	files := func() int {
		found, _ := filepath.Glob(filepath.Join(folder, "*", "*", "*", "*"))
		return len(found)
	}

	runs := s.history(4, 3, 2)
	job, traced := s.job(4, 1)
	parts, _ := s.reportTraced(job, 1)
	rig.Check(t, errors.Join(s.finish(ctx, job, parts, waits{}), db.RecordMailAttempt(ctx, traced, store.MailSent, 0)))
	traces, err := db.ReadTraces(ctx, traced)
	rig.Check(t, err)
	runs = append(runs, traced)
	rules := config.Defaults().Retention
	if rules.StoreLimit != 0 || rules.TraceStoreLimit != 0 {
		t.Errorf("by default, jobs are deleted for their size: %+v", rules)
	}

	rules.DatabaseShare = 1
	rig.Check(t, os.WriteFile(folder, nil, 0o600)) // so that nothing can move
	if s.settings.Retention = rules; s.task.retain(ctx) == nil || len(s.problems(ctx)) == 0 {
		t.Error("a full store is silent")
	}
	rig.Check(t, os.Remove(folder))
	meanwhile, lean := s.job(5, 0)
	rig.Check(t, s.finish(ctx, meanwhile, []store.Part{s.report(meanwhile, 0, 1)}, waits{}))
	if stored := s.stored(lean); stored.Worlds[0].Ranks[0].Calls[0].Count != 7 || len(stored.Worlds[0].Ranks[0].Timeline.InMPI) > 0 ||
		!slices.ContainsFunc(stored.Gaps, func(gap profile.Gap) bool { return gap.Code == reason.StoreFull.Code }) {
		t.Errorf("a full store took %+v", stored)
	}

	rules.DatabaseShare = s.now(traced).ProfileBytes + s.now(lean).ProfileBytes
	if got := s.retain(rules, runs); got != "PPPP" || files() < 3 || files() > 4 || len(s.problems(ctx)) > 0 {
		t.Errorf("past the share: %s, with %d files and %v", got, files(), s.problems(ctx))
	}
	rules.DatabaseShare = 1
	s.retain(rules, runs)
	if moved, err := db.ReadTraces(ctx, traced); !bytes.Equal(moved, traces) || files() != 6 {
		t.Errorf("%d of %d bytes of traces are left, among %d files: %v", len(moved), len(traces), files(), err)
	}
	if count, err := Rebuild(ctx, settings, db, time.Unix(0, 0), s.log); count != 5 || err != nil {
		t.Errorf("%d records were rebuilt: %v", count, err)
	}

	s.checkLateDataJoinsTheArchive(rules, runs)

	unusable := s.report(profile.Job{Cluster: settings.Cluster, ID: 6}, 0, 1)
	root, err := sql.Open("mysql", "root@unix("+settings.Database.Address+")/test")
	rig.Check(t, errors.Join(err, db.SetAside(ctx, []store.Part{unusable})))
	defer func() { _ = root.Close() }()
	_, err = root.Exec("UPDATE commprof_part SET received = received - 400 * 86400")
	rig.Check(t, err)
	s.retain(rules, runs)
	if data, err := db.ReadPart(ctx, unusable); len(data) == 0 || files() != 7 {
		t.Errorf("an old part that was set aside has %d bytes, among %d files: %v", len(data), files(), err)
	}

	rules.ProfileDays = 2.5
	if got := s.retain(rules, runs); got != "rrPP" || files() != 4 {
		t.Errorf("past their days: %s, with %d files", got, files())
	}
}

func (s site) checkLateDataJoinsTheArchive(rules config.Retention, runs []store.Run) {
	t, ctx := s.T, s.Context()
	first := s.stored(runs[0]).Job
	late := s.report(first, 0, 1)
	late.ID += " again"
	data, err := (&profile.Profile{Gaps: []profile.Gap{{Reason: reason.PartDamaged}}}).Encode()
	rig.Check(t, errors.Join(err, s.db.PutPart(ctx, late, data), s.finish(ctx, first, []store.Part{late}, waits{})))
	for range 2 { // in the database, and in the archive again
		if stored := s.stored(runs[0]); len(stored.Worlds) != 1 || !slices.Contains(stored.Gaps, profile.Gap{Reason: reason.PartDamaged}) {
			t.Errorf("with late data: %+v", stored)
		}
		s.retain(rules, runs)
	}
}

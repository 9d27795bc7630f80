package store

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"commprof/analysis/centre"
	"commprof/profile"
	"commprof/test/rig"
)

// namesNoJob are the only tables that may be the same with and without a user's jobs. A new table belongs here, or in fillWith.
var namesNoJob = []string{
	"commprof.commprof_schema_version", "commprof.commprof_heartbeat", "commprof_live.commprof_heartbeat", "commprof.commprof_usage_day",
	"commprof.commprof_search", "commprof.commprof_feed", "commprof.commprof_deleted", "commprof.commprof_switched_off",
	"commprof.commprof_ledger_progress",
}

// contents gives the rows of every table, and the archive's files.
func (s site) contents() map[string][]string {
	root := &Store{db: s.server.Root}
	tables, err := query(s.t.Context(), root, func(table *[2]string) []any { return []any{&table[0], &table[1]} },
		`SELECT CONCAT(table_schema, '.', table_name), GROUP_CONCAT('QUOTE(HEX(', column_name, '))' ORDER BY ordinal_position)
		 FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
		 WHERE table_schema LIKE 'commprof%' AND table_type = 'BASE TABLE' AND column_name <> 'changed' AND ordinal_position < 20
		 GROUP BY table_schema, table_name`)
	rig.Check(s.t, err)
	contents := map[string][]string{"files": nil}
	for _, table := range tables {
		if !slices.Contains(namesNoJob, table[0]) {
			contents[table[0]], err = query(s.t.Context(), root, func(row *string) []any { return []any{row} },
				"SELECT CONCAT_WS(' ', "+table[1]+") FROM "+table[0]+" ORDER BY 1")
			rig.Check(s.t, err)
		}
	}
	rig.Check(s.t, filepath.WalkDir(s.ArchiveDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			contents["files"] = append(contents["files"], path)
		}
		return err
	}))
	return contents
}

func (s site) send(db *Store, job profile.Job, subject string) Part {
	part := Part{ID: fmt.Sprint(job.ID, job.Start.Unix(), subject), Cluster: "c", JobID: job.ID, UID: job.UID, At: job.Start.Unix()}
	rig.Check(s.t, db.PutPart(s.t.Context(), part, []byte(subject)))
	return part
}

// finish stores a run with something in each of its tables.
func (s site) finish(db *Store, job profile.Job) Run {
	run, err := db.RunOf(s.t.Context(), job)
	record := centre.Bare(job)
	record.Details.Losses, record.Details.Troubles = []centre.Loss{{Finding: "f"}}, []centre.Trouble{{Node: "n"}}
	rig.Check(s.t, errors.Join(err, db.SaveResult(s.t.Context(), run, Result{
		Profile: []byte("whole"), Base: []byte("base"), Traces: []byte("traces"), Record: record, Components: job.Components,
		Parts: []Part{s.send(db, job, "merged")}, Mail: MailDue,
	})))
	return run
}

func jobOf(uid, id uint32, displayID string, start int64) profile.Job {
	return profile.Job{Cluster: "c", ID: id, DisplayID: displayID, UID: uid, Start: time.Unix(start, 0), End: time.Unix(start+10, 0)}
}

// fillWith gives a user an array (first), a requeued job (+10), a heterogeneous one (+20), one that runs (+30), and a lone part (+40).
func (s site) fillWith(db *Store, uid, first uint32) {
	t, ctx := s.t, s.t.Context()
	s.finish(db, jobOf(uid, first, fmt.Sprint(first, "_2"), 100))
	s.finish(db, jobOf(uid, first+10, fmt.Sprint(first+10), 100))
	rig.Check(t, db.SetAside(ctx, []Part{s.send(db, jobOf(uid, first+10, "", 100), "old and damaged")}))
	_, profilesErr := db.ArchiveProfiles(ctx, "c", 0)
	_, tracesErr := db.ArchiveTraces(ctx, "c", 0)
	rig.Check(t, errors.Join(profilesErr, tracesErr, db.ArchiveSetAside(ctx, "c", time.Now().Add(time.Hour))))

	s.finish(db, jobOf(uid, first+1, fmt.Sprint(first, "_1"), 100))
	s.finish(db, jobOf(uid, first+10, fmt.Sprint(first+10), 200))
	mixed := jobOf(uid, first+20, fmt.Sprint(first+20, "+0"), 100)
	mixed.Components = []profile.Component{{ID: first + 21, DisplayID: fmt.Sprint(first+20, "+1")}}
	s.finish(db, mixed)
	s.send(db, jobOf(uid, first+21, "", 100), "late")
	s.send(db, jobOf(uid, first+40, "", time.Now().Unix()+200), "clock ahead")

	running := jobOf(uid, first+30, fmt.Sprint(first+30), 100)
	_, err := db.RunOf(ctx, running)
	snapshots := []Snapshot{{SnapshotKey{"c", running.ID, uid, FullSnapshot, "n", 1}, 100, time.Now(), []byte("so far")}}
	older := &LiveWriter{Database: s.Database}
	older.loggedUntil.Store(time.Now().Add(time.Hour).Unix())
	rig.Check(t, errors.Join(err, older.PutSnapshots(ctx, snapshots), (&LiveWriter{Database: s.Database}).PutSnapshots(ctx, snapshots)))
}

func TestADeletionLeavesEveryTableAsIfTheJobsHadNeverRun(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t), t.Context()
	s.ArchiveDir = t.TempDir()
	db := s.open(s.Server)
	_, _, err := db.Migrate(ctx)
	rig.Check(t, err)
	s.fillWith(db, 1, 100)
	_, profilesErr := db.ArchiveProfiles(ctx, "c", 0) // or the next user's turn would
	_, tracesErr := db.ArchiveTraces(ctx, "c", 0)
	rig.Check(t, errors.Join(profilesErr, tracesErr, db.SetOptedOut(ctx, "c", 1, true)))
	before := s.contents()
	isAsBefore := func(when string) {
		t.Helper()
		if difference := cmp.Diff(before, s.contents()); difference != "" {
			t.Errorf("%s: %s", when, difference)
		}
	}

	s.fillWith(db, 2, 200)
	rig.Check(t, db.SetOptedOut(ctx, "c", 2, true))
	for table, rows := range s.contents() {
		if slices.Equal(rows, before[table]) {
			t.Errorf("this test puts nothing into %s, so it cannot tell whether a deletion clears that", table)
		}
	}
	held, err := db.HeldOfUser(ctx, "c", 2)
	rig.Check(t, errors.Join(err, db.Delete(ctx, Deletion{Cluster: "c", Runs: held, Users: []uint32{2}})))
	isAsBefore("after a user's deletion")

	s.fillWith(db, 3, 300)
	merging, err := db.RunOf(ctx, jobOf(3, 330, "330", 100))
	rig.Check(t, err)
	deletion := Deletion{Cluster: "c", Arrays: []JobKey{{300, 3}}}
	for id, runs := range map[string]int{"300": 2, "310": 2, "320+1": 1, "330": 1, "340": 1, "0": 0, "30": 0} {
		if held, err = db.HeldOfJob(ctx, "c", id); len(held) != runs || err != nil {
			t.Errorf("job %s has %+v: %v", id, held, err)
		}
		deletion.Runs = append(deletion.Runs, held...)
	}
	rig.Check(t, db.Delete(ctx, deletion))
	isAsBefore("after the deletion of jobs")

	if err := db.SaveResult(ctx, merging, Result{Profile: []byte("whole")}); !errors.Is(err, ErrDeleted) {
		t.Errorf("a merge that was under way gave %v", err)
	}
	for _, late := range []profile.Job{jobOf(2, 999, "999", 100), jobOf(3, 302, "300_3", 100), jobOf(3, 310, "310", 50)} {
		if _, err := db.RunOf(ctx, late); !errors.Is(err, ErrDeleted) {
			t.Errorf("job %s came back: %v", late.DisplayID, err)
		}
	}
	s.send(db, jobOf(2, 999, "", 100), "unmatched")
	s.send(db, jobOf(3, 321, "", 100), "of a component")
	pulse := Snapshot{SnapshotKey{"c", 330, 3, PulseSnapshot, "n", 1}, 100, time.Now(), []byte("last")}
	rig.Check(t, errors.Join((&LiveWriter{Database: s.Database}).PutSnapshots(ctx, []Snapshot{pulse}), db.DropDeleted(ctx, "c")))
	isAsBefore("after late data")

	later := time.Now().Unix() + 60
	for _, job := range []profile.Job{jobOf(2, 998, "998", later), jobOf(3, 310, "310", later), jobOf(4, 310, "310", 50)} {
		s.send(db, job, "wanted")
		rig.Check(t, db.DropDeleted(ctx, "c"))
		_, err := db.RunOf(ctx, job)
		if parts, _ := db.PendingParts(ctx, "c", JobKey{job.ID, job.UID}); len(parts) != 1 || err != nil {
			t.Errorf("a later job or a stranger's was taken for deleted: %+v, %v", job, err)
		}
	}
}

func TestAnArraysMailOutlivesTheTaskThatCarriedIt(t *testing.T) {
	t.Parallel()
	db, ctx := openEmpty(t), t.Context()
	_, _, err := db.Migrate(ctx)
	rig.Check(t, err)
	tasks := []Run{site{t: t}.finish(db, jobOf(1, 6, "5_1", 100)), site{t: t}.finish(db, jobOf(1, 5, "5_2", 100))}
	held, err := db.HeldOfJob(ctx, "c", "5_1")
	rig.Check(t, errors.Join(err, db.Digest(ctx, tasks[0], tasks), db.Delete(ctx, Deletion{Cluster: "c", Runs: held})))
	if arrays, err := db.HeldArrays(ctx, "c"); len(arrays) != 1 || arrays[0].Tasks != 1 {
		t.Errorf("%+v, %v", arrays, err)
	}
}

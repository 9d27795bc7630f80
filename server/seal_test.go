package server

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"commprof/internal/seal"
	"commprof/store"
	"commprof/test/rig"
)

// A node has sealed to a key that the configuration no longer names.
func missingKey(s site) {
	private, database, ctx := seal.NewKey(), s.settings.Database, s.Context()
	database.PublicKey, database.PrivateKeyFile = seal.Parse("", private, nil).Newest, filepath.Join(s.TempDir(), "key")
	db, err := store.Open(database, database.Server, 4)
	rig.Check(s.T, err)
	defer db.Close()
	job, run := s.job(1, 0)
	broken := store.Part{ID: "broken", Cluster: job.Cluster, JobID: job.ID, Node: "n2", At: job.Start.Unix()}
	data, err := seal.To(database.PublicKey, "another job", []byte("data"))
	rig.Check(s.T, errors.Join(err, s.db.PutPart(ctx, broken, data)))
	s.report(job, 0, 2)
	s.db, s.settings.Server.Deadline = db, 0
	s.report(job, 1, 2)
	advance := func() error {
		return s.advance(ctx, pendingJob{PendingJob: store.PendingJob{JobKey: store.JobKey{JobID: 1}}, waits: waits{}}, records{1: {job}})
	}
	for range mostCrashes + 2 {
		if err := advance(); !errors.Is(err, seal.ErrNoKey) || !strings.Contains(err.Error(), database.PrivateKeyFile) {
			s.Fatal(err)
		}
	}
	old := store.Snapshot{Taken: time.Now().Add(-2 * partMemory), At: job.Start.Unix(), Data: data}
	old.SnapshotKey = store.SnapshotKey{Cluster: job.Cluster, JobID: job.ID, Kind: store.FullSnapshot}
	writer := &store.LiveWriter{Database: database}
	writer.Database.Collector = database.Server
	rig.Check(s.T, errors.Join(writer.PutSnapshots(ctx, []store.Snapshot{old}), s.expireParts(ctx)))
	if _, err := s.db.Snapshots(ctx, job, store.FullSnapshot); !errors.Is(err, seal.ErrNoKey) {
		s.Errorf("retention took a snapshot that waits: %v", err)
	}
	backlog, err := s.db.Backlog(ctx, job.Cluster)
	if backlog.PendingParts != 3 || s.now(run).Stored || len(s.problems(ctx)) != 1 {
		s.Errorf("without the key: %+v, %q, %v", backlog, s.problems(ctx), err)
	}
	rig.Check(s.T, errors.Join(os.WriteFile(database.PrivateKeyFile, []byte(private), 0o600), advance()))
	backlog, err = s.db.Backlog(ctx, job.Cluster)
	if backlog.PendingParts != 0 || backlog.SetAsideParts != 1 || s.records()[0].Ranks != 2 || len(s.problems(ctx)) > 0 {
		s.Errorf("with it: %+v, %q, %v", backlog, s.problems(ctx), err)
	}
}

package store

import (
	"bytes"
	"crypto/rand"
	"errors"
	"testing"
	"time"

	"commprof/analysis/centre"
	"commprof/internal/config"
	"commprof/profile"
	"commprof/test/mysqld"
	"commprof/test/rig"
)

// openEmpty starts a real server, with a packet limit that only chunks fit in.
func openEmpty(t *testing.T) *Store {
	server := mysqld.Start(t, "--max-allowed-packet=2M")
	s, err := Open(config.Database{Address: server.Socket, Name: "test"}, config.Account{User: "root"}, 2)
	rig.Check(t, err)
	t.Cleanup(s.Close)
	return s
}

func TestMigrations(t *testing.T) {
	s, ctx := openEmpty(t), t.Context()
	if err := s.CheckSchema(ctx); !errors.Is(err, ErrWrongSchema) {
		t.Errorf("an empty schema gave %v", err)
	}
	files, err := migrations.ReadDir("migrations")
	rig.Check(t, err)
	latest := int64(len(files))
	for _, wantFrom := range []int64{0, latest} {
		if from, to, err := s.Migrate(ctx); from != wantFrom || to != latest || err != nil {
			t.Fatalf("from %d to %d: %v", from, to, err)
		}
	}
	rig.Check(t, s.CheckSchema(ctx))

	// Our tables may lie in Slurm's schema, where slurmdbd objects to case-sensitive columns.
	var strays int
	rig.Check(t, s.db.QueryRow(`SELECT COUNT(*) FROM information_schema.columns WHERE table_schema = 'test'
		AND (table_name NOT LIKE 'commprof\_%' OR collation_name NOT LIKE '%\_ci')`).Scan(&strays))
	if strays != 0 {
		t.Errorf("%d columns are unprefixed or case-sensitive", strays)
	}

	_, err = s.db.Exec("INSERT INTO " + versionTable + " (version_id, is_applied) VALUES (99, 1)")
	rig.Check(t, err)
	if _, _, err := s.Migrate(ctx); !errors.Is(err, ErrWrongSchema) {
		t.Errorf("a newer schema gave %v", err)
	}
}

func TestFromPartToMail(t *testing.T) {
	s, ctx := openEmpty(t), t.Context()
	_, _, err := s.Migrate(ctx)
	rig.Check(t, err)
	big := make([]byte, 5*chunkSize+1)
	_, _ = rand.Read(big)
	part := Part{ID: "p1", Cluster: "c", JobID: 1<<32 - 1, UID: 7, Node: "n'; --", At: 100}
	pending := func(cluster string) int {
		jobs, err := s.PendingJobs(ctx, cluster)
		rig.Check(t, err)
		return len(jobs)
	}

	rig.Check(t, s.PutPart(ctx, part, big))
	rig.Check(t, s.PutPart(ctx, part, []byte("a repeat")))
	parts, err := s.PendingParts(ctx, "c", JobKey{part.JobID, part.UID})
	rig.Check(t, err)
	if data, err := s.ReadPart(ctx, part); err != nil || !bytes.Equal(data, big) ||
		len(parts) != 1 || parts[0] != part || pending("other") != 0 {
		t.Fatalf("%d bytes, %v, %+v", len(data), err, parts)
	}

	job := profile.Job{Cluster: "c", ID: part.JobID, DisplayID: "5_2", UID: 7, Start: time.Unix(90, 0)}
	run, err := s.RunOf(ctx, job)
	rig.Check(t, err)
	rig.Check(t, s.SetMailTo(ctx, run, "\xff😀"))
	result := Result{Profile: big, Record: centre.Record{Cluster: "c", JobID: job.ID, Start: 90, End: 120}, Parts: parts, Mail: MailDue}
	rig.Check(t, s.SaveResult(ctx, run, result))
	rig.Check(t, s.PutPart(ctx, part, big)) // a node that crashed before it cleared its spool
	if s.SaveResult(ctx, run, Result{Profile: []byte("twice"), Parts: parts}) == nil {
		t.Error("a part was merged twice")
	}
	if data, err := s.ReadProfile(ctx, run); err != nil || !bytes.Equal(data, big) || pending("c") != 0 {
		t.Errorf("%d bytes, %v, %d pending", len(data), err, pending("c"))
	}

	due := func() []Run {
		runs, err := s.DueMail(ctx, "c", 10)
		rig.Check(t, err)
		return runs
	}
	if runs := due(); len(runs) != 1 || runs[0].MailTo.String != "\xff😀" || !runs[0].Stored {
		t.Errorf("due: %+v", runs)
	}
	rig.Check(t, s.RecordMailAttempt(ctx, run, MailDue, time.Hour))
	if len(due()) != 0 {
		t.Error("a mail is due during its pause")
	}
	rig.Check(t, s.RecordMailAttempt(ctx, run, MailSent, 0))
	rig.Check(t, s.SaveResult(ctx, run, Result{Profile: []byte("late"), Mail: MailDue}))
	if len(due()) != 0 {
		t.Error("late data made a second mail due")
	}
}

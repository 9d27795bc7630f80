package store

import (
	"fmt"
	"testing"
	"time"

	"commprof/analysis/centre"
	"commprof/profile"
	"commprof/test/rig"
)

// The cluster's tests cover these statements on MariaDB. This one brings them to MySQL too.
func TestFromAnArraysPartsToItsDigest(t *testing.T) {
	s, ctx := openEmpty(t), t.Context()
	_, _, err := s.Migrate(ctx)
	rig.Check(t, err)
	uploads := []Upload{
		{Part{ID: "a", Cluster: "c", JobID: 6, UID: 7}, []byte("a")}, {Part{ID: "b", Cluster: "c", JobID: 7, UID: 7}, []byte("b")},
	}
	for _, isNew := range []bool{true, false} {
		if stored, err := s.PutParts(ctx, uploads); stored != isNew || err != nil {
			t.Fatalf("stored: %v, %v", stored, err)
		}
	}
	for task, upload := range uploads {
		job := profile.Job{
			Cluster: "c", ID: upload.JobID, DisplayID: fmt.Sprint("5_", task), UID: 7, Start: time.Unix(10, 0), End: time.Unix(20, 0),
		}
		run, err := s.RunOf(ctx, job)
		rig.Check(t, err)
		rig.Check(t, s.SaveResult(ctx, run, Result{
			Profile: []byte("whole"), Base: upload.Data, Record: centre.Bare(job),
			Parts: []Part{upload.Part}, ByPolicy: true, Mail: MailHeld,
		}))
		if base, err := s.ReadBase(ctx, run); string(base) != upload.ID || err != nil {
			t.Errorf("the base is %q: %v", base, err)
		}
	}

	held, err := s.HeldArrays(ctx, "c")
	if len(held) != 1 || held[0] != (HeldArray{JobKey{5, 7}, 2}) {
		t.Fatalf("%+v, %v", held, err)
	}
	tasks, err := s.ArrayRuns(ctx, "c", held[0].JobKey)
	rig.Check(t, err)
	rig.Check(t, s.Digest(ctx, tasks[0], tasks))
	due, err := s.DueMail(ctx, "c", 9)
	if len(due) != 1 {
		t.Fatalf("%+v, %v", due, err)
	}
	if records, err := s.MailedRecords(ctx, due[0]); len(records) != 2 {
		t.Errorf("the digest has %+v: %v", records, err)
	}
	rig.Check(t, s.RecordMailAttempt(ctx, due[0], MailSent, 0))
	if count, err := s.UnaskedMails(ctx, "c", 7); count != 1 {
		t.Errorf("%d unasked mails: %v", count, err)
	}
	for _, want := range []bool{true, true, false} {
		rig.Check(t, s.SetOptedOut(ctx, "c", 7, want))
		if out, err := s.OptedOut(ctx, "c", 7); out != want || err != nil {
			t.Errorf("opted out: %v, %v", out, err)
		}
	}
}

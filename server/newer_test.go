package server

import (
	"errors"
	"strings"
	"time"

	"commprof/analysis/centre"
	"commprof/profile"
	"commprof/store"
	"commprof/test/rig"
)

const newerData = "commprof profile 99\nwhatever a later release writes"

func newerPart(s site) {
	job, run := s.job(1, 0)
	newer := store.Part{ID: "newer", Cluster: job.Cluster, JobID: job.ID, Node: "n1", At: job.Start.Unix()}
	rig.Check(s.T, s.db.PutPart(s.Context(), newer, []byte(newerData)))
	parts := []store.Part{s.report(job, 0, 2), newer}
	s.settings.Server.Deadline = 0
	for range mostCrashes + 2 {
		if err := s.finish(s.Context(), job, parts, waits{}); !errors.Is(err, profile.ErrNewer) || !strings.Contains(err.Error(), "n1") {
			s.Fatal(err)
		}
	}
	pending, err := s.db.PendingParts(s.Context(), job.Cluster, store.JobKey{JobID: job.ID})
	if now := s.now(run); len(pending) != 2 || now.Stored || now.Begun != 0 || err != nil {
		s.Errorf("%d parts wait for the upgrade: %+v, %v", len(pending), now, err)
	}
}

// The server has been downgraded.
func newerProfile(s site) {
	job, run := s.job(1, 0)
	record := centre.Bare(job)
	record.Application = "known"
	rig.Check(s.T, s.db.SaveResult(s.Context(), run, store.Result{Profile: []byte(newerData), Record: record, Mail: store.MailSent}))
	if _, err := Rebuild(s.Context(), s.settings, s.db, time.Unix(0, 0), s.log); !errors.Is(err, profile.ErrNewer) ||
		s.records()[0].Application != "known" {
		s.Errorf("a rebuild left %+v, %v", s.records(), err)
	}
	err := s.finish(s.Context(), job, []store.Part{s.report(job, 0, 1)}, waits{})
	if kept, _ := s.db.ReadProfile(s.Context(), run); !errors.Is(err, profile.ErrNewer) || string(kept) != newerData || s.pending() != 1 {
		s.Errorf("a late part left %q, %v", kept, err)
	}
}

package server

import (
	"os"
	"time"

	"commprof/analysis/summary"
	"commprof/internal/config"
	"commprof/profile"
	"commprof/report/mail"
	"commprof/store"
	"commprof/test/rig"
)

// sentBy tries a run's mail, and returns what the mail system got.
func (s site) sentBy(run store.Run) string {
	shell := rig.NewShell(s.T)
	program := shell.Write("sendmail", "#!/bin/sh\ncat >\"$0.got\"")
	sender := &sender{task: s.task, mailer: mail.New(config.Mail{From: "commprof", Domain: "site.test", Sendmail: program})}
	rig.Check(s.T, sender.attend(s.Context(), s.now(run)))
	got, _ := os.ReadFile(program + ".got")
	return string(got)
}

func failedAnalysis(s site) {
	s.analyse = func(*profile.Profile, config.Advice) *summary.Report { panic("a fault") }
	job, run := s.job(1, 0)
	job.User = "ann"
	rig.Check(s.T, s.finish(s.Context(), job, []store.Part{s.report(job, 0, 1)}, waits{}))
	rig.CheckContains(s.T, s.sentBy(run), "To: <ann@site.test>", "could not analyse it")
}

// The notice is being sent as the data comes.
func reportOvertakesNotice(s site) {
	s.settings.Server.Deadline = 0
	job, run := s.job(1, 0)
	job.User = "ann"
	rig.Check(s.T, s.finish(s.Context(), job, nil, waits{}))
	notice := s.now(run)
	rig.Check(s.T, s.finish(s.Context(), job, []store.Part{s.report(job, 0, 2)}, waits{}))
	rig.Check(s.T, s.db.RecordMailAttempt(s.Context(), notice, store.MailSent, 0))
	rig.CheckContains(s.T, s.sentBy(run), "[incomplete]")
	rig.Check(s.T, s.finish(s.Context(), job, []store.Part{s.report(job, 1, 2)}, waits{}))
	if again := s.sentBy(run); !notice.Unheard || again != "" {
		s.Errorf("%+v, and later data caused a mail of %d bytes", notice, len(again))
	}
}

// Its owner has a part that accounting never places.
func arrayWithAStrayPart(s site) {
	now := time.Now().Truncate(time.Second)
	task := profile.Job{Cluster: s.settings.Cluster, ID: 6, DisplayID: "5_1", State: "COMPLETED", Start: now.Add(-time.Minute), End: now}
	run, err := s.db.RunOf(s.Context(), task)
	rig.Check(s.T, err)
	rig.Check(s.T, s.db.SetMailTo(s.Context(), run, ""))
	rig.Check(s.T, s.finish(s.Context(), task, []store.Part{s.report(task, 0, 1)}, waits{}))
	s.report(profile.Job{Cluster: s.settings.Cluster, ID: 99}, 0, 1)
	array := store.JobKey{JobID: 5}
	closer := &arrayCloser{task: s.task, watched: map[store.JobKey]*arrayWatch{array: {ended: time.Now().Add(-arraySettling)}}}
	s.settings.Server.Deadline = arraySettling
	rig.Check(s.T, closer.close(s.Context(), array, nil, nil))
	if state := s.now(run).Mail; state != store.MailDue {
		s.Errorf("after the deadline its mail is %s", state)
	}
}

package server

import (
	"context"
	"log/slog"
	"time"

	"commprof/internal/config"
	"commprof/report/mail"
	"commprof/slurm"
	"commprof/store"
)

// task is a round to repeat.
type task struct {
	name     string
	interval time.Duration
	wake     <-chan struct{}
	round    func(context.Context) error
}

// upkeep carries jobs from their parts to their mail, and to the end of their retention. Tasks meet only in the database.
type upkeep struct {
	tasks []task
	wait  func() // for the work that rounds have begun
}

func newUpkeep(settings *config.Config, db *store.Store, controller slurm.Client, log *slog.Logger) upkeep {
	named := func(task string) *slog.Logger { return log.With("task", task) }
	crashes, mailDue := &crashCounter{db: db}, make(chan struct{}, 1)
	recorder := NewRecorder(settings, db, named("records"))
	merger := &merger{
		db: db, slurm: controller, settings: settings.Server, log: named("merge"), crew: newCrew[store.JobKey](mergers),
		finisher: &finisher{db: db, slurm: controller, settings: settings, recorder: recorder, crashes: crashes, log: named("merge"), stored: mailDue},
	}
	arrays := &arrayCloser{db: db, slurm: controller, deadline: settings.Server.Deadline, log: named("arrays"), released: mailDue}
	postman := &postman{
		db: db, cluster: settings.Cluster, mailer: mail.New(settings.Mail), log: named("mail"), crew: newCrew[mailKey](senders), more: mailDue,
		writer: &letterWriter{db: db, slurm: controller, settings: settings, crashes: crashes},
	}
	retainer := &retainer{db: db, cluster: settings.Cluster, rules: settings.Retention, log: named("retention")}
	poll := settings.Server.Poll
	return upkeep{
		tasks: []task{
			{"merge", poll, nil, merger.round}, {"arrays", poll, nil, arrays.round}, {"mail", poll, mailDue, postman.round},
			{"records", poll, nil, recorder.catchUp}, {"retention", retentionPause, nil, retainer.round},
		},
		wait: func() {
			merger.crew.wait()
			postman.crew.wait()
		},
	}
}

// Package server is the cluster's one daemon. It waits for jobs to end, merges
// their parts, mails the reports, and answers users' queries.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"commprof/internal/config"
	"commprof/internal/retry"
	"commprof/report/mail"
	"commprof/server/api"
	"commprof/server/query"
	"commprof/slurm"
	"commprof/store"
)

// Together these leave room for commands under the cap in etc/grants.sql.
// Users' queries have their own, so that they cannot hold up merging.
const connections, queryConnections = 8, 3

// Run serves until the context ends. It outlasts a database that is away, but not one with the wrong schema.
func Run(ctx context.Context, settings *config.Config, log *slog.Logger) error {
	db, err := store.Open(settings.Database, settings.Database.Server, connections)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := db.CheckSchema(ctx); errors.Is(err, store.ErrWrongSchema) {
		return err
	}
	queryDB, err := store.Open(settings.Database, settings.Database.Server, queryConnections)
	if err != nil {
		return err
	}
	defer queryDB.Close()
	health := newMonitor(db, settings.Cluster, log)
	log = health.Log
	controller := slurm.For(settings)
	if site, err := controller.Settings(ctx); err != nil {
		log.Warn("cannot check the cluster's name", "error", err)
	} else if name := site["ClusterName"]; !strings.EqualFold(name, settings.Cluster) {
		return fmt.Errorf("%s: cluster: it is %q, but Slurm's ClusterName is %q", settings.Path, settings.Cluster, name)
	}
	stopMetrics, err := health.Listen(settings.Metrics.ServerListen)
	if err != nil {
		return err
	}
	defer stopMetrics()
	queryLog := log.With("task", "queries")
	queries := query.New(ctx, settings, queryDB, queryLog)
	front, err := api.Listen(settings, queries, health.ServeHealth, queryLog)
	if err != nil {
		return err
	}
	log.Info("serving", "cluster", settings.Cluster, "socket", settings.Server.Socket, "listen", settings.Server.Listen)

	var workers sync.WaitGroup
	defer workers.Wait()
	workers.Go(func() { front.Serve(ctx) })
	logOf := func(task string) *slog.Logger { return log.With("task", task) }
	repeat := func(task string, interval time.Duration, alarm retry.Alarm, round func(context.Context) error) {
		workers.Go(func() { retry.Repeat(ctx, interval, alarm, logOf(task), health.Task(task, round)) })
	}

	// These tasks carry jobs from their parts to their mail, and to the end of their retention. They meet only in the database.
	poll, crashes, mailDue := settings.Server.Poll, &crashCounter{db: db}, retry.NewAlarm()
	recorder := NewRecorder(settings, db, logOf("records"))
	merger := &merger{
		finisher: &finisher{
			db: db, slurm: controller, settings: settings, recorder: recorder, crashes: crashes, log: logOf("merge"), stored: mailDue,
		},
		pool: newPool[store.JobKey](mergers, &workers),
	}
	arrays := &arrayCloser{db: db, slurm: controller, deadline: settings.Server.Deadline, log: logOf("arrays"), released: mailDue}
	sender := &sender{
		composer: &composer{db: db, slurm: controller, settings: settings, crashes: crashes},
		mailer:   mail.New(settings.Mail), log: logOf("mail"), pool: newPool[mailKey](senders, &workers), more: mailDue,
	}
	repeat("merge", poll, nil, merger.round)
	repeat("arrays", poll, nil, arrays.round)
	repeat("mail", poll, mailDue, sender.round)
	repeat("records", poll, nil, recorder.catchUp)
	repeat("retention", retentionPause, nil, (&retainer{db, settings.Cluster, settings.Retention, logOf("retention")}).round)
	repeat("usage", query.UsagePause, nil, queries.KeepUsage)
	<-ctx.Done()
	return nil
}

// Package server is the cluster's one daemon. It waits for jobs to end, merges
// their parts, mails the reports, and answers users' queries.
package server

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"commprof/analysis"
	"commprof/analysis/summary"
	"commprof/internal/config"
	"commprof/internal/monitor"
	"commprof/internal/retry"
	"commprof/profile"
	"commprof/profile/withhold"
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
	if err := awaitDatabase(ctx, db, log); err != nil {
		return err
	}
	queryDB, err := store.Open(settings.Database, settings.Database.Server, queryConnections)
	if err != nil {
		return err
	}
	defer queryDB.Close()
	shared := newTask(settings, db, log)
	health := monitor.New(log, shared.problems, shared.gauges)
	log, shared.log = health.Log, health.Log
	if site, err := shared.slurm.Settings(ctx); err != nil {
		log.Warn("cannot check the cluster's name", "error", err)
	} else if err := site.CheckCluster(settings); err != nil {
		return err
	}
	stopMetrics, err := health.Listen(settings.Metrics.ServerListen, metricsPeer(settings))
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
	repeat := func(name string, interval time.Duration, alarm retry.Alarm, round func(context.Context) error) {
		workers.Go(func() { retry.Repeat(ctx, interval, alarm, shared.named(name).log, health.Task(name, round)) })
	}
	merger := &merger{task: shared.named("merge"), pool: newPool[store.JobKey](mergers, &workers)}
	sender := &sender{task: shared.named("mail"), pool: newPool[mailKey](senders, &workers), mailer: mail.New(settings.Mail)}
	poll := settings.Server.Poll
	repeat("merge", poll, nil, merger.round)
	repeat("silent", settings.Server.Deadline/searchesPerDeadline, nil, (&silentFinder{task: shared.named("silent")}).round)
	repeat("arrays", poll, nil, (&arrayCloser{task: shared.named("arrays")}).round)
	repeat("mail", poll, shared.mailDue, sender.round)
	repeat("records", poll, nil, shared.named("records").catchingUp())
	repeat("ledgers", poll, nil, shared.named("ledgers").fillingLedgers())
	repeat("retention", retentionPause, nil, shared.named("retention").retain)
	repeat("usage", query.UsagePause, nil, queries.KeepUsage)
	<-ctx.Done()
	return nil
}

// task is what each of the server's repeated tasks has. They carry jobs from their parts to their mail, and on to the end of
// their retention, and hand them to each other only through the database.
type task struct {
	db        *store.Store
	slurm     slurm.Client
	settings  *config.Config
	log       *slog.Logger
	analyse   func(*profile.Profile, config.Advice) *summary.Report
	crashes   *crashCounter
	mailDue   retry.Alarm
	filter    withhold.Filter // for what nodes of an earlier release send
	storeFull *atomic.Bool    // neither the database nor the archive has room
	unopened  *sync.Map       // by store.JobKey: the jobs that wait for a private key
}

func newTask(settings *config.Config, db *store.Store, log *slog.Logger) task {
	filter := withhold.OfDaemon(settings.Database.Server, settings)
	return task{
		db, slurm.For(settings), settings, log, analysis.Of, &crashCounter{db: db}, retry.NewAlarm(), filter,
		new(atomic.Bool), new(sync.Map),
	}
}

// named has the task's warnings and errors counted under its name.
func (t task) named(name string) task {
	t.log = t.log.With("task", name)
	return t
}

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

	"commprof/internal/config"
	"commprof/server/api"
	"commprof/slurm"
	"commprof/store"
)

// Together these leave room for commands under the cap in etc/grants.sql. Users' queries have their own, so that they cannot hold up merging.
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
	usage := newUsage(ctx, db, settings.Cluster, controller.CoreSeconds)
	stopMetrics, err := health.Listen(settings.Metrics.ServerListen)
	if err != nil {
		return err
	}
	defer stopMetrics()
	queryLog := log.With("task", "queries")
	running := &onlooker{db: queryDB, slurm: controller, settings: settings.Collector, traceLimit: settings.Probe.TraceJobLimit}
	queries, err := api.Listen(settings, queryDB, api.Sources{
		Rights:    newStaff(settings.Centre, controller.Standing, queryLog).rights,
		Running:   running.profile,
		Live:      running.view,
		Summarise: newSummariser(settings, queryDB, usage, queryLog).summarise,
		Health:    health.ServeHealth,
		About:     func() api.About { return about(settings) },
	}, queryLog)
	if err != nil {
		return err
	}
	log.Info("serving", "cluster", settings.Cluster, "socket", settings.Server.Socket, "listen", settings.Server.Listen)

	var workers sync.WaitGroup
	workers.Go(func() { queries.Serve(ctx) })
	upkeep := newUpkeep(settings, db, controller, log)
	for _, t := range append(upkeep.tasks, task{"usage", usagePause, nil, usage.round}) {
		workers.Go(func() { repeat(ctx, t.interval, t.wake, log.With("task", t.name), health.Task(t.name, t.round)) })
	}
	workers.Wait()
	upkeep.wait()
	return nil
}

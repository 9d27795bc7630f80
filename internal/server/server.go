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

	"commprof/internal/api"
	"commprof/internal/config"
	"commprof/internal/slurm"
	"commprof/internal/store"
	"commprof/report/mail"
)

// connections stays below the cap in etc/grants.sql.
const connections = 6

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
	controller := slurm.Client{Cluster: settings.Cluster, BinDir: settings.Slurm.BinDir}
	if name, err := controller.ClusterName(ctx); err != nil {
		log.Warn("cannot check the cluster's name", "error", err)
	} else if !strings.EqualFold(name, settings.Cluster) {
		return fmt.Errorf("%s: cluster: it is %q, but Slurm's ClusterName is %q", settings.Path, settings.Cluster, name)
	}
	queries, err := api.Listen(settings, db, log)
	if err != nil {
		return err
	}
	log.Info("serving", "cluster", settings.Cluster, "socket", settings.Server.Socket, "listen", settings.Server.Listen)

	merged := make(chan struct{}, 1)
	merger := &merger{
		db: db, slurm: controller, settings: settings.Server,
		log: log, watched: map[store.JobKey]*watch{}, merged: merged,
	}
	postman := &postman{db: db, cluster: settings.Cluster, mailer: mail.New(settings.Mail), log: log}

	var workers sync.WaitGroup
	workers.Go(func() { repeat(ctx, settings.Server.Poll, nil, log.With("task", "merge"), merger.round) })
	workers.Go(func() { repeat(ctx, settings.Server.Poll, merged, log.With("task", "mail"), postman.round) })
	workers.Go(func() { queries.Serve(ctx) })
	workers.Wait()
	return nil
}

// repeat runs a round after each interval or wake-up. A lasting fault is logged once a minute.
func repeat(ctx context.Context, interval time.Duration, wake <-chan struct{}, log *slog.Logger, round func(context.Context) error) {
	var lastLogged time.Time
	for ctx.Err() == nil {
		if err := round(ctx); err != nil && ctx.Err() == nil && time.Since(lastLogged) > time.Minute {
			log.Error("will try again", "error", err)
			lastLogged = time.Now()
		}
		select {
		case <-ctx.Done():
		case <-wake:
		case <-time.After(interval):
		}
	}
}

// Package collector is the node daemon. It turns the segments of dead ranks into
// parts of a profile, spools them to disk, and writes them to the database.
package collector

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"commprof/collector/rundir"
	"commprof/collector/spool"
	"commprof/collector/symbols"
	"commprof/internal/config"
)

// Interval is how often ranks are checked for life, and so how closely a killed rank's end is known.
const Interval = 500 * time.Millisecond

const pauseAfterError = 10 * time.Second

// Run collects until the context ends.
func Run(ctx context.Context, settings *config.Config, helper symbols.Helper, log *slog.Logger) error {
	if err := rundir.Prepare(settings.RunDir); err != nil {
		return err
	}
	parts, err := spool.Open(settings.Collector.SpoolDir)
	if err != nil {
		return err
	}
	defer parts.Close()
	log.Info("collecting", "run_dir", settings.RunDir, "spool_dir", settings.Collector.SpoolDir)

	var workers sync.WaitGroup
	defer workers.Wait()
	workers.Go(func() { upload(ctx, parts, settings.Database, log) })

	// Each job has its own goroutine, so one user's slow files delay no one else.
	var followed sync.Map
	for {
		folders, err := rundir.List(settings.RunDir)
		if err != nil {
			log.Error("cannot list the run directory", "error", err)
		}
		for _, folder := range folders {
			if _, already := followed.LoadOrStore(folder, true); already {
				continue
			}
			workers.Go(func() {
				defer followed.Delete(folder)
				follow(ctx, &job{
					folder: folder, cluster: settings.Cluster, spool: parts, helper: helper,
					ranks: WatchRanks(folder.Ranks(), folder.UID), announced: map[string]bool{},
				}, log.With("job", folder.ID))
			})
		}
		if !sleep(ctx, Interval) {
			return nil
		}
	}
}

func follow(ctx context.Context, j *job, log *slog.Logger) {
	defer j.ranks.Close()
	for {
		done, err := j.advance(ctx)
		pause := Interval
		if err != nil && ctx.Err() == nil {
			log.Error("cannot collect the job; will try again", "error", err)
			pause = pauseAfterError
		}
		if done || !sleep(ctx, pause) {
			return
		}
	}
}

// sleep returns false if the context ended first.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

// Package collector is the node daemon. It turns the segments of dead ranks into parts of a profile, spools them
// to disk, and writes them to the database. Of running ranks it sends snapshots.
package collector

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"commprof/collector/rundir"
	"commprof/collector/symbols"
	"commprof/internal/config"
	"commprof/slurm"
)

// Interval is how often a young job's ranks are checked for life, and so how closely a killed rank's end is known.
const Interval = 500 * time.Millisecond

// idleInterval is how often the run directory is listed when nothing has told of a change.
const idleInterval = 10 * time.Second

// shutdownGrace is how long a hung database or disk can hold up the end. Nothing is lost by leaving at any point.
const shutdownGrace = 3 * time.Second

// services are what a node's jobs share.
type services struct {
	settings  *config.Config
	uploader  *Uploader
	publisher *publisher
	helper    symbols.Helper
	slurm     slurm.Client
}

// Run collects until the context ends.
func Run(ctx context.Context, settings *config.Config, helper symbols.Helper, log *slog.Logger) error {
	if err := rundir.Prepare(settings.RunDir); err != nil {
		return err
	}
	uploader, err := OpenUploader(settings, log)
	if err != nil {
		return err
	}
	defer uploader.Close()
	arrivals, err := rundir.WatchArrivals(settings.RunDir)
	if err != nil {
		return err
	}
	defer arrivals.Close()
	defer context.AfterFunc(ctx, arrivals.Close)()
	log.Info("collecting", "run_dir", settings.RunDir, "spool_dir", settings.Collector.SpoolDir)

	shared := services{settings, uploader, newPublisher(settings, log), helper, slurm.For(settings)}
	var workers sync.WaitGroup
	defer waitBriefly(&workers)
	workers.Go(func() { uploader.Run(ctx) })
	workers.Go(func() { shared.publisher.run(ctx) })
	workers.Go(func() { beat(ctx, settings, log) })
	workers.Go(func() { sweep(ctx, settings.RunDir) })

	// Each job has its own goroutine, so one user's slow files delay no one else.
	var followed sync.Map
	for ctx.Err() == nil {
		pause := idleInterval
		if !arrivals.Renew() {
			pause = Interval
		}
		folders, err := rundir.List(settings.RunDir)
		if err != nil {
			log.Error("cannot list the run directory", "error", err)
		}
		for _, folder := range folders {
			if _, already := followed.LoadOrStore(folder, true); already {
				continue
			}
			workers.Go(func() {
				// The job's next step may have made the folder anew while this one still counted as followed.
				for again := true; again; {
					follow(ctx, newJob(folder, shared), log.With("job", folder.ID))
					followed.Delete(folder)
					if again = ctx.Err() == nil && folder.Exists(); again {
						_, taken := followed.LoadOrStore(folder, true)
						again = !taken
					}
				}
			})
		}
		arrivals.Wait(pause)
	}
	return nil
}

func waitBriefly(workers *sync.WaitGroup) {
	ctx, done := context.WithCancel(context.Background())
	go func() {
		workers.Wait()
		done()
	}()
	sleep(ctx, shutdownGrace)
}

// sweep clears what was too much to delete when its job ended.
func sweep(ctx context.Context, root string) {
	for pause := time.Duration(0); sleep(ctx, pause); {
		if pause = idleInterval; rundir.Sweep(root) {
			pause = Interval / 5
		}
	}
}

func follow(ctx context.Context, j *job, log *slog.Logger) {
	defer j.ranks.Close()
	defer func() {
		if fault := recover(); fault != nil {
			log.Error("a fault in the collector; will start over on the job", "error", fmt.Sprint(fault), "stack", string(debug.Stack()))
			sleep(ctx, longestJitter)
		}
	}()
	pace := &j.pace
	var wait backoff
	for {
		if pace.Due(time.Now()) {
			done, err := j.advance(ctx)
			if done {
				j.feed.rest(time.Now())
			}
			if done || ctx.Err() != nil {
				return
			}
			if wait = wait.after(err); err != nil {
				log.Error("cannot collect the job; will try again", "error", err)
				pace.due = time.Now().Add(wait.pause())
			}
		}
		j.network.Sample(time.Now())
		pause := pace.Pause(j.ranks.Sample(time.Now()))
		if j.settings.Collector.Live {
			pause = min(pause, time.Until(j.feed.advance(ctx, j.ranks, time.Now())))
		}
		if !sleep(ctx, pause) {
			return
		}
	}
}

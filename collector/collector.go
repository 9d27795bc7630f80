// Package collector is the node daemon. It runs the sources of measurements for each job, spools their parts of
// a profile to disk, and writes them to the database. Of running jobs it sends snapshots.
package collector

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"commprof/collector/checkup"
	"commprof/collector/processes"
	"commprof/collector/rundir"
	"commprof/collector/samples"
	"commprof/collector/source"
	"commprof/collector/symbols"
	"commprof/internal/config"
	"commprof/internal/retry"
	"commprof/profile/withhold"
)

// idleInterval is how often the run directory is listed when nothing has told of a change.
const idleInterval = 10 * time.Second

// shutdownGrace is how long a hung database or disk can hold up the end. Nothing is lost by leaving at any point.
const shutdownGrace = 3 * time.Second

// copyLimit bounds the copies of all jobs' programs, which lie nameless on the spool's disk. One job may have half.
const copyLimit = 256 << 20

// daemon is what a node's jobs share.
type daemon struct {
	cluster                 string
	folderLimit, traceLimit int64
	eachJob                 allowance
	live, samples           bool
	room                    *samples.Room
	uploader                *Uploader
	publisher               *publisher
	helper                  symbols.Helper
	shelf                   *symbols.Shelf
	filter                  withhold.Filter
}

// newDaemon gives each part the settings that it needs.
func newDaemon(settings *config.Config, helper symbols.Helper, log *slog.Logger) (*daemon, error) {
	uploader, err := OpenUploader(settings, log)
	if err != nil {
		return nil, err
	}
	own := settings.Collector
	return &daemon{
		cluster: settings.Cluster, folderLimit: rundir.QuotaFor(settings).Job, traceLimit: settings.Probe.TraceLimit, live: own.Live,
		samples: own.Samples, room: samples.NewRoom(),
		eachJob:   newAllowance(settings.Retention.JobLimit, settings.Probe.TraceJobLimit),
		publisher: newPublisher(settings.Cluster, connector(settings.Database), own.LiveInterval, own.SnapshotInterval),
		uploader:  uploader, helper: helper, filter: withhold.OfDaemon(settings.Database.Collector, settings),
		shelf: symbols.NewShelf(own.SpoolDir, copyLimit, copyLimit/2, uploader.spool.Unneeded),
	}, nil
}

// Run collects until the context ends.
func Run(ctx context.Context, settings *config.Config, helper symbols.Helper, log *slog.Logger) error {
	root := settings.RunDir
	if err := rundir.Prepare(root); err != nil {
		return err
	}
	if err := processes.SeeAll(); err != nil {
		log.Warn("/proc may hide ranks, whose usage then ends at their last MPI call", "error", err)
	}
	d, err := newDaemon(settings, helper, log)
	if err != nil {
		return err
	}
	defer d.uploader.Close()
	arrivals, err := rundir.WatchArrivals(root)
	if err != nil {
		return err
	}
	defer arrivals.Close()
	defer context.AfterFunc(ctx, arrivals.Close)()
	log.Info("collecting", "run_dir", root, "spool_dir", settings.Collector.SpoolDir)

	beat := heartbeat{
		cluster: settings.Cluster, database: connector(settings.Database), interval: settings.Collector.Heartbeat,
		check: func() checkup.Node { return checkup.ThisNode(settings) },
	}
	var workers sync.WaitGroup
	defer waitBriefly(&workers)
	workers.Go(func() { d.uploader.Run(ctx) })
	workers.Go(func() { d.publisher.run(ctx, log) })
	workers.Go(func() { beat.run(ctx, log) })
	workers.Go(func() { sweep(ctx, root) })

	// Each job has its own goroutine, so one user's slow files delay no one else.
	var followed sync.Map
	for ctx.Err() == nil {
		pause := idleInterval
		if !arrivals.Renew() {
			pause = source.Interval
		}
		folders, err := rundir.List(root)
		if err != nil {
			log.Error("cannot list the run directory", "error", err)
		}
		for _, folder := range folders {
			if _, already := followed.LoadOrStore(folder, true); !already {
				workers.Go(func() { d.follow(ctx, folder, &followed, log.With("job", folder.ID)) })
			}
		}
		arrivals.Wait(pause)
	}
	return nil
}

func (d *daemon) follow(ctx context.Context, folder rundir.Job, followed *sync.Map, log *slog.Logger) {
	for taken := false; !taken; _, taken = followed.LoadOrStore(folder, true) {
		d.newJob(folder, log).run(ctx)
		followed.Delete(folder)
		// The job's next step may have made the folder anew while this one still counted as followed.
		if ctx.Err() != nil || !folder.Exists() {
			return
		}
	}
}

func waitBriefly(workers *sync.WaitGroup) {
	ctx, done := context.WithCancel(context.Background())
	go func() {
		workers.Wait()
		done()
	}()
	retry.Sleep(ctx, shutdownGrace)
}

// sweep clears what was too much to delete when its job ended.
func sweep(ctx context.Context, root string) {
	for pause := time.Duration(0); retry.Sleep(ctx, pause); {
		if pause = idleInterval; rundir.Sweep(root) {
			pause = source.Interval / 5
		}
	}
}

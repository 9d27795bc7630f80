package collector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"commprof/collector/rundir"
	"commprof/collector/spool"
	"commprof/collector/symbols"
	"commprof/internal/config"
	"commprof/internal/monitor"
)

const (
	// longestInSpool is several of the longest pauses between tries.
	longestInSpool = 2 * time.Minute
	// longestLingering is far more than naming a large job's call sites takes.
	longestLingering = 15 * time.Minute
)

// NewMonitor judges the database by the spool: thousands of nodes must not connect just to see whether they can.
func NewMonitor(settings *config.Config, log *slog.Logger) *monitor.Monitor {
	runDir, spoolDir := settings.RunDir, settings.Collector.SpoolDir
	var ended endedJobs // the monitor makes one check at a time
	problems := func(context.Context) (problems []string) {
		for _, folder := range []string{runDir, spoolDir} {
			var disk unix.Statfs_t
			if unix.Access(folder, unix.W_OK) != nil || unix.Statfs(folder, &disk) != nil || disk.Blocks > 0 && disk.Bfree == 0 {
				problems = append(problems, folder+" is missing, read-only or full")
			}
		}
		if len(problems) == 0 && spool.Spare(spoolDir) == 0 {
			problems = append(problems, spoolDir+" is full, but for the reserve that is left to others")
		}
		if spooled, _ := spool.SurveyOf(spoolDir); spooled.Oldest > longestInSpool {
			problems = append(problems,
				fmt.Sprintf("the database has not taken a part that has waited for %.0f minutes", spooled.Oldest.Minutes()))
		}
		if lingering := ended.renew(runDir); lingering > longestLingering {
			problems = append(problems, fmt.Sprintf("a job has not been collected %.0f minutes after its end", lingering.Minutes()))
		}
		return problems
	}
	return monitor.New(log, problems, func(context.Context) ([]monitor.Gauge, error) {
		spooled, err := spool.SurveyOf(spoolDir)
		if err != nil {
			return nil, err
		}
		jobs, err := rundir.List(runDir)
		return []monitor.Gauge{
			{Name: "node_jobs", Help: "Jobs that have a folder in run_dir.", Value: float64(len(jobs))},
			{Name: "spool_files", Help: "Parts that wait for the database.", Value: float64(spooled.Parts)},
			{Name: "spool_set_aside_files", Help: "Files in the spool that will not be sent.", Value: float64(spooled.SetAside)},
			{Name: "spool_bytes", Help: "The size of all files in the spool.", Value: float64(spooled.Bytes)},
			{Name: "spool_oldest_seconds", Help: "How long the oldest part has waited.", Value: spooled.Oldest.Seconds()},
		}, err
	})
}

// endedJobs says when each job was first seen with all its steps ended. A working collector soon removes such a job.
type endedJobs map[endedJob]time.Time

type endedJob struct {
	folder   rundir.Job
	lastStep int64
}

// renew returns how long the oldest has lingered.
func (e *endedJobs) renew(runDir string) (longest time.Duration) {
	renewed := endedJobs{}
	folders, _ := rundir.List(runDir)
	for _, folder := range folders {
		steps, _ := folder.Steps()
		if len(steps) > 0 && !slices.ContainsFunc(steps, func(step rundir.Record) bool { return !step.Ended }) {
			job := endedJob{folder, steps[len(steps)-1].Start.UnixNano()}
			renewed[job] = cmp.Or((*e)[job], time.Now())
			longest = max(longest, time.Since(renewed[job]))
		}
	}
	*e = renewed
	return longest
}

// Serve is Run as a node's daemon, which also offers its health and metrics.
func Serve(ctx context.Context, settings *config.Config, helper symbols.Helper, log *slog.Logger) error {
	if os.Geteuid() != 0 {
		return errors.New("the collector must run as root, to read every job's counters")
	}
	health := NewMonitor(settings, log)
	if stop, err := health.Listen(settings.Metrics.CollectorListen, settings.Database.Address); err != nil {
		log.Error("collecting without metrics", "error", err) // any user of the node can take the port
	} else {
		defer stop()
	}
	return Run(ctx, settings, helper, health.Log)
}

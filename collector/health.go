package collector

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"commprof/collector/rundir"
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
	var ended endedJobs // the monitor makes one check at a time
	problems := func(context.Context) (problems []string) {
		for _, folder := range []string{settings.RunDir, settings.Collector.SpoolDir} {
			var disk unix.Statfs_t
			if unix.Access(folder, unix.W_OK) != nil || unix.Statfs(folder, &disk) != nil || disk.Blocks > 0 && disk.Bfree == 0 {
				problems = append(problems, folder+" is missing, read-only or full")
			}
		}
		if spooled, _ := surveySpool(settings.Collector.SpoolDir); spooled.oldest > longestInSpool {
			problems = append(problems, fmt.Sprintf("the database has not taken a part that has waited for %.0f minutes", spooled.oldest.Minutes()))
		}
		if ended = ended.renew(settings.RunDir); ended.longest() > longestLingering {
			problems = append(problems, fmt.Sprintf("a job has not been collected %.0f minutes after its end", ended.longest().Minutes()))
		}
		return problems
	}
	return monitor.New(log, problems, func(context.Context) ([]monitor.Gauge, error) {
		spooled, err := surveySpool(settings.Collector.SpoolDir)
		if err != nil {
			return nil, err
		}
		jobs, err := rundir.List(settings.RunDir)
		return []monitor.Gauge{
			{Name: "node_jobs", Help: "Jobs that have a folder in run_dir.", Value: float64(len(jobs))},
			{Name: "spool_files", Help: "Parts that wait for the database.", Value: float64(spooled.parts)},
			{Name: "spool_set_aside_files", Help: "Files in the spool that will not be sent.", Value: float64(spooled.setAside)},
			{Name: "spool_bytes", Help: "The size of all files in the spool.", Value: float64(spooled.bytes)},
			{Name: "spool_oldest_seconds", Help: "How long the oldest part has waited.", Value: spooled.oldest.Seconds()},
		}, err
	})
}

// endedJobs says when each job was first seen with all its steps ended. A working collector soon removes such a job.
type endedJobs map[endedJob]time.Time

type endedJob struct {
	folder   rundir.Job
	lastStep int64
}

func (e endedJobs) renew(runDir string) endedJobs {
	renewed := endedJobs{}
	folders, _ := rundir.List(runDir)
	for _, folder := range folders {
		steps, _ := folder.Steps()
		if len(steps) > 0 && !slices.ContainsFunc(steps, func(step rundir.Record) bool { return !step.Ended }) {
			job := endedJob{folder, steps[len(steps)-1].Start.UnixNano()}
			renewed[job] = cmp.Or(e[job], time.Now())
		}
	}
	return renewed
}

func (e endedJobs) longest() (longest time.Duration) {
	for _, since := range e {
		longest = max(longest, time.Since(since))
	}
	return longest
}

type spoolSurvey struct {
	parts, setAside int
	bytes           int64
	oldest          time.Duration
}

// surveySpool reads the folder itself, because the spool's lock is held while a disk hangs.
func surveySpool(folder string) (survey spoolSurvey, err error) {
	files, err := os.ReadDir(folder)
	for _, file := range files {
		info, err := file.Info()
		if err != nil || file.Name()[0] == '.' { // just sent, or still being written
			continue
		}
		survey.bytes += info.Size()
		if filepath.Ext(file.Name()) == ".part" {
			survey.parts++
			survey.oldest = max(survey.oldest, time.Since(info.ModTime()))
		} else {
			survey.setAside++
		}
	}
	return survey, err
}

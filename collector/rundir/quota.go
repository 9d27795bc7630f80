package rundir

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"commprof/internal/config"
	"commprof/probe/segment"
)

// MaxFiles bounds how much of one job's folder is looked at in one go.
const MaxFiles = 4096

// ErrOverQuota says that the job or the node holds all that it may.
var ErrOverQuota = errors.New("the job or the node is at its quota in run_dir; is the collector running?")

// Quota bounds the bytes in a run directory, and those of each job.
type Quota struct{ Node, Job int64 }

// QuotaFor fills in the limits that are left to the node. It needs the run directory to exist.
func QuotaFor(settings *config.Config) Quota {
	var host unix.Sysinfo_t
	var system unix.Statfs_t
	_, _ = unix.Sysinfo(&host), unix.Statfs(settings.RunDir, &system)
	given := Quota{Node: settings.Collector.RunDirLimit, Job: settings.Collector.JobLimit}
	return given.fitted(int64(host.Totalram)*int64(host.Unit), int64(system.Blocks)*system.Bsize)
}

func (q Quota) fitted(memory, fileSystem int64) Quota {
	if q.Node == config.Auto {
		q.Node = min(memory/50, 4<<30)
		if fileSystem > 0 { // some tell no size
			q.Node = min(q.Node, fileSystem/4)
		}
	}
	if q.Job == config.Auto {
		q.Job = q.Node / 2
	}
	return q
}

// forRecords is the part of the node's quota that is for steps' records. One job may have a quarter of it.
func (q Quota) forRecords() int64 { return q.Node / 16 }

// admitRecord keeps records from piling up while no collector takes them.
func (j Job) admitRecord(quota Quota) error {
	jobs, _ := List(j.Root)
	var own, all int64
	share := quota.forRecords() / 4
	for _, job := range jobs {
		if folder, err := os.Open(job.path("steps")); err == nil {
			bytes := bytesIn(folder, share)
			if all += bytes; job == j {
				own = bytes
			}
		}
	}
	if own < share && all < quota.forRecords() {
		return nil
	}
	j.Mark(segment.SuffixOverQuota)
	return ErrOverQuota
}

// bytesIn closes the folder. One with too many files to look at counts as full.
func bytesIn(folder *os.File, most int64) (bytes int64) {
	const block, page = 512, 4096
	defer func() { _ = folder.Close() }()
	names, _ := folder.Readdirnames(MaxFiles)
	if len(names) == MaxFiles {
		return most
	}
	for _, name := range names {
		info, _ := Describe(int(folder.Fd()), name)
		bytes = min(bytes+max(int64(info.Blocks)*block, page), most)
	}
	return bytes
}

package rundir

import (
	"errors"
	"os"
)

// MaxFiles bounds how much of one job's folder is looked at in one go.
const MaxFiles = 4096

// ErrNoRoom comes from Begin along with its locks: the step is recorded, and must run without the probe.
var ErrNoRoom = errors.New("the node's run directory is over its quota; is the collector running?")

// Quota bounds the bytes in a run directory, and in each job's folder. The zero value bounds nothing.
type Quota struct{ Node, Job int64 }

// room says whether a step may have the probe, and whether it may even have a record. It needs no collector.
func (j Job) room() (forRanks, forRecord bool) {
	if j.Quota == (Quota{}) {
		return true, true
	}
	jobs, _ := List(j.Root)
	var ranks, records int64
	forRanks = true
	for _, job := range jobs {
		// No job counts for more than its share, or one user could turn profiling off for all.
		var own int64
		if folder, err := OpenFolder(job.Ranks(), job.UID); err == nil {
			own = bytesIn(folder, j.Quota.Job)
		}
		forRanks = forRanks && (job.name() != j.name() || own < j.Quota.Job)
		ranks += own
		if folder, err := os.Open(job.path("steps")); err == nil {
			records += bytesIn(folder, j.Quota.Node/64)
		}
	}
	return forRanks && ranks+records < j.Quota.Node, records < j.Quota.Node/16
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

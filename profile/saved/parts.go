package saved

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"commprof/profile"
)

// PartsFolder holds one file from each rank that was started through commprof run.
const PartsFolder = "parts"

const partExtension, jobMark = ".commprof", "-job-"

// NewPartPath is a name that no one else has. The job tells one run of a Slurm job from another, and is empty outside Slurm.
func NewPartPath(folder string, rank int, job string) string {
	name := fmt.Sprintf("rank-%d-%s", rank, rand.Text())
	if job != "" {
		name += jobMark + job
	}
	return filepath.Join(folder, PartsFolder, name+partExtension)
}

// Parts returns what each rank wrote to a folder, before merging keeps only the lowest rank's settings. It passes over damaged files.
func Parts(folder string) []*profile.Profile {
	parts, _ := partsAfter(folder, time.Time{})
	return parts
}

// partsAfter returns those of the job that wrote last, as far as they can be read, and the first error.
func partsAfter(folder string, written time.Time) (_ []*profile.Profile, failure error) {
	entries, _ := os.ReadDir(filepath.Join(folder, PartsFolder))
	names, lastJob, lastWritten := map[string][]string{}, "", written
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || filepath.Ext(entry.Name()) != partExtension || !info.ModTime().After(written) {
			continue
		}
		_, job, _ := strings.Cut(entry.Name(), jobMark)
		if names[job] = append(names[job], entry.Name()); job != "" && info.ModTime().After(lastWritten) {
			lastJob, lastWritten = job, info.ModTime()
		}
	}
	load := func(job string) (parts []*profile.Profile) {
		for _, name := range names[job] {
			part, err := loadFile(filepath.Join(folder, PartsFolder, name))
			if failure = cmp.Or(failure, err); err == nil {
				parts = append(parts, part)
			}
		}
		return parts
	}
	parts := load("")
	if lastJob != "" {
		parts = lastRun(load(lastJob), parts)
	}
	return parts, failure
}

// lastRun dates the parts that name no job. They are earlier, later, or the job's own, from ranks that were started over ssh.
func lastRun(ofJob, others []*profile.Profile) []*profile.Profile {
	later := slices.DeleteFunc(slices.Clone(others), func(other *profile.Profile) bool {
		return slices.ContainsFunc(ofJob, func(part *profile.Profile) bool { return !part.Job.End.Before(other.Job.Start) })
	})
	if len(later) > 0 {
		return later
	}
	return append(ofJob, slices.DeleteFunc(others, func(other *profile.Profile) bool {
		return !slices.ContainsFunc(ofJob, func(part *profile.Profile) bool { return !part.Job.Start.After(other.Job.End) })
	})...)
}

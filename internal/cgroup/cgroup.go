// Package cgroup finds a process's control groups, from the list in /proc/PID/cgroup.
package cgroup

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
)

// Root is where they are mounted.
const Root = "/sys/fs/cgroup"

// Freezer takes a process's list of cgroups, and gives the file that says whether it is frozen. Slurm suspends a job so under
// proctrack/cgroup, and the process then only seems to sleep.
func Freezer(cgroups []byte, root string) (path string) {
	for line := range strings.Lines(string(cgroups)) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		switch controllers, group, _ := strings.Cut(rest, ":"); {
		case !filepath.IsLocal("." + group): // of another namespace
		case controllers == "freezer":
			return filepath.Join(root, "freezer", group, "freezer.state")
		case controllers == "":
			path = filepath.Join(root, group, "cgroup.events")
		}
	}
	return path
}

// IsFrozen reads that file.
func IsFrozen(freezer string) bool {
	state, _ := os.ReadFile(freezer) // a process may have no such file
	return bytes.Contains(state, []byte("frozen 1")) || bytes.HasPrefix(state, []byte("FROZEN"))
}

// JobOf takes the path of a slurmstepd's cgroup under v2, and gives that of its job.
func JobOf(path string) (job string, found bool) {
	step := filepath.Dir(path)
	return filepath.Dir(step), filepath.Base(path) == "slurm" && strings.HasPrefix(filepath.Base(step), "step_")
}

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	cgroups "commprof/internal/cgroup"
)

// cgroup is where a process is in one hierarchy.
type cgroup struct {
	controllers []string // none under v2
	top, path   string
}

// cgroupsOf takes a process's name in /proc.
func cgroupsOf(process string) []cgroup {
	list, _ := os.ReadFile("/proc/" + process + "/cgroup") // a kernel may have none
	mounts, _ := os.ReadFile("/proc/self/mounts")
	return parseCgroups(string(list), string(mounts))
}

func parseCgroups(list, mounts string) (groups []cgroup) {
	for line := range strings.Lines(list) {
		if fields := strings.SplitN(strings.TrimSpace(line), ":", 3); len(fields) == 3 {
			group := cgroup{controllers: strings.Fields(strings.ReplaceAll(fields[1], ",", " ")), path: fields[2]}
			if group.top = mountOf(mounts, group.controllers); group.top != "" {
				groups = append(groups, group)
			}
		}
	}
	return groups
}

func mountOf(mounts string, controllers []string) string {
	for line := range strings.Lines(mounts) {
		switch fields := strings.Fields(line); {
		case len(fields) < 4:
		case len(controllers) == 0 && fields[2] == "cgroup2",
			len(controllers) > 0 && fields[2] == "cgroup" && slices.Contains(strings.Split(fields[3], ","), controllers[0]):
			return fields[1]
		}
	}
	return ""
}

// job returns the path of the job's cgroup, if this is a slurmstepd's under v2.
func (c cgroup) job() (path string, found bool) {
	path, found = cgroups.JobOf(c.path)
	return path, found && len(c.controllers) == 0
}

// refuges lists where a child of slurmstepd may go, the best first, or nothing if Slurm has not placed it.
//
// Under v2 that is where each slurmstepd starts, beside the jobs in Slurm's own scope. Under v1 it is the top, where each ends.
// There slurmd's own cgroup is left too, as MemSpecLimit makes that small.
func (c cgroup) refuges() []string {
	if job, found := c.job(); found {
		return []string{filepath.Join(c.top, filepath.Dir(job), "system"), c.top}
	}
	if len(c.controllers) > 0 && regexp.MustCompile(`/slurm(_[^/]+)?/(uid_\d+|system$)`).MatchString(c.path) {
		return []string{c.top}
	}
	return nil
}

// leaveJob moves this process out of the job's cgroups, so that what it and the keeper allocate is not the job's.
// It returns what those are called: newer Slurms do not name them by the job's id.
func leaveJob(id uint32) (name string, err error) {
	name = fmt.Sprint("job_", id)
	for _, group := range cgroupsOf("self") {
		if job, found := group.job(); found {
			name = filepath.Base(job)
		}
		for _, refuge := range group.refuges() {
			if err = writeControl(filepath.Join(refuge, "cgroup.procs"), "0"); err == nil {
				break
			}
		}
		if err != nil {
			return "", fmt.Errorf("cannot leave the job's cgroup: %w", err)
		}
	}
	return name, nil
}

// limiting lists the folders of a rank's memory cgroups from its job's down, or nothing if it is not in that job.
func limiting(groups []cgroup, job string) (folders []string) {
	for _, group := range groups {
		above, below, found := strings.Cut(group.path, "/"+job+"/")
		if found && (len(group.controllers) == 0 || slices.Contains(group.controllers, "memory")) {
			folders = append(folders, filepath.Join(group.top, above, job))
			for name := range strings.SplitSeq(below, "/") {
				folders = append(folders, filepath.Join(folders[len(folders)-1], name))
			}
		}
	}
	return folders
}

func writeControl(path, value string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(value)
	return errors.Join(err, file.Close())
}

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// leaveJob moves this process out of the job's cgroups, so that what it and the keeper allocate is not the job's.
func leaveJob() error {
	own, _ := os.ReadFile("/proc/self/cgroup") // a kernel may have none
	mounts, _ := os.ReadFile("/proc/self/mounts")
	for _, refuges := range refugesFrom(string(own), string(mounts)) {
		var err error
		for _, refuge := range refuges {
			if err = os.WriteFile(filepath.Join(refuge, "cgroup.procs"), []byte("0"), 0); err == nil {
				break
			}
		}
		if err != nil {
			return fmt.Errorf("cannot leave the job's cgroup: %w", err)
		}
	}
	return nil
}

// refugesFrom lists, for each hierarchy in which Slurm has placed the process, where it may go, the best first.
//
// Under v2 that is where each slurmstepd starts, beside the jobs in Slurm's own scope. Under v1 it is the top, where each ends.
// There slurmd's own cgroup is left too, as MemSpecLimit makes that small.
func refugesFrom(own, mounts string) (refuges [][]string) {
	inStep, underSlurm := regexp.MustCompile(`^(.*)/[^/]+/step_[^/]+/slurm$`), regexp.MustCompile(`/slurm(_[^/]+)?/(uid_\d+|system$)`)
	for line := range strings.Lines(own) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 {
			continue
		}
		controller, _, _ := strings.Cut(fields[1], ",")
		top := mountOf(mounts, controller)
		if scope := inStep.FindStringSubmatch(fields[2]); top != "" && controller == "" && scope != nil {
			refuges = append(refuges, []string{filepath.Join(top, scope[1], "system"), top})
		} else if top != "" && controller != "" && underSlurm.MatchString(fields[2]) {
			refuges = append(refuges, []string{top})
		}
	}
	return refuges
}

// mountOf finds the hierarchy of a v1 controller, or with none that of v2.
func mountOf(mounts, controller string) string {
	for line := range strings.Lines(mounts) {
		fields := strings.Fields(line)
		if len(fields) > 3 && (controller == "" && fields[2] == "cgroup2" ||
			fields[2] == "cgroup" && slices.Contains(strings.Split(fields[3], ","), controller)) {
			return fields[1]
		}
	}
	return ""
}

package slurm

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// ErrNoAllocation is returned outside sbatch and salloc.
var ErrNoAllocation = errors.New("not inside a Slurm allocation")

// Allocation is the nodes of a running job.
type Allocation struct {
	Hosts []string
	Room  []int // by host, the tasks that its CPUs can hold
}

// CurrentAllocation reads the variables that sbatch and salloc set.
func CurrentAllocation(getenv func(string) string) (Allocation, error) {
	nodes, cpus := getenv("SLURM_JOB_NODELIST"), getenv("SLURM_JOB_CPUS_PER_NODE")
	if nodes == "" {
		return Allocation{}, ErrNoAllocation
	}
	perTask := cmp.Or(getenv("SLURM_CPUS_PER_TASK"), "1")
	cpusPerTask, err := strconv.Atoi(perTask)
	if err != nil || cpusPerTask < 1 {
		return Allocation{}, fmt.Errorf("SLURM_CPUS_PER_TASK is %q, which is not a count", perTask)
	}
	allocation := Allocation{Hosts: ExpandHosts(nodes), Room: expandCounts(cpus)}
	if len(allocation.Hosts) == 0 || len(allocation.Hosts) != len(allocation.Room) {
		return Allocation{}, fmt.Errorf("SLURM_JOB_NODELIST (%q) and SLURM_JOB_CPUS_PER_NODE (%q) do not describe the same nodes",
			nodes, cpus)
	}
	for i := range allocation.Room {
		allocation.Room[i] /= cpusPerTask
	}
	return allocation, nil
}

// expandCounts spells out a list such as "72(x2),36". It returns nil for one that it cannot read.
func expandCounts(list string) []int {
	var counts []int
	form := regexp.MustCompile(`^(\d{1,6})(?:\(x(\d{1,6})\))?$`)
	for item := range strings.SplitSeq(list, ",") {
		match := form.FindStringSubmatch(item)
		if match == nil || len(counts) > maxHosts {
			return nil
		}
		count, _ := strconv.Atoi(match[1])
		repeats, _ := strconv.Atoi(cmp.Or(match[2], "1"))
		counts = append(counts, slices.Repeat([]int{count}, repeats)...)
	}
	return counts
}

package processes

import (
	"fmt"
	"strings"

	"github.com/prometheus/procfs"

	"commprof/collector/source"
)

// RootOf returns the process that a step's own descend from, or 0.
func RootOf(job uint32, step source.Step) int { return (&roots{job: job}).find(step) }

// roots finds the processes that steps descend from. Under Slurm's namespace/linux even slurmstepd is in the job's own PID namespace,
// and the id that it knows itself by is another process's here. It is then found by its title, such as "slurmstepd: [12.0]".
type roots struct {
	job   uint32
	found map[string]int // by step
}

func (r *roots) of(steps []source.Step) (pids []int) {
	found := map[string]int{}
	for _, step := range steps {
		if pid := r.find(step); pid != 0 {
			pids, found[step.ID] = append(pids, pid), pid
		}
	}
	r.found = found
	return pids
}

func (r *roots) find(step source.Step) int {
	if step.Root == 0 || step.RootName == "" || r.leads(step.Root, step) {
		return step.Root
	}
	if known := r.found[step.ID]; r.leads(known, step) {
		return known
	}
	all, _ := procfs.AllProcs()
	for _, process := range all {
		if r.leads(process.PID, step) {
			return process.PID
		}
	}
	return 0
}

// leads reads the title last, and only root's: that needs the process's memory, which a hung file system can lock.
func (r *roots) leads(pid int, step source.Step) bool {
	if now, _ := stateOf(pid); now.name != step.RootName || now.user != 0 {
		return false
	}
	process, err := procfs.NewProc(pid)
	if err != nil {
		return false
	}
	title, _ := process.CmdLine()
	return isTitleOf(strings.Join(title, " "), r.job, step.ID)
}

// isTitleOf allows for what may follow the step: a component of a heterogeneous step, or a word such as "stepmgr".
func isTitleOf(title string, job uint32, step string) bool {
	_, rest, found := strings.Cut(title, fmt.Sprintf("[%d.%s", job, step))
	return found && strings.IndexAny(rest, "]+ ") == 0
}

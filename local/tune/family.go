package tune

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"commprof/slurm"
)

// grace is how long a launcher has to end its ranks. Slurm kills us as little as 5 s after its own SIGTERM.
const grace = 2500 * time.Millisecond

// family is the processes that runs start. Launchers give ranks groups and sessions of their own, so it goes by descent.
type family struct {
	others    []int // children that this process had before, such as a shell's pipes
	slurm     slurm.Client
	job, host string
}

func newFamily(client slurm.Client, job, host string) (*family, error) {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return nil, fmt.Errorf("cannot adopt the runs' processes: %w", err)
	}
	f := &family{slurm: client, job: job, host: host}
	for _, process := range f.members() {
		f.others = append(f.others, process.PID)
	}
	return f, nil
}

// members includes the dead that are not yet reaped.
func (f *family) members() (found []procfs.ProcStat) {
	children := map[int][]procfs.ProcStat{}
	all, _ := procfs.AllProcs()
	for _, process := range all {
		if stat, err := process.Stat(); err == nil && !slices.Contains(f.others, stat.PID) {
			children[stat.PPID] = append(children[stat.PPID], stat)
		}
	}
	found = children[os.Getpid()]
	for i := 0; i < len(found) && i < len(all); i++ {
		found = append(found, children[found[i].PID]...)
	}
	return found
}

// end stops whatever is left of a run after a respite, and the Slurm steps that it started. The leader is reaped elsewhere.
func (f *family) end(leader int, respite time.Duration) error {
	const patience = 30 * time.Second // for a process that is stuck in the kernel
	var signalled, sruns []int
	for since := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		members := f.members()
		if len(members) == 0 {
			break
		}
		if time.Since(since) > patience {
			return fmt.Errorf("process %d (%s) of the last run cannot be killed", members[0].PID, members[0].Comm)
		}
		for _, process := range members {
			switch {
			case process.State == "Z" && process.NumThreads <= 1:
				if process.PID != leader {
					_, _ = unix.Wait4(process.PID, nil, unix.WNOHANG, nil)
				}
			case time.Since(since) < respite:
			case time.Since(since) > respite+grace:
				_ = unix.Kill(process.PID, unix.SIGKILL)
			case !slices.Contains(signalled, process.PID): // a second signal makes mpirun abandon its ranks
				_ = unix.Kill(process.PID, unix.SIGTERM)
				if signalled = append(signalled, process.PID); process.Comm == "srun" {
					sruns = append(sruns, process.PID)
				}
			}
		}
	}
	if f.job == "" || len(sruns) == 0 {
		return nil
	}
	return f.slurm.EndSteps(context.Background(), f.job, f.host, sruns)
}

// Package chaos runs jobs on the test cluster under seeded random faults, and counts the damage. See docs/faults.md.
package chaos

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

const ranksPerNode = 2

// job is one submission, and all that is known beforehand about its result.
type job struct {
	name      string
	script    string
	options   []string
	ranks     int
	output    string   // of each task
	ends      []string // of each run or task: its state, and its exit code if the script decides that
	stopped   bool     // Slurm kills it, and says so in its output
	killed    bool     // its ranks never reach MPI_Finalize
	array     bool
	suspended bool // once, while its ranks run
}

// address is the job's own, so that a mail is counted only if it reaches the right person.
func (j job) address() string { return j.name + "@lab.test" }

func planJobs(seed uint64, count int) []job {
	random := rand.New(rand.NewPCG(seed, 0))
	jobs := make([]job, count)
	for i := range jobs {
		jobs[i] = randomJob(random, fmt.Sprint("chaos-", i+1))
	}
	return jobs
}

func randomJob(random *rand.Rand, name string) job {
	nodes := 1 + random.IntN(2)
	j := job{name: name, ranks: ranksPerNode * nodes, ends: []string{"COMPLETED 0:0"}}
	j.options = []string{
		"--profile-comm", "--job-name=" + name, fmt.Sprint("--nodes=", nodes), fmt.Sprint("--ntasks-per-node=", ranksPerNode),
		"--output=%j.out", "--open-mode=append", "--mail-type=FAIL", "--mail-user=" + j.address(),
	}
	if nodes == 1 {
		j.options = append(j.options, fmt.Sprint("--nodelist=node", 1+random.IntN(2)))
	}
	// The pauses let faults begin and end in each part of a job's life.
	before, after := fmt.Sprintf("sleep %.1f\n", 2*random.Float64()), fmt.Sprintf("sleep %.1f\n", 2*random.Float64())
	launchers := []string{"srun --mpi=pmix ./ring-openmpi", "mpirun.openmpi ./ring-openmpi", "srun --mpi=pmi2 ./ring-mpich"}
	j.script = before + launchers[random.IntN(len(launchers))] + " || exit\n" + after
	j.output = fmt.Sprintf("%d ranks add up to %d\n", j.ranks, j.ranks*(j.ranks-1)/2)

	switch random.IntN(10) {
	case 0:
		status := 1 + random.IntN(100)
		j.script += fmt.Sprint("exit ", status)
		j.ends = []string{fmt.Sprintf("FAILED %d:0", status)}
	case 1:
		j.script = before + "nice " + launchers[0] + " hang &\nuntil grep -q 'add up' $SLURM_JOB_ID.out; do sleep 0.2; done\n" +
			after + "scancel $SLURM_JOB_ID; wait"
		j.ends, j.stopped, j.killed = []string{"CANCELLED"}, true, true
	case 2:
		j.script += `[ -n "$SLURM_RESTART_COUNT" ] || { scontrol requeue $SLURM_JOB_ID; exec sleep 60; }`
		j.ends, j.stopped = []string{"REQUEUED", "COMPLETED 0:0"}, true
		j.output += j.output
	case 3:
		tasks := 2 + random.IntN(3)
		j.options = append(j.options, fmt.Sprintf("--array=1-%d%%2", tasks))
		j.ends, j.array = slices.Repeat(j.ends, tasks), true
	case 4: // only an operator may suspend it, so it waits for tendQueue. Open MPI's launcher would print a line about the signal.
		j.script = before + launchers[2*random.IntN(2)] + " until $SLURM_JOB_ID.resumed || exit\n" + after
		j.options, j.suspended = append(j.options, "--comment=suspend"), true
	}
	return j
}

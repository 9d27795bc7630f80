package placement

import "fmt"

// HostFileCommands start a program by the plan, in a job of the same shape. `source` names the profile, as a shell needs it.
func (p Plan) HostFileCommands(source, program string) []string {
	const file = "hosts.$SLURM_JOB_ID"
	return []string{fmt.Sprintf("commprof place %s -o %s", source, file), p.SrunWithHostFile(file, program)}
}

// SrunWithHostFile sets the variable for one command only, as it would mislead every later srun and sbatch.
func (p Plan) SrunWithHostFile(file, program string) string {
	return fmt.Sprintf("SLURM_HOSTFILE=%s srun --ntasks=%d --distribution=arbitrary %s", file, p.Ranks, program)
}

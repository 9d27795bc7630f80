package local

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"commprof/internal/words"
	"commprof/local/launcher"
)

// launcherRank reports whether a launcher started this process as one of several, and as which.
// A lone task is not one: a batch script, or a shell from srun, has the same variables.
func launcherRank() (rank int, ok bool) {
	for _, names := range [][2]string{
		{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
		{"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
		{"PMI_RANK", "PMI_SIZE"},
		{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
	} {
		rank, err := strconv.Atoi(os.Getenv(names[0]))
		if size, _ := strconv.Atoi(os.Getenv(names[1])); err == nil && size > 0 {
			return rank, size > 1
		}
	}
	return 0, false
}

// slurmRun is the job's id, and after a requeue also its count of restarts. A heterogeneous job goes by its first component.
func slurmRun() string {
	id, err := strconv.ParseUint(cmp.Or(os.Getenv("SLURM_JOB_ID_HET_GROUP_0"), os.Getenv("SLURM_JOB_ID")), 10, 32)
	if err != nil {
		return ""
	}
	if restarts, _ := strconv.Atoi(os.Getenv("SLURM_RESTART_COUNT")); restarts > 0 {
		return fmt.Sprintf("%d-run%d", id, restarts+1)
	}
	return fmt.Sprint(id)
}

// UnderLauncher reports whether a launcher started this process as one of several.
func UnderLauncher() bool {
	_, ok := launcherRank()
	return ok
}

// speaksForNode picks one of the node's ranks, so that its counters are not counted once for each.
func speaksForNode() bool {
	rank, perRank := launcherRank()
	if !perRank {
		return true
	}
	for _, name := range []string{"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"} {
		if local := os.Getenv(name); local != "" {
			return local == "0"
		}
	}
	return rank == 0
}

// perRankCommand moves commprof from before a launcher to just before the program that it starts.
func perRankCommand(command []string, program, output string) string {
	wrapper := []string{"commprof", "run", "-o", output, "--"}
	at := slices.IndexFunc(command, func(word string) bool { return filepath.Base(word) == program })
	if at <= 0 || !launcher.Is(command[0]) {
		return "srun " + words.Shell(wrapper...) + " " + words.Shell(program)
	}
	return words.Shell(slices.Concat(command[:at], wrapper, command[at:])...)
}

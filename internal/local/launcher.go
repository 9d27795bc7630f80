package local

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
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

// perRankCommand moves commprof from before a launcher to just before the program that it starts.
func perRankCommand(command []string, program, output string) string {
	wrapper := []string{"commprof", "run", "-o", output, "--"}
	at := slices.IndexFunc(command, func(word string) bool { return filepath.Base(word) == program })
	if at <= 0 || !slices.ContainsFunc([]string{"srun", "mpirun", "mpiexec", "orterun", "prterun"}, func(launcher string) bool {
		return strings.HasPrefix(filepath.Base(command[0]), launcher)
	}) {
		return "srun " + quote(wrapper...) + " " + quote(program)
	}
	return quote(slices.Concat(command[:at], wrapper, command[at:])...)
}

// quote writes words as a shell would need them.
func quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if word == "" || strings.ContainsFunc(word, func(r rune) bool {
			return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%", r)
		}) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

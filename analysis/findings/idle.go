package findings

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"commprof/analysis/summary"
	"commprof/internal/words"
)

// idleCores compares the allocation with the ranks' use of it while they ran. A GPU job's CPUs come with its GPUs.
func idleCores(j *job) *diagnosis {
	if j.CPUs == 0 || len(j.runs) == 0 || slices.ContainsFunc(j.runs, func(r *run) bool { return r.Uses.GPU || r.Usage == nil || r.MeasuredRanks < r.Ranks }) {
		return nil
	}
	held := float64(j.CPUs) * j.secondsWithMPI()
	idle := held
	for _, r := range j.runs {
		idle -= r.cores * float64(r.Ranks) * r.measured.End.Sub(r.measured.Start).Seconds()
	}
	if idle = min(idle, j.coreSeconds-j.measuredCoreSeconds()); idle < held/4 {
		return nil
	}
	longest := slices.MaxFunc(j.runs, func(a, b *run) int { return cmp.Compare(a.Seconds, b.Seconds) })
	busy := j.mostBusyCores()
	d := &diagnosis{lost: idle, Finding: summary.Finding{
		ID: IdleCores, World: -1,
		Text: fmt.Sprintf("The job held %s, and its MPI ranks kept %s of them busy.", words.Counted(j.CPUs, "CPU"), words.Percent(1-idle/held)),
		Evidence: []string{fmt.Sprintf("%s ran on %s for %s, with at most %s of memory a rank. Programs without MPI are not seen.",
			longest.Program, words.Counted(longest.Ranks, "rank"), words.Time(longest.Seconds), words.Bytes(uint64(longest.Usage.PeakMemoryBytes.Max)))},
	}}
	switch {
	case busy > 0.75*float64(j.CPUs):
		d.Action = "Some steps fill the job and others do not. Give the small ones a smaller job of their own, chained with sbatch --dependency=afterok."
	case longest.Uses.OpenMP:
		d.Action = "The OpenMP threads did not fill them. Check that OMP_NUM_THREADS matches --cpus-per-task. If it does, try more ranks with fewer threads each."
	default:
		d.Action = "Start a rank on each. Or, unless you hold them for their memory, put this in place of your --nodes, --ntasks, " +
			"--ntasks-per-node, --cpus-per-task and --exclusive:"
		d.Paste = fmt.Sprintf("#SBATCH --ntasks=%.0f --cpus-per-task=%.0f", math.Round(busy/longest.cores), max(1, math.Ceil(longest.cores/j.threadsPerCore-0.1)))
	}
	return d
}

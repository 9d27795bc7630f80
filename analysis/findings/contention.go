package findings

import (
	"fmt"
	"slices"

	"commprof/analysis/summary"
	"commprof/internal/stats"
	"commprof/internal/words"
)

// contention finds ranks that were ready to run and had no CPU. That makes them look slow, so it comes before imbalance.
func contention(r *run) *diagnosis {
	_, slowest := greatest(r.work)
	queued := make([]float64, len(r.PerRank))
	var outside float64 // of the loss; the ledger has only time in MPI
	for i, rank := range r.PerRank {
		if rank.RankUsage != nil {
			queued[i] = words.ShareOf(rank.QueuedSeconds, rank.UsageSeconds)
			delay := min(queued[i]*r.work[i], max(0, r.work[i]-rank.BlockedSeconds))
			r.work[i], outside = r.work[i]-delay, outside+delay
		}
	}
	_, slowestAlone := greatest(r.work)
	seconds := float64(r.Ranks) * (slowest - slowestAlone + stats.Mean(queued)*(r.length-slowest))
	if seconds <= 0 {
		return nil
	}
	finding := explainContention(r, queued)
	if finding.ID == SharedCores && seconds >= r.job.LeastLoss*r.span() {
		// A rank without a CPU holds up its partners at every exchange, so waits beyond the true imbalance are its too.
		const heavy = 0.25
		withWaits := max(seconds, r.ledger.sum(waiting())-r.unevenness())
		if stats.Mean(queued) < heavy {
			withWaits = min(withWaits, 2*seconds)
		}
		seconds = withWaits
	}
	lost := r.ledger.takeWaits(seconds - outside)
	lost.seconds += min(seconds, outside)
	return r.diagnose(lost, finding)
}

func explainContention(r *run, queued []float64) summary.Finding {
	worst, share := greatest(queued)
	rank := r.PerRank[worst]
	nodes, ranksOn := r.ranksByNode()
	f := summary.Finding{ID: SharedCores}
	waited := fmt.Sprintf("Rank %d was ready to run but had no CPU for %s of the time.", rank.Rank, words.Percent(share))

	crowd, cpus := r.crowdAround(worst, ranksOn[rank.Node])
	busyNodes := slices.DeleteFunc(slices.Clone(nodes), func(node string) bool {
		return !slices.ContainsFunc(ranksOn[node], func(i int) bool { return queued[i] > share/3 })
	})
	switch {
	case crowd > cpus:
		f.Text = fmt.Sprintf("%d ranks on %s had %s between them. %s", crowd, rank.Node, words.Counted(cpus, "CPU"), waited)
		f.Action, f.Paste = r.adviceOnCrowding(ranksOn[rank.Node], cpus)
	case r.Uses.OpenMP && rank.CPUSeconds > 0.8*rank.UsageSeconds*float64(cpus)/float64(crowd):
		f.Text = fmt.Sprintf("There were more OpenMP threads than CPUs: %s for %s. %s", words.Counted(cpus, "CPU"), words.Counted(crowd, "rank"), waited)
		f.Action = "Give each OpenMP thread a CPU of its own: set OMP_NUM_THREADS to the CPUs that a rank is bound to."
		if r.job.ID != 0 {
			f.Action = "Give each OpenMP thread a CPU of its own. Ask for them with --cpus-per-task, start with srun, and add:"
			f.Paste = "export OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1}\nexport SRUN_CPUS_PER_TASK=$OMP_NUM_THREADS"
		}
	case len(nodes) > 1 && len(busyNodes) <= len(nodes)/2:
		f.ID, f.Nodes = SlowNode, busyNodes
		f.Text = fmt.Sprintf("Something else took CPU time on %s, and the other nodes waited. %s", listed(busyNodes), waited)
		f.Action, f.Paste = r.adviceOnNodes(busyNodes)
	default:
		f.Text = "Other threads or processes ran on the ranks' CPUs. " + waited
		f.Action = "Check that nothing else runs beside the ranks, such as a second step or a library's threads, and bind each rank to a core."
	}
	if rank.RankUsage != nil {
		f.Evidence = []string{fmt.Sprintf("Its CPU list was %s, and it was preempted %s.", rank.Affinity, words.Counted(rank.Preemptions, "time"))}
	}
	return f
}

// crowdAround counts the ranks that can run only on a rank's CPUs, and those CPUs. An unknown affinity is no crowd.
func (r *run) crowdAround(index int, neighbours []int) (ranks, cpus int) {
	if r.PerRank[index].RankUsage == nil || r.PerRank[index].Affinity == "" {
		return 1, 1
	}
	own := r.PerRank[index].CPUs()
	for _, i := range neighbours {
		if other := r.PerRank[i].RankUsage; other != nil && !slices.ContainsFunc(other.CPUs(), func(cpu int) bool {
			_, shared := slices.BinarySearch(own, cpu)
			return !shared
		}) {
			ranks++
		}
	}
	return max(1, ranks), max(1, len(own))
}

func (r *run) adviceOnCrowding(onNode []int, cpus int) (action, paste string) {
	switch {
	case r.job.ID == 0:
		return "Start no more ranks than there are cores, and bind each to its own.", ""
	case r.Ranks > r.job.CPUs:
		return fmt.Sprintf("The job has %s. Start no more ranks than that, or ask for one for each rank:", words.Counted(r.job.CPUs, "CPU")),
			fmt.Sprintf("#SBATCH --ntasks=%d", r.Ranks)
	case cpus == 1 || len(onNode) > 2*cpus:
		return "The job has a CPU for each rank, so the binding is at fault. Drop your own binding options, start with srun, and add:",
			"export SLURM_CPU_BIND=cores"
	default:
		return "The job was given a CPU for each rank, but the node let it use fewer. Check your binding options; " +
			"if you set none, tell your administrators.", ""
	}
}

package findings

import (
	"fmt"
	"slices"
	"strings"

	"commprof/analysis/summary"
	"commprof/internal/stats"
	"commprof/internal/words"
	"commprof/profile"
)

// unevenness is how long all ranks wait for the one with the most work.
func (r *run) unevenness() float64 {
	_, most := greatest(r.work)
	return (most - stats.Mean(r.work)) * float64(len(r.work))
}

// imbalance finds out why the ranks' times differ, and blames the division of work last.
func imbalance(r *run) *diagnosis {
	if r.unevennessIsExplained {
		return nil
	}
	lost := r.ledger.takeWaits(r.unevenness())
	if lost.seconds <= 0 {
		return nil
	}
	where := chieflyIn(r.siteOf(lost))
	if lost.sites[siteKey{place: summary.PlaceOf(profile.Site{})}] > lost.seconds/2 {
		where = " in MPI_Finalize, having finished early."
	}
	// If the slowest is no slower than most, it is a few idle ranks that make the difference.
	if _, most := greatest(r.work); most-stats.LowMedian(r.work) < (most-stats.Mean(r.work))/3 {
		return r.diagnose(lost, r.explainIdleRanks(where))
	}
	return r.diagnose(lost, r.explainLaggard("The others waited"+where))
}

func (r *run) explainIdleRanks(where string) summary.Finding {
	usual := stats.LowMedian(r.work)
	var idle []int
	for rank, work := range r.work {
		if usual-work > (usual-slices.Min(r.work))/2 {
			idle = append(idle, rank)
		}
	}
	f := summary.Finding{ID: LoadImbalance, Text: fmt.Sprintf("%s had little to do: as little as %s outside MPI, against a usual %s. The rest was spent waiting%s",
		listedRanks(idle), words.Time(slices.Min(r.work)), words.Time(usual), where)}
	f.Action, f.Paste = r.adviceOnBalance()
	if hub, share := r.busiestEnd(); len(idle) == 1 && hub == idle[0] && share > hubShare {
		f.Evidence = []string{"It is at one end of nearly every message, so it hands out the work."}
		f.Action, f.Paste = "That costs one core whatever the size, so it matters less with more workers. Or let that rank take tasks too.", ""
	}
	return f
}

func (r *run) explainLaggard(waited string) summary.Finding {
	index, most := greatest(r.work)
	lag, usage := most-stats.LowMedian(r.work), r.usageOf(index)
	f := summary.Finding{
		ID: LoadImbalance, Text: fmt.Sprintf("Rank %d spent %s outside MPI, against a mean of %s. %s", index,
			words.Time(r.PerRank[index].Outside()), words.Time(r.perRank(r.RankSeconds-r.MPISeconds)), waited),
	}
	switch node, sameWork := r.laggingNode(); {
	case usage.isIO(lag):
		f.ID = SerialIO
		f.Text = fmt.Sprintf("Rank %d read and wrote %s more than most ranks, and was %s longer outside MPI, mostly in the kernel or asleep. %s",
			index, words.Bytes(uint64(usage.extraBytes)), words.Time(lag), waited)
		f.Action = "Write less or less often, and use the scratch file system. If the code is yours, write from all ranks at once, with MPI-IO or parallel HDF5."
	case sameWork:
		f.ID, f.Nodes = SlowNode, []string{node}
		f.Text = fmt.Sprintf("The ranks on %s ran no more instructions than the others, and took %s for them, against a usual %s. %s",
			node, words.Time(most), words.Time(stats.LowMedian(r.work)), waited)
		f.Action, f.Paste = r.adviceOnNodes(f.Nodes)
	case r.Uses.GPU:
		f.Action = "Time outside MPI includes waiting for the GPU. Check that the ranks have equal shares of the GPUs and of the work."
	case usage.extraSleep > lag/2:
		f.Evidence = []string{fmt.Sprintf("It slept for %s more than most ranks.", words.Time(usage.extraSleep))}
		f.Action = fmt.Sprintf("Rank %d was not computing in that time. Find what it waits for: a sleep, a lock, a child process, "+
			"or a slow file system's opens and closes.", index)
	default:
		f.Action, f.Paste = r.adviceOnBalance()
		if r.PerRank[index].RankUsage != nil {
			f.Evidence = []string{fmt.Sprintf("Rank %d was on its CPU in that time, and not held up by I/O.", index)}
		}
		if usage.extraBytes > leastIO {
			f.Evidence = append(f.Evidence, fmt.Sprintf("It did read and write %s more than most, which costs CPU time if that is text.", words.Bytes(uint64(usage.extraBytes))))
		}
		if node != "" {
			f.Action = fmt.Sprintf("All the slow ranks are on %s. If the same ranks are not slow on another node, tell your administrators. If they are, ", node) +
				strings.ToLower(f.Action[:1]) + f.Action[1:]
		}
	}
	var slow []int
	for rank, threshold := 0, (most+stats.Mean(r.work))/2; rank < r.Ranks; rank++ {
		if r.work[rank] > threshold {
			slow = append(slow, rank)
		}
	}
	if len(slow) > 1 {
		f.Evidence = append(f.Evidence, listedRanks(slow)+" are about as slow.")
	}
	return f
}

func (r *run) adviceOnBalance() (action, paste string) {
	uses := func(prefix string) bool {
		return slices.ContainsFunc(r.Sites, func(site summary.Site) bool { return strings.HasPrefix(site.Function, prefix) })
	}
	switch {
	case uses("LAMMPS_NS::"):
		return "Let LAMMPS move its subdomains' walls to even out the atoms. Add this to the input, before the run command:",
			"fix balanced all balance 1000 1.1 shift xyz 20 1.05"
	case strings.HasPrefix(r.Program, "gmx") || strings.HasPrefix(r.Program, "mdrun"):
		return "Read the load imbalance notes at the end of md.log. Try mdrun -dlb yes, and gmx tune_pme if some ranks do only PME.", ""
	default:
		return "Divide the work more evenly, or turn on the program's load balancing. A rank count that divides the problem evenly may be enough.", ""
	}
}

// laggingNode names the one node whose ranks are all slower than every other's. Work that is heavier in one part of
// the domain looks just like that, so only equal instruction counts put it down to the node.
func (r *run) laggingNode() (node string, sameWork bool) {
	const margin = 1.08
	laggard, _ := greatest(r.work)
	suspect := r.PerRank[laggard].Node
	var own, others, ownInstructions, otherInstructions []float64
	for i, rank := range r.measured.Ranks {
		if rank.Node == suspect {
			own, ownInstructions = append(own, r.work[i]), append(ownInstructions, rank.Instructions)
		} else {
			others, otherInstructions = append(others, r.work[i]), append(otherInstructions, rank.Instructions)
		}
	}
	switch {
	case len(others) == 0 || slices.Min(own) < margin*slices.Max(others) || r.Uses.GPU:
		return "", false
	case slices.Min(ownInstructions) == 0 || slices.Min(otherInstructions) == 0:
		if len(own) < 2 || r.Nodes < 3 {
			return "", false // chance would do as much
		}
		return suspect, false
	case stats.Mean(ownInstructions) > 1.03*stats.Mean(otherInstructions):
		return "", false
	default:
		return suspect, r.usageOf(laggard).extraSleep < (slices.Max(own)-stats.LowMedian(r.work))/2
	}
}

func greatest(values []float64) (index int, value float64) {
	value = slices.Max(values)
	return slices.Index(values, value), value
}

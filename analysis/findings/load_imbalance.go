package findings

import (
	"slices"

	"commprof/analysis/samples"
)

// LoadImbalance is uneven work. It is blamed only after the other reasons why the ranks' times may differ.
const LoadImbalance = "load-imbalance"

// Imbalance is the evidence of LoadImbalance.
type Imbalance struct {
	Lag

	Idle        []int   // the few ranks with little to do, if it is they who make the difference
	Least       float64 // seconds of work on any rank
	IdleIsHub   bool    // the one idle rank is at one end of nearly every message
	Node        string  // otherwise, the node that has the slow ranks and no others
	KnowsItsCPU bool    // the kernel's figures for the slowest are there
	ExtraSleep  float64 // that it had beyond most ranks, if that explains its lag
	Function    string  // in which the samples show it furthest ahead of the others
	Entry       string  // under which that runs, if it has no name
	InChildren  float64 // of that sleep, while its child processes worked
	ExtraBytes  float64 // that it read and wrote beyond most ranks, if they are many
}

func loadImbalance(r *run) *diagnosis {
	if !r.isUneven() {
		return nil
	}
	lost, lag := r.claimUnevenness()
	e := Imbalance{Lag: lag, Least: slices.Min(r.work)}
	if r.fewAreIdle() {
		e.Idle = r.ranksWhose(func(work float64) bool { return lag.Usual-work > (lag.Usual-e.Least)/2 })
		hub, _ := r.hub()
		e.IdleIsHub = slices.Equal(e.Idle, []int{hub})
		return r.diagnose(lost, e)
	}
	slowest := r.laggard()
	e.Node, e.KnowsItsCPU = slowest.node, r.PerRank[lag.Rank].RankUsage != nil
	if slowest.extraSleep > lag.Excess/2 {
		e.ExtraSleep = slowest.extraSleep
	}
	if slowest.extraChildren > lag.Excess/2 {
		e.InChildren = slowest.extraChildren
	}
	for _, sampled := range r.job.report.Imbalances {
		isSame := sampled.Busiest == samples.Process{Node: r.PerRank[lag.Rank].Node, Number: lag.Rank, IsRank: true}
		if isSame && sampled.Cause != nil && len(r.job.Runs) == 1 {
			e.Function, e.Entry = sampled.Cause.Function, sampled.Cause.Entry
		}
	}
	if slowest.extraBytes > leastIO {
		e.ExtraBytes = slowest.extraBytes
	}
	return r.diagnose(lost, e)
}

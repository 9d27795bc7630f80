package summary

import (
	"commprof/analysis/ledger"
	"commprof/analysis/pattern"
	"commprof/analysis/placement"
	"commprof/analysis/traffic"
	"commprof/profile"
)

// World is one MPI_COMM_WORLD. Sums cover the ranks that were measured.
type World struct {
	Program       string   `json:"program"`
	Command       string   `json:"command"`
	Library       string   `json:"library"`
	Bindings      []string `json:"bindings"`
	Ranks         int      `json:"ranks"`
	MeasuredRanks int      `json:"measured_ranks"`
	KilledRanks   int      `json:"killed_ranks"`
	Nodes         int      `json:"nodes"`

	InitSeconds     float64  `json:"init_seconds"`     // of the slowest rank, as is the next
	FinalizeSeconds *float64 `json:"finalize_seconds"` // null if no rank got so far
	PausedSeconds   float64  `json:"paused_seconds"`   // by MPI_Pcontrol, summed over ranks; not in RankSeconds
	Figures
	JobShares ledger.Buckets `json:"job_shares"` // its part of the job's Time
	Ledger    *ledger.Run    `json:"-"`

	Pattern   pattern.Result  `json:"pattern"`
	Placement *placement.Plan `json:"placement"` // null on one node

	Callers  []Caller   `json:"callers"`
	Stacks   []Stack    `json:"stacks"`
	CallTree []TreeNode `json:"call_tree"`

	PerRank   []Rank    `json:"per_rank"`
	Usage     *Usage    `json:"usage"`      // null if no rank has it
	WaitedFor []Laggard `json:"waited_for"` // the longest first; empty if the load is even
	Timeline  *Timeline `json:"timeline"`   // null if the run was too short, or no one watched it
	Trace     *Trace    `json:"trace"`      // null if it was not traced
	Regions   []Region  `json:"regions"`    // each before those within it

	Uses     profile.Uses        `json:"uses"`
	Settings Settings            `json:"settings"`
	MPIT     map[string]Variable `json:"mpit"`
	PAPI     map[string]Event    `json:"papi"`
	Rates    Rates               `json:"rates"`
}

func worldOf(w *profile.World, run *ledger.Run, stays map[string][]profile.Node) World {
	world := World{
		Program: w.Program, Command: w.Command, Library: profile.LibraryName(w.Library), Bindings: append([]string{}, w.Bindings...),
		Ranks: w.Size, MeasuredRanks: len(w.Ranks), Nodes: run.Nodes,
		InitSeconds: run.Init, PausedSeconds: run.Paused, Ledger: run, JobShares: run.JobShares,
		Figures: figuresOf(w.Ranks, run.Cells, run.RankTime), Regions: regionsOf(w, run),
		Callers: callersOf(w), Stacks: stacksOf(w.Stacks), CallTree: treeOf(w.Stacks), Timeline: timelineOf(w, stays),
		Uses: w.Uses, Settings: settingsOf(w.Settings, w.Library),
		MPIT: variablesOf(w.Variables), PAPI: eventsOf(w.Events), Rates: ratesOf(w),
	}
	for _, rank := range w.Ranks {
		if rank.Killed() {
			world.KilledRanks++
		} else if rank.Finished {
			world.FinalizeSeconds = &run.Finalize
		}
	}
	if world.Pattern = pattern.Recognise(traffic.Of(w)); world.Nodes > 1 && !profile.IsMostlyUnmeasured(w.Size, len(w.Ranks)) {
		world.Placement = new(placement.Of(w))
	}
	if world.Trace = traceOf(w, &world); world.ExactReplay() != nil {
		world.Efficiency.Serialisation, world.Efficiency.Transfer = &world.Trace.Serialisation, &world.Trace.Transfer
	}
	world.PerRank = ranksOf(w.Ranks, run.WaitsByRank())
	world.Usage, world.WaitedFor = usageOf(world.PerRank), laggardsOf(world.PerRank, world.Seconds)
	return world
}

package job

import (
	"commprof/analysis/summary"
	"commprof/report/document"
)

func efficiencySection(world *summary.World) document.Section {
	if world.RankSeconds <= 0 {
		return document.Section{}
	}
	table := document.Table{
		Columns: []document.Column{{Name: "Factor"}, {Name: "Score", Numeric: true}, {Name: "What it says", Sentence: true}},
	}
	factor := func(depth int, name string, score float64, meaning string) {
		row := table.Add(document.Value{Text: name}, document.ShareValue(score), document.Value{Text: meaning})
		row.Depth, row.Bar = depth, document.Bar(document.Outside, score, 1)
	}
	scores := world.Efficiency
	factor(0, "Parallel efficiency", scores.Parallel, "The share of rank time that is work, outside MPI.")
	factor(1, "Load balance", scores.LoadBalance, "The mean rank's work against the busiest rank's.")
	if world.Nodes > 1 && scores.WithinNodes > 0 {
		factor(2, "within nodes", scores.WithinNodes, "The busiest node's mean against the busiest rank.")
		factor(2, "between nodes", scores.BetweenNodes, "The mean node against the busiest node.")
	}
	factor(1, "Communication", scores.Communication, "The share of the run that the busiest rank works.")
	if replay := world.Replay(); replay != nil {
		factor(2, "serialisation", replay.Serialisation, "The same, on an infinitely fast network.")
		factor(2, "transfer", replay.Transfer, "The run time on that network against the real one.")
	}
	scope, unseen := traceScope(world), otherWork(world)
	return tabled("Efficiency", "Each score is the product of those indented under it, so the lowest shows where to look. "+
		"Above 80% is good. These are the POP metrics.", table, 0,
		document.OnlyIf(scope != "", scope+" So serialisation times transfer need not be the communication score."),
		document.OnlyIf(unseen != "", "This run also had "+unseen+". All time outside MPI counts as work, whether or not they were busy."))
}

func otherWork(world *summary.World) string {
	return document.Joined(" and ", document.OnlyIf(world.Uses.GPU, "GPUs"),
		document.OnlyIf(world.Uses.NCCL, "NCCL or RCCL"), document.OnlyIf(world.Uses.OpenMP, "OpenMP threads"))
}

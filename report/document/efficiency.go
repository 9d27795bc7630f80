package document

import (
	"commprof/analysis/summary"
	"commprof/internal/words"
)

func efficiencySection(world *summary.World) Section {
	if world.RankSeconds <= 0 {
		return Section{}
	}
	table := Table{Columns: []Column{{Name: "Factor"}, {Name: "Score", Numeric: true}, {Name: "What it says", Sentence: true}}}
	factor := func(depth int, name string, score float64, meaning string) {
		row := table.add(Value{Text: name}, shareValue(score), Value{Text: meaning})
		row.Depth, row.Bar = depth, []Slice{{words.ShareOf(score, 1), Outside}}
	}
	scores := world.Efficiency
	factor(0, "Parallel efficiency", scores.Parallel, "The share of all time that is work, outside MPI.")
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
	section := Section{
		Heading: "Efficiency", Blocks: []Block{table},
		About: "Each score is the product of those indented under it, so the lowest shows where to look. Above 80% is good. These are the POP metrics.",
	}
	if scope := traceScope(world); scope != "" {
		section.Blocks = append(section.Blocks, Note(scope+" So serialisation times transfer need not be the communication score."))
	}
	if unseen := otherWork(world); unseen != "" {
		section.Blocks = append(section.Blocks, Note("This run also had "+unseen+". All time outside MPI counts as work, whether or not they were busy."))
	}
	return section
}

func otherWork(world *summary.World) string {
	return joined(" and ", onlyIf(world.Uses.GPU, "GPUs"), onlyIf(world.Uses.NCCL, "NCCL or RCCL"), onlyIf(world.Uses.OpenMP, "OpenMP threads"))
}

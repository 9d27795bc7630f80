package shape

import (
	"fmt"

	"commprof/analysis/placement"
	"commprof/internal/words"
	"commprof/report/document"
)

// Placement is a plan with its words, as `commprof place` gives it to programs.
type Placement struct {
	placement.Plan
	Description string `json:"description"`
	NodeOfRank  []int  `json:"node_of_rank"`
}

// PlacementOf words a plan.
func PlacementOf(plan placement.Plan) Placement {
	return Placement{plan, describePlan(plan), plan.NodeOfRank}
}

func describePlan(p placement.Plan) string {
	crossing := func(bytes uint64) string { return share(float64(bytes) / float64(p.TotalBytes)) }
	switch {
	case p.UnknownRanks > 0:
		return fmt.Sprintf("No placement is proposed: the profile lacks %d of the %d ranks.", p.UnknownRanks, p.Ranks)
	case p.Nodes <= 1:
		return "All ranks ran on one node, so there is no placement to improve."
	case p.TotalBytes == 0:
		return "No point-to-point bytes went from one rank to another, so there is no placement to improve."
	case p.CrossingBytes == 0:
		return "The placement is good: none of the point-to-point bytes cross between nodes."
	case p.Distribution == "":
		return fmt.Sprintf("The placement is good: no mapping was found that sends %.0f%% less between nodes, "+
			"where %s of the point-to-point bytes go.", 100*placement.LeastSaving, crossing(p.CrossingBytes))
	}
	means := "--distribution=" + p.Distribution
	if p.Distribution == placement.Arbitrary {
		means = "a host file"
	}
	return fmt.Sprintf("With %s, %s of the point-to-point bytes would cross between nodes, instead of %s.",
		means, crossing(p.BestCrossingBytes), crossing(p.CrossingBytes))
}

// Advice says how to start the next job. The source names the profile, and a world of 0 is the default one.
func (p Placement) Advice(source string, world int) string {
	line := fmt.Sprintf("srun --nodes=%d --ntasks=%d --distribution=%s ./app", p.Nodes, p.Ranks, p.Distribution)
	switch p.Distribution {
	case "":
		return p.Description + "\n"
	case placement.Arbitrary:
		const file = "hosts.$SLURM_JOB_ID"
		source = words.Shell(source) + document.OnlyIf(world > 0, fmt.Sprint(" --world ", world))
		line = fmt.Sprintf("commprof place %s -o %s && %s", source, file, p.srun(file))
	}
	return fmt.Sprintf("%s\n\nIn the next job, with %d ranks on %d nodes as before, start the program with:\n  %s\n\n"+
		"That takes the bytes between nodes from %s to %s. Collectives are not counted.\n",
		p.Description, p.Ranks, p.Nodes, line, words.Bytes(p.CrossingBytes), words.Bytes(p.BestCrossingBytes))
}

// Written says how to use a host file.
func (p Placement) Written(file string) string {
	return fmt.Sprintf("%s\nWrote the host file. Start the program with:\n  %s\n", p.Description, p.srun(words.Shell(file)))
}

// srun sets the variable for one command only, as it would mislead every later srun and sbatch.
func (p Placement) srun(file string) string {
	return fmt.Sprintf("SLURM_HOSTFILE=%s srun --ntasks=%d --distribution=arbitrary ./app", file, p.Ranks)
}

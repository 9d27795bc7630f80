package document

import (
	"cmp"
	"fmt"
	"strings"

	"commprof/analysis/summary"
	"commprof/internal/words"
)

func jobID(job summary.Job) string {
	return cmp.Or(plain(job.DisplayID, nameLength), fmt.Sprint(job.ID))
}

func jobFacts(job summary.Job) Facts {
	owner := plain(job.User, nameLength)
	if job.Account != "" {
		owner += " (" + plain(job.Account, nameLength) + ")"
	}
	nodes := plain(job.Nodes, nameLength)
	if job.ID != 0 {
		partition := onlyIf(job.Partition != "", "in partition "+plain(job.Partition, nameLength))
		nodes = joined(": ", nodes, joined(" ", words.Counted(job.CPUs, "CPU"), partition, onlyIf(job.Cluster != "", "of "+plain(job.Cluster, nameLength))))
	}
	elapsed := words.Time(job.End.Sub(job.Start).Seconds())
	if job.ID != 0 {
		elapsed = wholeSeconds(job.End.Sub(job.Start).Seconds())
	}
	link := " after "
	if job.State == "RUNNING" {
		link = " for "
	}
	return Facts{{"Job", joined(", ", owner, job.Start.Format("2006-01-02 15:04 -0700"), outcome(job)+link+elapsed)}, {"Nodes", cmp.Or(nodes, "unknown")}}
}

func outcome(job summary.Job) string {
	state := strings.ToLower(strings.ReplaceAll(plain(job.State, nameLength), "_", " "))
	status, signal, _ := strings.Cut(plain(job.ExitCode, nameLength), ":")
	switch {
	case job.State == "TIMEOUT":
		return "reached its time limit"
	case job.State != "FAILED":
		return state
	case job.ID != 0 && signal == "53": // Slurm's code for a launch that failed
		return "failed to launch"
	case signal != "" && signal != "0":
		return "killed by signal " + signal
	default:
		return "failed with exit status " + status
	}
}

func commandFact(world *summary.World) Fact {
	return Fact{"Command", cmp.Or(plain(world.Command, commandLength), "unknown")}
}

func rankLine(world *summary.World) string {
	line := fmt.Sprintf("%s on %s", words.Grouped(uint64(world.Ranks)), words.Counted(world.Nodes, "node"))
	if world.MeasuredRanks < world.Ranks {
		line = fmt.Sprintf("%s, of which %s measured on %s",
			words.Grouped(uint64(world.Ranks)), words.Grouped(uint64(world.MeasuredRanks)), words.Counted(world.Nodes, "node"))
	}
	if world.RankSeconds > 0 && world.MeasuredRanks > 1 {
		line += fmt.Sprintf("; the mean rank works %s as long as the busiest", words.Percent(world.Efficiency.LoadBalance))
	}
	return line
}

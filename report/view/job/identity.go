package job

import (
	"cmp"
	"fmt"
	"strings"

	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/report/document"
)

func jobID(job summary.Job) string {
	return cmp.Or(short(job.DisplayID), fmt.Sprint(job.ID))
}

func jobFacts(job summary.Job) document.Facts {
	owner := short(job.User)
	if job.Account != "" {
		owner += " (" + short(job.Account) + ")"
	}
	nodes := short(job.Nodes)
	if job.ID != 0 {
		partition := document.OnlyIf(job.Partition != "", "in partition "+short(job.Partition))
		nodes = document.Joined(": ", nodes,
			document.Joined(" ", words.Counted(job.CPUs, "CPU"), partition, document.OnlyIf(job.Cluster != "", "of "+short(job.Cluster))))
	}
	elapsed := words.Time(job.End.Sub(job.Start).Seconds())
	if job.ID != 0 {
		elapsed = wholeSeconds(job.End.Sub(job.Start).Seconds())
	}
	link := " after "
	if job.State == "RUNNING" {
		link = " for "
	}
	return document.Facts{
		{Label: "Job", Value: document.Joined(", ", owner, job.Start.Format("2006-01-02 15:04 -0700"), outcome(job)+link+elapsed)},
		{Label: "Nodes", Value: cmp.Or(nodes, "unknown")},
	}
}

func outcome(job summary.Job) string {
	state := strings.ToLower(strings.ReplaceAll(short(job.State), "_", " "))
	status, signal, _ := strings.Cut(short(job.ExitCode), ":")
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

func commandFact(world *summary.World) document.Fact {
	return document.Fact{Label: "Command", Value: cmp.Or(document.Name(world.Command), "unknown")}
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

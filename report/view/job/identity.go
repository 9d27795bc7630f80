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
	return cmp.Or(document.Plain(job.DisplayID, document.NameLength), fmt.Sprint(job.ID))
}

func jobFacts(job summary.Job) document.Facts {
	owner := document.Plain(job.User, document.NameLength)
	if job.Account != "" {
		owner += " (" + document.Plain(job.Account, document.NameLength) + ")"
	}
	nodes := document.Plain(job.Nodes, document.NameLength)
	if job.ID != 0 {
		partition := document.OnlyIf(job.Partition != "", "in partition "+document.Plain(job.Partition, document.NameLength))
		nodes = document.Joined(": ", nodes, document.Joined(" ", words.Counted(job.CPUs, "CPU"), partition, document.OnlyIf(job.Cluster != "", "of "+document.Plain(job.Cluster, document.NameLength))))
	}
	elapsed := words.Time(job.End.Sub(job.Start).Seconds())
	if job.ID != 0 {
		elapsed = wholeSeconds(job.End.Sub(job.Start).Seconds())
	}
	link := " after "
	if job.State == "RUNNING" {
		link = " for "
	}
	return document.Facts{{Label: "Job", Value: document.Joined(", ", owner, job.Start.Format("2006-01-02 15:04 -0700"), outcome(job)+link+elapsed)}, {Label: "Nodes", Value: cmp.Or(nodes, "unknown")}}
}

func outcome(job summary.Job) string {
	state := strings.ToLower(strings.ReplaceAll(document.Plain(job.State, document.NameLength), "_", " "))
	status, signal, _ := strings.Cut(document.Plain(job.ExitCode, document.NameLength), ":")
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
	return document.Fact{Label: "Command", Value: cmp.Or(document.Plain(world.Command, document.CommandLength), "unknown")}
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

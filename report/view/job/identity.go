package job

import (
	"cmp"
	"fmt"
	"strings"

	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/profile"
	"commprof/profile/withhold"
	"commprof/report/document"
)

func jobID(job summary.Job) string {
	return cmp.Or(short(job.DisplayID), fmt.Sprint(job.ID))
}

func jobFacts(job summary.Job) document.Facts {
	owner := short(job.User) + document.OnlyIf(job.Account != "", " ("+short(job.Account)+")")
	nodes, elapsed := short(job.Nodes), words.Time
	if job.ID != 0 {
		partition := document.OnlyIf(job.Partition != "", "in partition "+short(job.Partition))
		cluster := document.OnlyIf(job.Cluster != "", "of "+short(job.Cluster))
		held := document.Joined(" ", words.Counted(job.CPUs, "CPU"), partition, cluster)
		nodes = document.Joined(": ", nodes, document.OnlyIf(job.CPUs > 0, held))
		elapsed = wholeSeconds
	}
	link := " after "
	if job.State == "RUNNING" {
		link = " for "
	}
	end := outcome(job) + link + elapsed(job.Seconds()) +
		document.OnlyIf(job.SuspendedSeconds > 0, ", not counting "+elapsed(job.SuspendedSeconds)+" suspended")
	if job.Estimated {
		end = outcome(job) + document.OnlyIf(job.Seconds() >= 1, " after at least "+elapsed(job.Seconds())) +
			" (Slurm has no record of its end)"
	}
	return document.Facts{
		{Label: "Job", Value: document.Joined(", ", owner, job.Start.Format("2006-01-02 15:04 -0700"), end)},
		{Label: "Nodes", Value: cmp.Or(nodes, "unknown")},
	}
}

// State puts a job's state in Slurm into words: "out of memory".
func State(state string) string { return strings.ToLower(strings.ReplaceAll(short(state), "_", " ")) }

func outcome(job summary.Job) string {
	status, signal, _ := strings.Cut(short(job.ExitCode), ":")
	switch {
	case job.State == "TIMEOUT":
		return "reached its time limit"
	case job.State == profile.UnknownState:
		return "ended"
	case job.State != "FAILED":
		return State(job.State)
	case job.ID != 0 && signal == "53": // Slurm's code for a launch that failed
		return "failed to launch"
	case signal != "" && signal != "0":
		return "killed by signal " + signal
	default:
		return "failed with exit status " + status
	}
}

func commandFact(world *summary.World) document.Fact {
	command := document.Name(world.Command)
	if withhold.HasMark(world.Command) { // marks are longer than most values
		command = document.Plain(world.Command, 2*document.CommandLength) + " (values that could be passwords are withheld)"
	}
	return document.Fact{Label: "Command", Value: cmp.Or(command, "unknown")}
}

func rankLine(world *summary.World) string {
	measured := document.OnlyIf(world.MeasuredRanks < world.Ranks, ", of which "+words.Grouped(uint64(world.MeasuredRanks))+" measured")
	line := words.Grouped(uint64(world.Ranks)) + measured + " on " + words.Counted(world.Nodes, "node")
	if world.RankSeconds > 0 && world.MeasuredRanks > 1 && !hadEarlyDeath(world) {
		line += fmt.Sprintf("; the mean rank works %s as long as the busiest", words.Percent(world.Efficiency.LoadBalance))
	}
	return line
}

func hadEarlyDeath(world *summary.World) bool {
	return world.Ledger != nil && world.Ledger.HasEarlyDeath()
}

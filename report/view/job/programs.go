package job

import (
	"commprof/analysis/samples"
	"commprof/analysis/summary"
	"commprof/internal/stats"
	"commprof/internal/words"
	"commprof/report/document"
)

func cpuSeconds(programs []samples.Program) (sum float64) {
	for _, program := range programs {
		sum += program.CPUSeconds
	}
	return sum
}

// programLine says nothing of a job that is one MPI program, which the other lines name.
func programLine(report *summary.Report) string {
	all := cpuSeconds(report.Programs)
	if all == 0 || len(report.Worlds) > 0 && weight(report, all-report.Programs[0].CPUSeconds) < briefShare {
		return ""
	}
	line := sharesLine(report.Programs, func(p samples.Program) (string, float64) {
		return "in " + programName(p.Name), stats.ShareOf(p.CPUSeconds, all)
	})
	return document.Joined(": ", words.Time(all)+" of CPU time", line)
}

func memoryLine(memory *samples.Memory) string {
	if memory == nil {
		return ""
	}
	return "peak of " + words.Bytes(memory.PeakBytes) + " on a node" +
		document.OnlyIf(memory.AllocatedBytes > 0, ", "+ofAllocated(memory)+" allocated")
}

// ofAllocated gives "25% of the 64.0 GB". Slurm may not enforce the limit.
func ofAllocated(memory *samples.Memory) string {
	if memory.PeakBytes > memory.AllocatedBytes {
		return "more than the " + words.Bytes(memory.AllocatedBytes)
	}
	return percentOf(float64(memory.PeakBytes), float64(memory.AllocatedBytes)) + " of the " + words.Bytes(memory.AllocatedBytes)
}

func programSection(report *summary.Report) document.Section {
	table := document.Table{Columns: document.Headings(1, "Program", "CPU time", "Share", "Processes", "Peak memory"), Sortable: true}
	all := cpuSeconds(report.Programs)
	for _, program := range document.First(report.Programs, leastRows) {
		if program.Processes == 0 && program.CPUSeconds < slightShare*all {
			continue
		}
		memory := document.Dash()
		if program.PeakMemoryBytes != nil {
			memory = document.SizeValue(*program.PeakMemoryBytes)
		}
		table.Add(document.Value{Text: programName(program.Name)}, document.TimeValue(program.CPUSeconds), shareOf(program.CPUSeconds, all),
			orDash(document.CountValue(program.Processes)), memory).Bar = document.Bar(document.Amount, program.CPUSeconds, all)
	}
	section := tabled("Programs and memory", "Every program that the job ran. CPU time includes spinning in MPI or OpenMP. "+
		"A program's peak memory is that of its largest process.", table, len(table.Rows)+len(report.Programs)-leastRows)
	if m := report.Memory; m != nil && len(table.Rows) > 0 {
		text := document.Joined(", ", "The processes held up to about "+words.Bytes(m.PeakBytes)+" on one node", short(m.Node)) + "." +
			document.OnlyIf(m.AllocatedBytes > 0, " That is "+ofAllocated(m)+" that the job was allocated on a node.")
		section.Blocks = append(section.Blocks, document.Paragraph(text))
	}
	return section
}

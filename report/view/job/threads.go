package job

import (
	"fmt"
	"slices"

	"commprof/analysis/samples"
	"commprof/analysis/summary"
	"commprof/internal/stats"
	"commprof/internal/words"
	"commprof/report/document"
)

// threadedOf are the programs with threads that had a fair part of the time.
func threadedOf(report *summary.Report) []samples.Threads {
	return document.First(slices.DeleteFunc(slices.Clone(report.Threads), func(t samples.Threads) bool {
		return stats.ShareOf(t.Seconds, report.ThreadSeconds.Sum()) < briefShare
	}), briefRows)
}

// threadCount gives "4 threads in each of 8 processes".
func threadCount(t samples.Threads) string {
	return words.Counted(t.Threads, "thread") +
		document.OnlyIf(t.Processes > 1, " in each of "+words.Grouped(uint64(t.Processes))+" processes")
}

// crowding says on how few CPUs the threads ran, if they were too many.
func crowding(t samples.Threads, job summary.Job) string {
	switch {
	case !t.IsCrowded:
		return ""
	case t.CPUs > 0 && t.Threads > t.CPUs:
		return ", on " + words.Counted(t.CPUs, "CPU") + document.OnlyIf(t.Processes > 1, " for each")
	}
	return ", on the job's " + words.Counted(job.CPUs, "CPU")
}

func threadLine(report *summary.Report) string {
	for _, t := range document.First(threadedOf(report), 1) {
		waited := stats.ShareOf(t.WaitSeconds, t.Seconds)
		return document.Joined("; ", threadCount(t)+crowding(t, report.Job),
			document.OnlyIf(t.IsCrowded, percentOf(t.QueuedSeconds, t.Seconds)+" of their time queued"),
			document.OnlyIf(waited >= briefShare, words.Percent(waited)+" of their time waiting"+chiefWait(t)))
	}
	return ""
}

func chiefWait(t samples.Threads) string {
	o := t.OpenMP
	switch {
	case o == nil:
		return ""
	case o.SerialWaitSeconds > t.WaitSeconds/2:
		return ", chiefly for serial code"
	case o.MPIWaitSeconds > t.WaitSeconds/2:
		return ", chiefly for the main thread's MPI calls"
	}
	for _, region := range o.Regions {
		if region.WaitSeconds > t.WaitSeconds/2 {
			return ", chiefly in the region at " + lineOf(region.Place) +
				document.OnlyIf(o.SerialWaitSeconds > t.WaitSeconds/3, ", and for serial code")
		}
	}
	return ""
}

func threadSection(report *summary.Report) document.Section {
	section := document.Section{Heading: "Threads", About: "A thread that waits for another may spin or sleep, and neither counts as work."}
	hasRegions := false
	for _, t := range threadedOf(report) {
		text := fmt.Sprintf("%s ran %s%s. They waited for each other for %s of their time%s.", programName(t.Program), threadCount(t),
			crowding(t, report.Job), percentOf(t.WaitSeconds, t.Seconds),
			document.OnlyIf(t.QueuedSeconds >= briefShare*t.Seconds, ", and queued for a CPU for "+percentOf(t.QueuedSeconds, t.Seconds)))
		if section.Blocks = append(section.Blocks, document.Paragraph(text)); t.OpenMP != nil {
			section.Blocks, hasRegions = slices.Concat(section.Blocks, regionBlocks(t)), true
		}
	}
	section.About += document.OnlyIf(hasRegions, " Each OpenMP region is named by the line that starts it. Times are summed over threads. "+
		"The waiting is divided between the rows by where the main thread was.")
	return section
}

func regionBlocks(t samples.Threads) []document.Block {
	table := document.Table{
		Columns: document.Headings(1, "Parallel region", "Work", "Waiting", "Waiting share"),
		Key:     []document.Key{{Role: document.Outside, Label: "work"}, {Role: document.ThreadWait, Label: "waiting"}},
	}
	add := func(name string, work document.Value, waited float64) {
		worked := max(0, work.Order)
		row := table.Add(document.Value{Text: name}, work, sampledTime(waited), shareOf(waited, worked+waited).Estimated())
		row.Bar = []document.Slice{slice(document.Outside, worked, t.Seconds), slice(document.ThreadWait, waited, t.Seconds)}
		if work == document.Dash() {
			row.Values[len(row.Values)-1] = work
		}
	}
	o := t.OpenMP
	regions := heavy(o.Regions, leastRows, func(r samples.Region) float64 { return stats.ShareOf(r.WorkSeconds+r.WaitSeconds, t.Seconds) })
	for _, region := range regions {
		add(lineIn(region.Place), sampledTime(region.WorkSeconds), region.WaitSeconds)
	}
	serial := ""
	if o.SerialSeconds+o.SerialWaitSeconds >= listedShare*t.Seconds {
		add("Serial code, outside regions", sampledTime(o.SerialSeconds), o.SerialWaitSeconds)
		serial = sharesLine(o.SerialLines, func(line samples.Line) (string, float64) { return "at " + lineIn(line.Place), line.Share })
	}
	if o.MPIWaitSeconds >= listedShare*t.Seconds {
		add("MPI calls, outside regions", document.Dash(), o.MPIWaitSeconds)
	}
	return slices.Concat([]document.Block{table}, document.LeftOut(len(regions), len(o.Regions)),
		noted(document.OnlyIf(serial != "", "The serial code spent "+serial+".")))
}

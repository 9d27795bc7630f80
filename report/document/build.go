package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"commprof/internal/analysis/summary"
)

// How many programs get their own part, and their own row in the overview.
const detailedWorlds, listedWorlds = 3, 12

const listedGaps = 12

// Build words a report.
func Build(report *summary.Report) *Document {
	worlds := slices.Clone(report.Worlds)
	slices.SortStableFunc(worlds, func(a, b summary.World) int { return cmp.Compare(b.RankSeconds, a.RankSeconds) })

	d := &Document{Facts: jobFacts(report.Job)}
	d.writeHeadlines(report, worlds)
	switch len(worlds) {
	case 0:
		d.Sections = []Section{{Heading: "Why", Blocks: gapBlocks(report.NotMeasured)}}
		return d
	case 1:
		d.Facts = append(d.Facts, worldFacts(worlds[0])...)
		d.Sections = worldSections(worlds[0])
	default:
		d.Sections = []Section{overview(worlds)}
		for i, world := range worlds[:min(len(worlds), detailedWorlds)] {
			heading := fmt.Sprintf("%d. %s", i+1, plain(world.Program, nameLength))
			d.Sections = append(d.Sections, Section{Heading: heading, Major: true, Blocks: []Block{Facts(worldFacts(world))}})
			d.Sections = append(d.Sections, worldSections(world)...)
		}
	}
	d.Sections = append(d.Sections, Section{Heading: "Not measured", Major: len(worlds) > 1, Blocks: gapBlocks(report.NotMeasured)})
	if report.Job.ID != 0 {
		d.Footer = fmt.Sprintf("Every figure: commprof report %d --format json (or text, html, pdf)", report.Job.ID)
	}
	return d
}

func (d *Document) writeHeadlines(report *summary.Report, worlds []summary.World) {
	name := plain(report.Job.Name, nameLength)
	if report.Job.ID == 0 && len(worlds) > 0 {
		name = plain(worlds[0].Program, nameLength)
	}
	subject := name
	d.Title = "MPI profile of " + name
	if report.Job.ID != 0 {
		subject = fmt.Sprintf("Job %s (%s)", jobID(report.Job), name)
		d.Title = fmt.Sprintf("MPI profile of job %s (%s)", jobID(report.Job), name)
	}

	if len(worlds) == 0 {
		d.Subject = subject + " has no MPI profile"
		d.Verdict = "There is no MPI profile, because no MPI calls were seen."
		return
	}
	var inMPI, total float64
	for _, world := range worlds {
		inMPI, total = inMPI+world.MPISeconds, total+world.RankSeconds
	}
	share := percent(shareOf(inMPI, total))
	d.Subject = fmt.Sprintf("%s spent %s of its time in MPI", subject, share)
	d.Verdict = fmt.Sprintf("%d MPI runs spent %s of their time in MPI.", len(worlds), share)
	if len(worlds) == 1 {
		d.Verdict = fmt.Sprintf("%s spent %s of its time in MPI%s.", plain(worlds[0].Program, nameLength), share, leadingCall(worlds[0]))
	}
	if !report.Complete {
		d.Subject += " [incomplete]"
		d.Warning = `This profile is incomplete: some ranks were killed or are missing. See "Not measured" below.`
	}
}

func jobID(job summary.Job) string {
	return cmp.Or(plain(job.DisplayID, nameLength), fmt.Sprint(job.ID))
}

func leadingCall(world summary.World) string {
	calls, seconds := runCalls(world)
	if len(calls) == 0 || shareOf(calls[0].Seconds, seconds) <= 0.5 {
		return ""
	}
	return ", mostly in " + plain(calls[0].Name, nameLength)
}

func jobFacts(job summary.Job) []Fact {
	owner := job.User
	if job.Account != "" {
		owner += ", account " + job.Account
	}
	nodes := job.Nodes
	if job.ID != 0 {
		nodes = fmt.Sprintf("%s (%s in partition %s of %s)", plain(nodes, nameLength), counted(job.CPUs, "CPU"), job.Partition, job.Cluster)
	}
	elapsed := timeSpan(job.End.Sub(job.Start).Seconds())
	if seconds := int(job.End.Sub(job.Start).Seconds()); job.ID != 0 && seconds < 120 {
		elapsed = fmt.Sprintf("%d s", seconds) // Slurm keeps whole seconds
	}
	return []Fact{
		{"User", plain(owner, commandLength)},
		{"Started", job.Start.Format("2006-01-02 15:04:05 -0700")},
		{"Outcome", outcome(job) + " after " + elapsed},
		{"Nodes", plain(nodes, commandLength)},
	}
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

func overview(worlds []summary.World) Section {
	table := Table{Columns: []Column{{Name: "Program"}, {"Ranks", true}, {"Run time", true}, {"In MPI", true}}}
	for i, world := range worlds[:min(len(worlds), listedWorlds)] {
		table.Rows = append(table.Rows, []string{
			fmt.Sprintf("%d. %s", i+1, plain(world.Program, nameLength)), grouped(uint64(world.Ranks)),
			timeSpan(world.Seconds), percent(shareOf(world.MPISeconds, world.RankSeconds)),
		})
	}
	section := Section{Heading: "MPI runs, largest first", Blocks: []Block{table}}
	if len(worlds) > detailedWorlds {
		section.Blocks = append(section.Blocks, Paragraph(fmt.Sprintf(
			"The %d largest follow in detail. The JSON report has all %s.", detailedWorlds, grouped(uint64(len(worlds))))))
	}
	return section
}

func gapBlocks(gaps []summary.NotMeasured) []Block {
	var notes Notes
	for _, gap := range gaps[:min(len(gaps), listedGaps)] {
		notes = append(notes, Fact{plain(gap.What, commandLength), plain(gap.Why, sentenceLength)})
	}
	if len(gaps) > listedGaps {
		return []Block{notes, Paragraph(fmt.Sprintf("The JSON report has %d more.", len(gaps)-listedGaps))}
	}
	return []Block{notes}
}

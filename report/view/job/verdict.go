package job

import (
	"cmp"
	"fmt"
	"strings"

	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/report/document"
	"commprof/report/view/advice"
)

const (
	partlySeen = "cannot be judged: some of its use of MPI was not seen"
	unseenLead = "A program had MPI where commprof could not count it, so there is no verdict and no advice."
)

func frontOf(report *summary.Report, groups []group, e edition) document.Front {
	front := document.Front{Tone: document.Neutral}
	if e.advises {
		front.Findings = frontFindings(report)
	}
	if len(groups) == 0 {
		front.Verdict, front.Lead = subjectName(report, groups)+" has no MPI profile", "No MPI calls were seen."
		if report.UnseenMPI {
			front.Verdict, front.Lead = front.Verdict+": its use of MPI was not seen", unseenLead
		}
		return front
	}
	times := timesOf(groups)
	front.Split, front.Network = splitOf(times), networkAnswer(report, times, e)
	if report.UnseenMPI {
		front.Split.Parts[0].Meaning, front.Network = "own work, and unseen MPI calls", ""
	}
	judge(&front, report, groups[0].shown, words.Percent(words.ShareOf(times.inMPI, times.all))+" of its time in MPI", e)
	front.Verdict = subjectName(report, groups) + " " + front.Verdict
	switch {
	case report.Running:
		front.Verdict += " [so far]"
		front.Cautions = append(front.Cautions, "This job is still running, so its figures will change. `commprof top "+jobID(report.Job)+"` shows what it is doing now.")
	case len(report.Partial) > 0:
		front.Verdict += " [incomplete]"
		front.Cautions = append(front.Cautions, "This profile is incomplete: "+words.Counted(len(report.Partial), "node")+" stopped reporting. The figures cover what was recorded.")
	case report.OutOfMemory:
		front.Verdict += " [incomplete]"
		front.Cautions = append(front.Cautions, "This profile is incomplete: the job ran out of memory. The figures cover what was recorded.")
	case report.UnseenMPI:
		front.Verdict += " [incomplete]"
		front.Cautions = append(front.Cautions, "This profile is incomplete: the figures cover only the part that was seen.")
	case !report.Complete:
		front.Verdict += " [incomplete]"
		front.Cautions = append(front.Cautions, "This profile is incomplete: ranks were killed or are missing. The figures cover what was recorded.")
	}
	if report.HasUnseen() && report.Complete {
		front.Cautions = append(front.Cautions, "Part of this job ran out of sight, and may have used MPI. The figures cover only the part that was seen.")
	}
	if asleep := words.ShareOf(times.asleep, times.all); asleep > 0.5 && report.Health == summary.Healthy && e.advises {
		front.Cautions = append(front.Cautions, "But outside MPI the ranks slept for "+words.Percent(asleep)+" of the time, as they would for slow I/O.")
	}
	if report.TooShort && e.advises && !report.Running && !report.UnseenMPI {
		front.Cautions = append(front.Cautions, "This run was short, so a longer one may behave differently.")
	}
	return front
}

// judge writes the verdict, less its subject, and the sentence under it.
func judge(f *document.Front, report *summary.Report, world *summary.World, inMPI string, e edition) {
	switch {
	case report.Hung:
		f.Tone, f.Verdict, f.Lead = document.Bad, "is probably hung", "Nothing else is judged while that lasts. The figures below may be older than the hang."
	case report.UnseenMPI:
		f.Verdict, f.Lead = partlySeen, unseenLead
	case !e.advises:
		f.Verdict, f.Lead = "was too short to judge: "+inMPI, "Set-up weighs too much in so short a run, so this mail gives only figures."
	case len(report.Findings) > 0 && report.Findings[0].LostShare < slightLoss:
		f.Tone, f.Verdict, f.Lead = document.Bad, "had "+advice.Title(report.Findings[0].ID), "It spent "+inMPI+"."
	case len(report.Findings) > 0:
		top := report.Findings[0]
		f.Tone, f.Verdict, f.Lead = document.Bad, fmt.Sprintf("lost %s to %s", words.Percent(top.LostShare), advice.Title(top.ID)), losses(report)
	case report.Health == summary.Healthy:
		f.Tone, f.Verdict, f.Lead = document.Good, "is healthy: it spent "+inMPI, "No loss in MPI is large enough to be worth a change."
	case report.Health == summary.Unexplained:
		f.Verdict, f.Lead = "spent "+inMPI+", with no clear cause", "No known cause fits. "+leadingSite(world)
	case report.Health == summary.Unknown:
		f.Verdict, f.Lead = "cannot be judged: too little was measured", "What was seen of it spent "+inMPI+"."
	default:
		f.Verdict, f.Lead = "spent "+inMPI, leadingSite(world)
	}
}

func losses(report *summary.Report) string {
	lead := fmt.Sprintf("That is about %s of its %s.", document.CoreTime(report.Findings[0].LostCoreHours), document.CoreTime(report.CoreHours))
	if lost, unit := document.InCoreUnits(report.Findings[0].LostCoreHours, report.CoreHours); lost >= 0.1 {
		all, _ := document.InCoreUnits(report.CoreHours, report.CoreHours)
		lead = fmt.Sprintf("That is about %s of its %s %s.", document.Roughly(lost), document.Roughly(all), unit)
	}
	if measuredShare(report) < 0.9 {
		lead = strings.TrimSuffix(lead, ".") + ", of which the split below covers " + words.Percent(measuredShare(report)) + "."
	}
	rest := 0.0
	for _, finding := range report.Findings[1:] {
		rest += finding.LostShare
	}
	if others := len(report.Findings) - 1; others > 0 {
		lead += fmt.Sprintf(" %s cost another %s.", words.Counted(others, "more finding"), words.Percent(rest))
	}
	return lead
}

// measuredShare is the part of the job's core-hours that the time split is of. Start-up, other programs and idle cores are the rest.
func measuredShare(report *summary.Report) float64 {
	return words.ShareOf(report.RunCoreHours, report.CoreHours)
}

func leadingSite(world *summary.World) string {
	sites := runSites(world)
	if len(sites) == 0 {
		return ""
	}
	return fmt.Sprintf("The largest part of the MPI time, %s, is in %s at %s.",
		words.Percent(words.ShareOf(sites[0].Seconds, callSeconds(world))), document.Plain(sites[0].Call, document.NameLength), document.Where(sites[0].Place))
}

// runName is the job's name or, without Slurm, that of its main program.
func runName(report *summary.Report, groups []group) string {
	if report.Job.ID == 0 && len(groups) > 0 {
		return document.Plain(groups[0].shown.Program, document.NameLength)
	}
	return document.Plain(report.Job.Name, document.NameLength)
}

func subjectName(report *summary.Report, groups []group) string {
	if report.Job.ID == 0 {
		return cmp.Or(runName(report, groups), "The run")
	}
	return fmt.Sprintf("Job %s (%s)", jobID(report.Job), runName(report, groups))
}

func titleName(report *summary.Report, groups []group) string {
	if report.Job.ID == 0 {
		return cmp.Or(runName(report, groups), "a run")
	}
	return fmt.Sprintf("job %s (%s)", jobID(report.Job), runName(report, groups))
}

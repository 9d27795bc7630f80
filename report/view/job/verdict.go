package job

import (
	"cmp"
	"fmt"
	"slices"

	"commprof/analysis/ledger"
	"commprof/analysis/samples"
	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/report/document"
	"commprof/report/view/advice"
)

const (
	partlySeen = "cannot be judged: some of its use of MPI was not seen"
	unseenLead = "A program had MPI where commprof could not count it, so there is no verdict and no advice."
)

func frontOf(report *summary.Report, e edition) document.Front {
	front := document.Front{Tone: document.Neutral}
	if e.advises {
		front.Findings = frontFindings(report)
	}
	front.Split = jobSplit(report)
	if len(report.Worlds) == 0 && (!report.Time.Sampled || report.UnseenMPI) {
		front.Verdict, front.Lead = subjectName(report)+" has no MPI profile", "No MPI calls were seen."
		if report.UnseenMPI {
			front.Verdict, front.Lead = front.Verdict+": its use of MPI was not seen", unseenLead
		}
		return front
	}
	if len(report.Worlds) > 0 && !report.UnseenMPI {
		front.Network = networkAnswer(report, e)
	}
	judge(&front, report, e)
	front.Verdict = subjectName(report) + " " + front.Verdict
	if report.Running {
		front.Verdict += " [so far]"
	} else if whyIncomplete(report) != "" {
		front.Verdict += " [incomplete]"
	}
	front.Cautions = cautions(report, e)
	return front
}

func whyIncomplete(report *summary.Report) string {
	const recorded = " The figures cover what was recorded."
	switch {
	case len(report.Partial) > 0:
		return words.Counted(len(report.Partial), "node") + " stopped reporting." + recorded
	case report.OutOfMemory:
		return "the job ran out of memory." + recorded
	case report.UnseenMPI:
		return "the figures cover only the part that was seen."
	case !report.Complete && len(report.Worlds) == 0:
		return "the job was stopped, or a part of it is missing." + recorded
	case !report.Complete:
		return "ranks were killed or are missing." + recorded
	default:
		return ""
	}
}

func cautions(report *summary.Report, e edition) (list []string) {
	add := func(wanted bool, caution string) {
		if wanted {
			list = append(list, caution)
		}
	}
	add(report.Running,
		"This job is still running, so its figures will change. `commprof top "+jobID(report.Job)+"` shows what it is doing now.")
	add(!report.Running && whyIncomplete(report) != "", "This profile is incomplete: "+whyIncomplete(report))
	add(report.HasUnseen() && report.Complete,
		"Part of this job ran out of sight, and may have used MPI. The figures cover only the part that was seen.")
	add(e.advises && report.Health == summary.Healthy && report.Time.MostlyAsleep(),
		"But the ranks slept for "+words.Percent(report.Time.AsleepShareOfCompute())+
			" of their time outside MPI, as they would for slow I/O.")
	add(e.advises && report.TooShort && !report.Running && !report.UnseenMPI, "This run was short, so a longer one may behave differently.")
	return list
}

func mainShare(t ledger.Time) string {
	if t.Sampled && t.Shares.MPI()+t.Shares.MPIStartup == 0 {
		return words.Percent(t.Shares.Compute) + " of its time computing"
	}
	return words.Percent(t.Shares.MPI()) + " of its time in MPI"
}

// judge writes the verdict, less its subject, and the sentence under it.
func judge(f *document.Front, report *summary.Report, e edition) {
	switch spent := mainShare(report.Time); {
	case report.Hung:
		f.Tone, f.Verdict, f.Lead = document.Bad, "is probably hung",
			"Nothing else is judged while that lasts. The figures below may be older than the hang."
	case report.UnseenMPI:
		f.Verdict, f.Lead = partlySeen, unseenLead
	case !e.advises:
		f.Verdict, f.Lead = "was too short to judge: "+spent, "Set-up weighs too much in so short a run, so this mail gives only figures."
	case leadsVerdict(report):
		f.Tone = document.Bad
		f.Verdict, f.Lead = outsideVerdict(report, report.Outside.Share)
	case len(report.Findings) > 0 && report.Findings[0].LostShare < slightLoss:
		f.Tone, f.Verdict, f.Lead = document.Bad, "had "+advice.Title(report.Findings[0].ID), "It spent "+spent+"."
	case len(report.Findings) > 0:
		top := report.Findings[0]
		f.Tone, f.Verdict, f.Lead = document.Bad, "lost "+words.Percent(top.LostShare)+" to "+advice.Title(top.ID), losses(report)
	case report.Health == summary.Healthy:
		f.Tone, f.Verdict, f.Lead = document.Good, "is healthy: it spent "+spent, healthyLead(report)
	case report.Health == summary.Unexplained:
		f.Verdict, f.Lead = "spent "+spent+", with no clear cause",
			document.Joined(" ", shareOfRuns(report), "No known cause fits.", leadingSite(report))
	case len(report.Worlds) == 0 && report.Job.HasFailed() && !report.Running && !report.Ledger.IsMostlyUnseen():
		f.Verdict = "did not finish: " + outcome(report.Job)
		f.Lead = document.Joined(" ", "Until then it spent "+spent+".", chiefHotspot(report))
	case len(report.Worlds) == 0 && report.Ledger.HasGPUs:
		f.Verdict, f.Lead = "cannot be judged: its work on GPUs was not measured",
			"Its CPUs spent "+words.Percent(report.Time.Shares.Compute)+" of their time computing."
	case len(report.Worlds) == 0 && report.Complete && !report.HasUnseen() && report.Ledger.MayBeAllLaunch():
		f.Verdict, f.Lead = "was too short to judge", "Starting and ending took most of its time. No program was seen to start MPI."
	default:
		f.Verdict, f.Lead = "cannot be judged: too little was measured", "It was seen to spend "+spent+"."
	}
}

func healthyLead(report *summary.Report) string {
	if shares := report.Time.Shares; report.Time.Sampled && shares.Compute+shares.MPI() > 2.0/3 {
		return document.Joined(" ", "Its cores were kept at work.", chiefHotspot(report))
	}
	return "No loss in MPI is large enough to be worth a change."
}

// shareOfRuns explains a verdict that rests on the ranks' time, where that is only a part of the job's.
func shareOfRuns(report *summary.Report) string {
	share := report.Totals().Shares().MPI()
	return document.OnlyIf(report.Time.Shares.MPI() < 0.8*share, "That is "+words.Percent(share)+" of the time for which its ranks ran.")
}

func losses(report *summary.Report) string {
	others := report.Findings[1:]
	rest := fmt.Sprintf(" %s cost another %s.", words.Counted(len(others), "more finding"), words.Percent(summary.LostShare(others)))
	first := "That is about " + words.CoreTime(report.Findings[0].LostCoreHours) + "."
	return document.Joined(" ", first+document.OnlyIf(len(others) > 0, rest), besideFindings(report))
}

func leadingSite(report *summary.Report) string {
	for _, site := range document.First(report.Worlds[report.Main].RunCalls().Sites, 1) {
		return fmt.Sprintf("The largest part of the MPI time is in %s at %s.", short(site.Call), Where(site.Place))
	}
	return ""
}

// named is the job's id and name or, without Slurm, the name of its main program if it has only one.
func named(report *summary.Report, job, nameless string) string {
	main := slices.DeleteFunc(slices.Clone(report.Programs), func(program samples.Program) bool {
		return program.Name == "" || program.Seconds.Sum() < max(0.5, report.ThreadSeconds.Sum()/10)
	})
	switch {
	case report.Job.ID != 0:
		return job + " " + jobID(report.Job) + document.OnlyIf(report.Job.Name != "", " ("+short(report.Job.Name)+")")
	case len(main) > 1:
		return nameless
	case len(report.Worlds) > 0:
		return cmp.Or(short(report.Worlds[report.Main].Program), nameless)
	case len(main) == 1:
		return short(main[0].Name)
	default:
		return cmp.Or(short(report.Job.Name), nameless)
	}
}

func subjectName(report *summary.Report) string { return named(report, "Job", "The run") }

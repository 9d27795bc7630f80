// Package findings names the causes of a job's losses, and what to change.
//
// Each run has a ledger of the time that its ranks did not compute. The rules take from it in turn, causes before the
// waits that they produce, so no second is lost twice.
package findings

import (
	"cmp"
	"slices"

	"commprof/analysis/summary"
	"commprof/internal/config"
	"commprof/internal/words"
	"commprof/profile"
)

// diagnosis is a rule's answer for one run.
type diagnosis struct {
	summary.Finding
	lost   float64 // seconds, summed over ranks
	urgent bool    // it is told however little was lost
}

// A rule returns nil if its cause is absent. Otherwise it has taken its loss from the run's ledger, even one too small to tell.
type rule func(*run) *diagnosis

func rules() []rule {
	return []rule{
		lastCalls, contention, rootBottleneck, imbalance, slowMPIIO, unexpectedQueue, tcpOnFabric, fabricErrors, fabricCongestion,
		tinyMessages, poorPlacement, busyPolling, lateSender, collectiveWait, largeTransfers,
	}
}

// Add fills in a report's findings and verdict. Where some use of MPI was not seen, only a hang is told.
func Add(report *summary.Report, p *profile.Profile, settings config.Advice) {
	job := newJob(report, p, settings)
	report.CoreHours = job.coreSeconds / 3600
	report.TooShort = job.elapsed < settings.LeastRunTime.Seconds()

	var found collection
	var all, judged, useful float64
	for _, r := range job.runs {
		all += r.coreSeconds()
		if report.UnseenMPI || !r.canBeJudged() {
			continue
		}
		judged, useful = judged+r.coreSeconds(), useful+r.coreSeconds()*r.Efficiency.Parallel
		traced := boundsOf(r)
		for _, apply := range rules() {
			if d := traced.hold(r, apply(r)); d != nil && (d.urgent || d.lost >= settings.LeastLoss*r.span()) {
				found.add(d, r.index, d.lost*r.cores)
			}
		}
	}
	if d := costlyStartup(job); d != nil && !report.UnseenMPI && d.lost >= settings.LeastLoss*job.measuredCoreSeconds() {
		found.add(d, d.World, d.lost)
	}
	// Cores that look idle may have run what was not seen.
	if d := idleCores(job); d != nil && !report.HasUnseen() && d.lost >= settings.LeastLoss*job.coreSeconds {
		found.add(d, d.World, d.lost)
	}
	unseen := job.unseenTime()
	if report.Complete {
		report.NotMeasured = slices.Insert(report.NotMeasured, 0, unseen...)
	}
	report.RunCoreHours, report.Findings = all/3600, unlessHung(found.material(job), job, p.Hangs)

	isPart := !report.Complete && !report.Running || len(unseen) > 0 || report.HasUnseen()
	report.Health = summary.Diagnosed
	if len(report.Findings) == 0 {
		report.Health = healthOf(settings, all, judged, useful, isPart)
	}
}

// healthOf judges a job without findings by its runs' core-seconds. A part of a job cannot show that it is healthy.
func healthOf(s config.Advice, all, judged, useful float64, isPart bool) summary.Health {
	switch efficient := useful >= s.HealthyEfficiency*judged; {
	case judged == 0 || judged < all/2 || efficient && isPart:
		return summary.Unknown
	case efficient:
		return summary.Healthy
	default:
		return summary.Unexplained
	}
}

// collection sums each cause over runs, and keeps the words of the run that lost most to it.
type collection []*total

type total struct {
	*diagnosis
	worst, coreSeconds float64
	runs               int
	nodes              []string
}

func (c *collection) add(d *diagnosis, world int, coreSeconds float64) {
	d.World = world
	at := slices.IndexFunc(*c, func(t *total) bool { return t.ID == d.ID })
	if at < 0 {
		at, *c = len(*c), append(*c, &total{diagnosis: d})
	}
	t := (*c)[at]
	t.nodes = append(t.nodes, d.Nodes...)
	if coreSeconds > t.worst {
		t.diagnosis, t.worst = d, coreSeconds
	}
	t.coreSeconds, t.runs = t.coreSeconds+coreSeconds, t.runs+max(1, d.Runs)
}

// material drops what hurt only a small run of a large job.
func (c collection) material(job *job) []summary.Finding {
	findings := []summary.Finding{}
	for _, t := range c {
		if t.urgent || t.coreSeconds >= job.LeastLoss/2*job.measuredCoreSeconds() {
			finding := t.Finding
			finding.Title, finding.Link, finding.Runs = Titles()[t.ID], job.Links[t.ID], t.runs
			finding.LostCoreHours, finding.LostShare = t.coreSeconds/3600, words.ShareOf(t.coreSeconds, job.coreSeconds)
			finding.Evidence = append([]string{}, slices.DeleteFunc(finding.Evidence, func(line string) bool { return line == "" })...)
			finding.Nodes = slices.Compact(slices.Sorted(slices.Values(t.nodes)))
			findings = append(findings, finding)
		}
	}
	slices.SortStableFunc(findings, func(a, b summary.Finding) int { return cmp.Compare(b.LostCoreHours, a.LostCoreHours) })
	return findings
}

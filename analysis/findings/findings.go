// Package findings names the causes of a job's losses. Each has a file here with its id, its evidence and its rule, and
// a file of words in report/view/advice.
//
// The rules claim a run's time in turn, causes before the waits that they produce, so no second is lost twice.
package findings

import (
	"cmp"
	"slices"

	"commprof/analysis/summary"
	"commprof/internal/config"
	"commprof/internal/stats"
	"commprof/profile"
)

// A rule returns nil if its cause is absent. Otherwise it has claimed its loss, even one too small to tell.
type rule struct {
	id      string
	ofRun   func(*run) *diagnosis
	ofJob   func(*job) *diagnosis
	fault   bool // it is told however little was lost
	network bool // its cure saves no more than an ideal network would
}

func rules() []rule {
	return []rule{
		{id: Stalled, ofRun: stalled},
		{id: MissingRank, ofRun: missingRank},
		{id: SlowNode, ofRun: busyNodes},
		{id: SharedCores, ofRun: sharedCores},
		{id: RootBottleneck, ofRun: rootBottleneck},
		{id: SerialIO, ofRun: serialIO},
		{id: SlowNode, ofRun: slowNode},
		{id: LoadImbalance, ofRun: loadImbalance},
		{id: SlowMPIIO, ofRun: slowMPIIO},
		{id: UnexpectedQueue, ofRun: unexpectedQueue},
		{id: TCPOnFabric, ofRun: tcpOnFabric, network: true, fault: true},
		{id: FabricErrors, ofRun: fabricErrors, fault: true},
		{id: FabricCongestion, ofRun: fabricCongestion, network: true},
		{id: TinyMessages, ofRun: tinyMessages, network: true},
		{id: PoorPlacement, ofRun: poorPlacement, network: true},
		{id: BusyPolling, ofRun: busyPolling},
		{id: LateSender, ofRun: lateSender},
		{id: CollectiveWait, ofRun: collectiveWait},
		{id: LargeTransfers, ofRun: largeTransfers, network: true},
		{id: CostlyStartup, ofJob: costlyStartup},
		{id: IdleCores, ofJob: idleCores},
	}
}

// IDs lists the findings, in alphabetical order.
func IDs() (ids []string) {
	for _, rule := range rules() {
		ids = append(ids, rule.id)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// diagnosis is a rule's answer.
type diagnosis struct {
	summary.Finding
	lost float64 // a run's seconds, summed over ranks, or a job's core-seconds
}

// Add fills in a report's findings and verdict. Where some use of MPI was not seen, only a hang is told.
func Add(report *summary.Report, p *profile.Profile, settings config.Advice) {
	job := newJob(report, settings)
	report.TooShort = job.Elapsed < settings.LeastRunTime.Seconds()

	var found collection
	var judged, useful float64
	for i, account := range job.Runs {
		if !report.UnseenMPI && account.CanBeJudged() {
			judged, useful = judged+account.CoreSeconds(), useful+account.CoreSeconds()*report.Worlds[i].Efficiency.Parallel
			found.examineRun(newRun(job, i, p.Worlds[i]))
		}
	}
	if len(p.Hangs) > 0 {
		// It is the only finding: the figures are distorted by the wait, or older than it.
		found = nil
		found.add(rule{id: Stalled, fault: true}, hung(job, p.Hangs))
	} else if !report.UnseenMPI {
		found.examineJob(job)
	}
	if report.Findings = found.material(job); len(p.Hangs) == 0 && !report.UnseenMPI {
		report.Outside = largestOutside(job)
	}

	switch efficient := useful >= settings.HealthyEfficiency*judged; {
	case len(report.Findings) > 0:
		report.Health = summary.Diagnosed
	case report.Outside != nil:
		report.Health = summary.Unexplained
	case !job.CanBeJudged() || efficient && job.isPart():
		report.Health = summary.Unknown
	case efficient:
		report.Health = summary.Healthy
	default:
		report.Health = summary.Unexplained
	}
}

// isPart reports whether too little of a job was seen, or ran, to show that it is healthy.
func (j *job) isPart() bool {
	return !j.report.Complete && !j.report.Running || j.IsMostlyUnseen() || j.report.HasUnseen() ||
		len(j.Runs) == 0 && (j.Shares.Compute < 0.5 || j.IsLittleButLaunch() || j.report.Job.HasFailed())
}

// collection sums each cause over runs, and keeps the evidence of the run that lost most to it.
type collection []*total

type total struct {
	rule
	worst       *diagnosis
	coreSeconds float64
	runs        int
	nodes       []string
}

func (c *collection) examineRun(r *run) {
	for _, rule := range rules() {
		if rule.ofRun == nil {
			continue
		}
		d := rule.ofRun(r)
		if d != nil && rule.network {
			r.holdToTrace(d)
		}
		if d != nil && (rule.fault || d.lost >= r.job.LeastLoss*r.Ledger.Span()) {
			d.World, d.lost = r.index, d.lost*r.Ledger.Cores
			c.add(rule, d)
		}
	}
}

func (c *collection) examineJob(j *job) {
	for _, rule := range rules() {
		if rule.ofJob == nil {
			continue
		}
		if d := rule.ofJob(j); d != nil {
			c.add(rule, d)
		}
	}
}

// add takes a loss in core-seconds.
func (c *collection) add(by rule, d *diagnosis) {
	at := slices.IndexFunc(*c, func(t *total) bool { return t.id == by.id })
	if at < 0 {
		at, *c = len(*c), append(*c, &total{rule: by, worst: d})
	}
	t := (*c)[at]
	if d.lost > t.worst.lost {
		t.worst = d
	}
	t.coreSeconds, t.runs, t.nodes = t.coreSeconds+d.lost, t.runs+max(1, d.Runs), append(t.nodes, d.Nodes...)
}

// material drops what hurt only a small run of a large job.
func (c collection) material(job *job) []summary.Finding {
	findings := []summary.Finding{}
	for _, t := range c {
		if t.fault || t.coreSeconds >= job.LeastLoss/2*job.MeasuredCoreSeconds() {
			finding := t.worst.Finding
			finding.ID, finding.Link, finding.Runs = t.id, job.Links[t.id], t.runs
			finding.LostCoreHours, finding.LostShare = job.Hours(t.coreSeconds), stats.ShareOf(t.coreSeconds, job.Held)
			finding.Nodes = slices.Compact(slices.Sorted(slices.Values(t.nodes)))
			findings = append(findings, finding)
		}
	}
	slices.SortStableFunc(findings, func(a, b summary.Finding) int { return cmp.Compare(b.LostCoreHours, a.LostCoreHours) })
	return findings
}

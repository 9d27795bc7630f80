package findings

import (
	"slices"
	"sync"

	"commprof/analysis/ledger"
	"commprof/analysis/summary"
	"commprof/internal/config"
	"commprof/internal/stats"
	"commprof/profile"
)

// job is what the rules know of the whole allocation.
type job struct {
	config.Advice
	*ledger.Job
	report *summary.Report
	nodes  map[string]*summary.Node
}

func newJob(report *summary.Report, settings config.Advice) *job {
	j := &job{settings, report.Ledger, report, map[string]*summary.Node{}}
	for i := range report.Nodes {
		j.nodes[report.Nodes[i].Name] = &report.Nodes[i]
	}
	return j
}

// run is what the rules know of one world.
type run struct {
	*summary.World
	job      *job
	index    int
	measured *profile.World
	nodes    []string // in the order of their lowest ranks
	ranksOn  map[string][]int

	// What is still to be explained.
	left                unclaimed
	work                []float64 // each rank's time outside MPI
	queued              []float64 // the share of its time that each rank had no CPU; nil once claimed
	unevennessIsClaimed bool
	lostToNetwork       float64

	// These keep their first answer, so they are for the rules after the last that changes the work.
	usualWork func() float64
	laggard   func() laggard
}

func newRun(j *job, index int, measured *profile.World) *run {
	r := &run{World: &j.report.Worlds[index], job: j, index: index, measured: measured, ranksOn: map[string][]int{}}
	r.left, r.work, r.queued = r.Ledger.Unclaimed(), make([]float64, len(r.PerRank)), make([]float64, len(r.PerRank))
	for i, rank := range r.PerRank {
		if r.ranksOn[rank.Node] == nil {
			r.nodes = append(r.nodes, rank.Node)
		}
		r.ranksOn[rank.Node], r.work[i] = append(r.ranksOn[rank.Node], i), rank.Outside()
		if rank.RankUsage != nil {
			r.queued[i] = stats.ShareOf(rank.QueuedSeconds, rank.UsageSeconds)
		}
	}
	r.usualWork, r.laggard = sync.OnceValue(func() float64 { return stats.LowMedian(r.work) }), sync.OnceValue(r.findLaggard)
	return r
}

func (r *run) perRank(seconds float64) float64 { return seconds / float64(r.MeasuredRanks) }

// siteOf returns where most of a loss was, or nil if no site has a fair part of it.
func (r *run) siteOf(lost loss) *summary.Site {
	var heaviest *summary.Site
	most := lost.seconds / 10
	for _, site := range r.Sites {
		if seconds := lost.sites[siteKey{site.Call, site.Place}]; seconds > most {
			heaviest, most = &site, seconds
		}
	}
	if heaviest != nil && heaviest.IsInMPI4Py() {
		if line, found := r.job.report.Ranks.ScriptLine(heaviest.Call); found {
			heaviest.Place = summary.Place(line)
		}
	}
	return heaviest
}

func (r *run) diagnose(lost loss, evidence any) *diagnosis {
	return &diagnosis{summary.Finding{Site: r.siteOf(lost), Evidence: evidence}, lost.seconds}
}

// family sums the calls of some families.
func (r *run) family(families ...string) (sum summary.Call) {
	for _, call := range r.Calls {
		if slices.Contains(families, call.Family) {
			sum.Count, sum.BytesSent, sum.Seconds = sum.Count+call.Count, sum.BytesSent+call.BytesSent, sum.Seconds+call.Seconds
		}
	}
	return sum
}

// totalsOf sums some of each rank's calls.
func (r *run) totalsOf(counts func(summary.Call) bool) []profile.CallTotal {
	wanted := map[string]bool{}
	for _, call := range r.Calls {
		wanted[call.Name] = counts(call)
	}
	sums := make([]profile.CallTotal, len(r.measured.Ranks))
	for i, rank := range r.measured.Ranks {
		for _, total := range rank.Calls {
			if sum := &sums[i]; wanted[total.Call] {
				sum.Count, sum.Bytes, sum.Time = sum.Count+total.Count, sum.Bytes+total.Bytes, sum.Time+total.Time
			}
		}
	}
	return sums
}

// isEfficient spares a run the rules that only name what is left when no cause has been found.
func (r *run) isEfficient() bool { return r.Efficiency.Parallel >= r.job.HealthyEfficiency }

// longWaits leaves out calls that wait no longer than a message's latency, as jitter and the transfer itself look the same.
func (r *run) longWaits(of ledger.Kind) filter {
	return ofKind(of).where(func(e entry) bool { return !r.isEfficient() && e.Time.Seconds() > float64(e.Count)*r.latency(e) })
}

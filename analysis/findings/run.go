package findings

import (
	"slices"

	"commprof/analysis/summary"
	"commprof/profile"
)

// run is what the rules know of one world.
type run struct {
	*summary.World
	job      *job
	index    int
	measured *profile.World
	ledger   ledger
	length   float64 // of the longest rank, less pauses
	startup  float64
	cores    float64   // that each rank holds
	work     []float64 // each rank's time outside MPI, less what a rule has explained

	unevennessIsExplained bool
}

func newRun(j *job, index int, world *summary.World, measured *profile.World) *run {
	r := &run{World: world, job: j, index: index, measured: measured, cores: 1}
	var cpu, seconds float64
	for _, rank := range world.PerRank {
		r.length, r.work = max(r.length, rank.Seconds), append(r.work, rank.Outside())
		if rank.RankUsage != nil {
			cpu, seconds = cpu+rank.CPUSeconds, seconds+rank.UsageSeconds
		}
	}
	if cpu > seconds {
		r.cores = cpu / seconds
	}
	r.ledger, r.startup = ledgerOf(r), r.sumStartup()
	return r
}

// canBeJudged is false without all ranks: those that are missing may be the very ones that the rest wait for.
func (r *run) canBeJudged() bool {
	return r.MeasuredRanks == r.Ranks && r.length > 0 && !summary.PausesDiffer(r.measured) && !summary.SnapshotsDiffer(r.measured)
}

// span is the time of all ranks, had each run as long as the longest.
func (r *run) span() float64 { return r.length * float64(r.MeasuredRanks) }

func (r *run) coreSeconds() float64 { return r.span() * r.cores }

// sumStartup sums the ranks' time to start and end MPI. All wait for the slowest start. Only the quickest end counts,
// as the others wait in it for late ranks.
func (r *run) sumStartup() float64 {
	quickestEnd := r.FinalizeSeconds
	for _, rank := range r.measured.Ranks {
		ending := 0.0
		for _, total := range rank.Calls {
			if profile.EndsMPI(total.Call) {
				ending += total.Time.Seconds()
			}
		}
		quickestEnd = min(quickestEnd, ending)
	}
	return (r.InitSeconds + quickestEnd) * float64(r.MeasuredRanks)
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
	return heaviest
}

func (r *run) diagnose(lost loss, finding summary.Finding) *diagnosis {
	finding.Site = r.siteOf(lost)
	return &diagnosis{Finding: finding, lost: lost.seconds}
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

// totalsOf sums each rank's calls of some families.
func (r *run) totalsOf(families ...string) []profile.CallTotal {
	wanted := map[string]bool{}
	for _, call := range r.Calls {
		wanted[call.Name] = slices.Contains(families, call.Family)
	}
	sums := make([]profile.CallTotal, len(r.measured.Ranks))
	for i, rank := range r.measured.Ranks {
		for _, total := range rank.Calls {
			if wanted[total.Call] {
				sums[i].Count, sums[i].Time = sums[i].Count+total.Count, sums[i].Time+total.Time
			}
		}
	}
	return sums
}

// ranksByNode returns the nodes in the order of their lowest ranks.
func (r *run) ranksByNode() (nodes []string, ranks map[string][]int) {
	ranks = map[string][]int{}
	for i, rank := range r.PerRank {
		if ranks[rank.Node] == nil {
			nodes = append(nodes, rank.Node)
		}
		ranks[rank.Node] = append(ranks[rank.Node], i)
	}
	return nodes, ranks
}

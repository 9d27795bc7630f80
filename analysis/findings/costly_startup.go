package findings

import "commprof/analysis/summary"

// CostlyStartup is the time to start and end MPI. It sums over runs, as a thousand short steps lose more to it than one long one.
const CostlyStartup = "costly-startup"

// Startup is the evidence of CostlyStartup.
type Startup struct {
	Seconds  float64
	ManyRuns bool // so it is their number that costs
}

func costlyStartup(j *job) *diagnosis {
	const many = 5
	var seconds, lost float64
	slowest := 0
	for i, r := range j.Runs {
		seconds, lost = seconds+r.Startup/float64(j.report.Worlds[i].MeasuredRanks), lost+r.Startup*r.Cores
		if r.Startup > j.Runs[slowest].Startup {
			slowest = i
		}
	}
	if lost == 0 || seconds < j.LeastStartup.Seconds() || lost < j.LeastLoss*j.MeasuredCoreSeconds() {
		return nil
	}
	return &diagnosis{summary.Finding{World: slowest, Runs: len(j.Runs), Evidence: Startup{seconds, len(j.Runs) >= many}}, lost}
}

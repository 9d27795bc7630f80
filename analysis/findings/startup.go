package findings

import (
	"fmt"

	"commprof/analysis/summary"
	"commprof/internal/words"
)

// costlyStartup sums over runs, because a thousand short steps lose more to it than one long one.
func costlyStartup(j *job) *diagnosis {
	var seconds float64
	var slowest *run
	d := &diagnosis{Finding: summary.Finding{ID: CostlyStartup, Runs: len(j.runs)}}
	for _, r := range j.runs {
		seconds, d.lost = seconds+r.perRank(r.startup), d.lost+r.startup*r.cores
		if slowest == nil || r.startup > slowest.startup {
			slowest = r
		}
	}
	if slowest == nil || seconds < j.LeastStartup.Seconds() {
		return nil
	}
	d.World = slowest.index
	const many = 5
	if len(j.runs) >= many {
		d.Text = fmt.Sprintf("The job started MPI %s, which took %s in all.", words.Counted(len(j.runs), "time"), words.Time(seconds))
		d.Action = "Do more in each run: loop over the inputs inside one MPI program, and not in the job script."
		return d
	}
	d.Text = fmt.Sprintf("%s took %s to start MPI and %s to end it, for a run of %s.",
		slowest.Program, words.Time(slowest.InitSeconds), words.Time(slowest.FinalizeSeconds), words.Time(slowest.Seconds))
	d.Evidence = []string{"MPI_Init also waits for the last rank to load its program and reach the call."}
	d.Action = "Call MPI_Init first, and load large Python environments from a container or a local disk. " +
		"If a small program starts as slowly, tell your administrators."
	return d
}

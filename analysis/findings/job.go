package findings

import (
	"fmt"
	"slices"
	"time"

	"commprof/analysis/summary"
	"commprof/internal/config"
	"commprof/internal/words"
	"commprof/profile"
)

// job is what the rules know of the whole allocation.
type job struct {
	config.Advice
	summary.Job
	running        bool
	runs           []*run
	nodes          map[string]*summary.Node
	threadsPerCore float64
	elapsed        float64
	coreSeconds    float64 // in Slurm's CPUs, as it bills them
}

func newJob(report *summary.Report, p *profile.Profile, settings config.Advice) *job {
	j := &job{Advice: settings, Job: report.Job, running: report.Running, nodes: map[string]*summary.Node{}, threadsPerCore: 1}
	for i := range report.Nodes {
		j.nodes[report.Nodes[i].Name] = &report.Nodes[i]
	}
	for _, node := range p.Nodes {
		j.threadsPerCore = max(j.threadsPerCore, float64(node.ThreadsPerCore))
	}
	j.elapsed = max(0, j.End.Sub(j.Start).Seconds())
	if report.Running && len(p.Partial) > 0 {
		j.elapsed = max(0, p.Partial[0].Taken.Sub(j.Start).Seconds()) // nothing is known of the time since
	}
	for i, measured := range p.Worlds {
		r := newRun(j, i, &report.Worlds[i], measured)
		j.runs, j.elapsed = append(j.runs, r), max(j.elapsed, r.Seconds+r.startup/float64(r.MeasuredRanks))
	}
	if j.CPUs == 0 {
		j.coreSeconds = j.measuredCoreSeconds()
		return j
	}
	// A rank on a core holds all its hardware threads, unless there are more ranks than that allows.
	j.elapsed = max(j.elapsed, j.secondsWithMPI())
	j.coreSeconds = float64(j.CPUs) * j.elapsed
	scale := min(j.threadsPerCore, float64(j.CPUs)/j.mostBusyCores())
	if slices.ContainsFunc(j.runs, func(r *run) bool { return r.Uses.GPU }) {
		scale = float64(j.CPUs) / j.mostBusyCores() // while a rank waits, so do its GPU and the CPUs that come with it
	}
	for _, r := range j.runs {
		r.cores *= scale
	}
	j.coreSeconds = max(j.coreSeconds, j.measuredCoreSeconds())
	return j
}

func (j *job) measuredCoreSeconds() (sum float64) {
	for _, r := range j.runs {
		sum += r.coreSeconds() + (r.startup+r.PausedSeconds)*r.cores
	}
	return sum
}

// unseenTime keeps a job from being called healthy on the strength of a small part of it.
func (j *job) unseenTime() []summary.NotMeasured {
	const launching = 5 // seconds that starting a job and its steps may take
	seen := j.secondsWithMPI()
	if len(j.runs) == 0 || j.elapsed-seen < max(launching, seen) {
		return nil
	}
	return []summary.NotMeasured{{
		What: "Most of the job", Why: fmt.Sprintf("MPI programs ran for only %s of its %s. What it did in the rest is not seen.", words.Time(seen), words.Time(j.elapsed)),
	}}
}

// change is a run's start or end. The times are of different nodes' clocks, which is close enough to tell what ran at once.
type change struct {
	at    time.Time
	runs  int
	cores float64
}

func (j *job) changes() []change {
	var changes []change
	for _, r := range j.runs {
		cores := r.cores * float64(r.Ranks)
		changes = append(changes, change{r.measured.Start, 1, cores}, change{r.measured.End, -1, -cores})
	}
	slices.SortStableFunc(changes, func(a, b change) int { return a.at.Compare(b.at) })
	return changes
}

func (j *job) mostBusyCores() float64 {
	most, busy := 1.0, 0.0
	for _, c := range j.changes() {
		busy += c.cores
		most = max(most, busy)
	}
	return most
}

func (j *job) secondsWithMPI() (seconds float64) {
	changes, running := j.changes(), 0
	for i, c := range changes {
		if running > 0 {
			seconds += c.at.Sub(changes[i-1].at).Seconds()
		}
		running += c.runs
	}
	return seconds
}

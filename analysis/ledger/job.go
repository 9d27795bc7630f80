// Package ledger is the one account of a job's time. Each core-second is in one bucket, from the best source that there is.
// Findings claim their losses from it, and every output reads it.
package ledger

import (
	"cmp"
	"slices"
	"time"

	"commprof/internal/stats"
	"commprof/profile"
)

// Job is the account of a whole allocation.
type Job struct {
	Time
	Runs []*Run // one for each of the profile's worlds

	Elapsed        float64
	SecondsWithMPI float64 // within Elapsed
	MostBusyCores  float64 // that ranks kept in use at once
	ThreadsPerCore float64
	IdleSeconds    float64 // the core-seconds within Unused that had no rank at all

	sight Sight
}

// Sight is what the profile's gaps say was out of the probe's sight.
type Sight struct {
	UnseenMPI     bool // calls went uncounted, and would pass for work
	UnseenProgram bool // anything, which may have used the cores that look idle
}

// Of makes the account. Under Slurm its core time is the allocation. Without, it is the elapsed time on MostBusyCores.
func Of(p *profile.Profile, sight Sight) *Job {
	j := &Job{ThreadsPerCore: 1, Elapsed: max(0, endOf(p).Sub(p.Job.Start).Seconds()), sight: sight}
	for _, node := range p.Nodes {
		j.ThreadsPerCore = max(j.ThreadsPerCore, float64(node.ThreadsPerCore))
	}
	for _, world := range p.Worlds {
		j.Runs = append(j.Runs, RunOf(world))
	}
	j.sweep()
	cores := j.allocate(p)
	j.findIdle(cores)
	j.divide()
	return j
}

// endOf is for a running job its snapshot, as nothing is known of the time since.
func endOf(p *profile.Profile) time.Time {
	if !p.AsOf.IsZero() && len(p.Partial) > 0 {
		return p.Partial[0].Taken
	}
	return cmp.Or(p.AsOf, p.Job.End)
}

// sweep goes through the runs' starts and ends. Those are by different nodes' clocks, which is close enough to tell what ran at once.
func (j *Job) sweep() {
	type change struct {
		at    time.Time
		runs  int
		cores float64
	}
	var changes []change
	for _, r := range j.Runs {
		cores := r.Cores * float64(r.world.Size)
		changes = append(changes, change{r.world.Start, 1, cores}, change{r.world.End, -1, -cores})
	}
	slices.SortStableFunc(changes, func(a, b change) int { return a.at.Compare(b.at) })
	running, busy := 0, 0.0
	j.MostBusyCores = 1
	for i, c := range changes {
		if running > 0 {
			j.SecondsWithMPI += c.at.Sub(changes[i-1].at).Seconds()
		}
		running, busy = running+c.runs, busy+c.cores
		j.MostBusyCores = max(j.MostBusyCores, busy)
	}
}

// allocate sets the core time, and fits the runs into it. It returns the job's cores, which under Slurm are the CPUs that it bills.
func (j *Job) allocate(p *profile.Profile) (cores float64) {
	accounted := j.Elapsed
	j.Elapsed = max(j.Elapsed, j.SecondsWithMPI)
	for _, r := range j.Runs {
		j.Elapsed = max(j.Elapsed, r.Seconds+r.Startup/max(1, r.ranks()))
	}
	if p.Job.CPUs <= 0 {
		j.CoreSeconds = max(j.MostBusyCores*j.Elapsed, j.MeasuredCoreSeconds())
		return j.MostBusyCores
	}

	// A rank on a core holds all its hardware threads, unless there are more ranks than that allows.
	// While a rank with a GPU waits, so do the CPUs that come with that.
	cores = float64(p.Job.CPUs)
	scale := cores / j.MostBusyCores
	if !slices.ContainsFunc(j.Runs, func(r *Run) bool { return r.world.Uses.GPU }) {
		scale = min(scale, j.ThreadsPerCore)
	}
	j.scaleCores(scale)
	j.MostBusyCores *= scale
	j.CoreSeconds = max(cores*j.Elapsed, j.MeasuredCoreSeconds())

	// Slurm counts whole seconds, so the runs may need up to one more. Beyond that its word holds, whatever a rank wrote.
	if most := cores * (accounted + 1); j.CoreSeconds > most && p.AsOf.IsZero() && !p.Job.End.IsZero() {
		j.scaleCores(stats.ShareOf(most, j.MeasuredCoreSeconds()))
		j.CoreSeconds = most
	}
	return cores
}

func (j *Job) scaleCores(scale float64) {
	for _, r := range j.Runs {
		r.Cores *= scale
	}
}

// findIdle needs every rank's threads. A GPU job's CPUs come with its GPUs, so they are not idle.
func (j *Job) findIdle(cores float64) {
	if j.sight != (Sight{}) || slices.ContainsFunc(j.Runs, func(r *Run) bool {
		return r.world.Uses.GPU || !r.hasUsage || !r.hasAllRanks()
	}) {
		return
	}
	idle := cores * j.SecondsWithMPI
	for _, r := range j.Runs {
		idle -= r.Cores * r.ranks() * r.world.End.Sub(r.world.Start).Seconds()
	}
	j.IdleSeconds = max(0, min(idle, j.CoreSeconds-j.MeasuredCoreSeconds()))
}

func (j *Job) divide() {
	seconds, source, parts := Buckets{Unused: j.IdleSeconds}, Source(""), Parts{}
	for _, r := range j.Runs {
		own, share := r.buckets(), 1/max(j.CoreSeconds, 1e-9)
		seconds.Add(own, 1)
		r.JobShares.Add(own, share)
		r.bookParts(&parts, r.Cores*share)
		source = source.and(r.WaitSource)
	}
	j.Time = TimeOf(j.CoreSeconds, seconds)
	j.WaitSource, j.Parts = source, parts
}

// RunCoreSeconds are those that ranks held between MPI_Init and MPI_Finalize.
func (j *Job) RunCoreSeconds() (sum float64) {
	for _, r := range j.Runs {
		sum += r.CoreSeconds()
	}
	return sum
}

// MeasuredCoreSeconds adds the runs' start-up and pauses.
func (j *Job) MeasuredCoreSeconds() (sum float64) {
	for _, r := range j.Runs {
		sum += r.CoreSeconds() + (r.Startup+r.Paused)*r.Cores
	}
	return sum
}

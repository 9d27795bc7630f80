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

	// Held is the core time that the shares are of, and that the runs' and the findings' seconds are within. Slurm counts
	// whole seconds, so it can be more than the CoreSeconds that it bills.
	Held           float64
	HeldWithMPI    float64 // within Held
	Elapsed        float64 // without suspension, as are all times
	SecondsWithMPI float64 // within Elapsed
	MostBusyCores  float64 // that ranks kept in use at once
	MostInUse      float64 // that any threads kept in use at once, if they were sampled
	Launching      float64 // the seconds that it usually takes to start and end a job's processes
	ThreadsPerCore float64
	IdleSeconds    float64 // the core-seconds within Unused that had no rank at all
	SerialSeconds  float64 // within Elapsed, in which a sampled job had work for only one of several cores
	HasGPUs        bool

	sight     Sight
	mostRanks float64 // at once
}

// Sight is what the profile's gaps say was out of the probe's sight.
type Sight struct {
	UnseenMPI     bool // calls went uncounted, and would pass for work
	UnseenProgram bool // anything, which may have used the cores that look idle
	UnseenProcess bool // and out of the samples' sight too
}

// Of makes the account. Under Slurm its core time is what accounting says. Without, it is the elapsed time on MostBusyCores.
func Of(p *profile.Profile, sight Sight) *Job {
	j := &Job{ThreadsPerCore: 1, Elapsed: max(0, endOf(p).Sub(p.Job.Start)-Suspension(p)).Seconds(), sight: sight}
	if j.HasGPUs, j.Launching = p.HasGPUs(), 0.5; p.Job.ID != 0 {
		j.Launching = 2 // with Slurm's steps, and its counting in whole seconds
	}
	for _, node := range p.Nodes {
		j.ThreadsPerCore = max(j.ThreadsPerCore, float64(node.ThreadsPerCore))
	}
	for _, world := range p.Worlds {
		j.Runs = append(j.Runs, RunIn(p.Job, world))
	}
	j.sweep(p)
	var c *course
	if samples, _ := profile.Find[profile.Samples](p); coverRanks(samples, p.Worlds) {
		suspension := Suspension(p)
		c = courseOf(p, samples.Watches, time.Duration(j.Elapsed*1e9)+suspension)
		j.Elapsed = max(j.Elapsed, (c.length() - suspension).Seconds())
	}
	perThread := j.allocate(p, c)
	j.findIdle()
	if j.divide(); c != nil {
		j.divideSampled(p, c, perThread)
	}
	if p.Job.CPUs > 0 && p.AsOf.IsZero() && !p.Job.End.IsZero() {
		j.CoreSeconds = p.Job.CoreSeconds()
	}
	return j
}

// coverRanks reports whether nearly all ranks were on nodes that were watched. The others' sleep and I/O can only pass for computing.
func coverRanks(samples profile.Samples, worlds []*profile.World) bool {
	const mostUnwatched = 0.1
	watched := samples.Nodes()
	var all, unwatched float64
	for _, world := range worlds {
		for _, rank := range world.Ranks {
			if all += rank.Run.Seconds(); !watched[rank.Node] {
				unwatched += rank.Run.Seconds()
			}
		}
	}
	return len(watched) > 0 && unwatched <= mostUnwatched*all
}

// Hours turns some of the core-seconds that were held into their part of the job's core-hours.
func (j *Job) Hours(held float64) float64 { return stats.ShareOf(held, j.Held) * j.CoreSeconds / 3600 }

// endOf is for a running job its snapshot, as nothing is known of the time since.
func endOf(p *profile.Profile) time.Time {
	if !p.AsOf.IsZero() && len(p.Partial) > 0 {
		return p.Partial[0].Taken
	}
	return cmp.Or(p.AsOf, p.Job.End)
}

// sweep goes through the runs' starts and ends, by the controller's clock, to tell what ran at once and on how many CPUs.
func (j *Job) sweep(p *profile.Profile) {
	type change struct {
		at           time.Time
		runs         int
		ranks, cores float64
		stopped      time.Duration
	}
	var changes []change
	skews := p.Skews()
	for _, r := range j.Runs {
		ranks, start := float64(r.world.Size), r.start(skews)
		changes = append(changes,
			change{start, 1, ranks, ranks * r.Cores, r.stopped}, change{start.Add(r.life + r.stopped), -1, -ranks, -ranks * r.Cores, 0})
	}
	slices.SortStableFunc(changes, func(a, b change) int { return a.at.Compare(b.at) })
	var since time.Time
	var stopped time.Duration
	running, ranks, busy := 0, 0.0, 0.0
	j.MostBusyCores = 1
	for _, c := range changes {
		if running == 0 {
			since, stopped = c.at, 0
		}
		running, ranks, busy, stopped = running+c.runs, ranks+c.ranks, busy+c.cores, max(stopped, c.stopped)
		j.MostBusyCores, j.mostRanks = max(j.MostBusyCores, busy), max(j.mostRanks, ranks)
		if seconds := (c.at.Sub(since) - stopped).Seconds(); running == 0 {
			j.SecondsWithMPI, j.HeldWithMPI = j.SecondsWithMPI+seconds, j.HeldWithMPI+seconds*p.Job.MeanCPUs(since, c.at)
		}
	}
}

// allocate finds the core time that was held, and gives the ranks their cores. It returns the CPUs that a sampled thread holds.
func (j *Job) allocate(p *profile.Profile, c *course) (perThread float64) {
	threads := j.MostBusyCores
	if c != nil {
		threads = max(c.mostInUse(), j.mostRanks)
	}
	j.Elapsed = max(j.Elapsed, j.SecondsWithMPI)
	for _, r := range j.Runs {
		j.Elapsed = max(j.Elapsed, r.Seconds+r.Startup/max(1, r.ranks()))
	}
	if p.Job.CPUs <= 0 {
		j.scaleCores(min(1, threads/j.MostBusyCores))
		j.MostBusyCores, j.MostInUse = threads, threads
		j.Held, j.HeldWithMPI = max(threads*j.Elapsed, j.MeasuredCoreSeconds()), threads*j.SecondsWithMPI
		return 1
	}

	// A rank on a core holds all its hardware threads, unless there are more ranks than that allows.
	// While a rank with a GPU waits, so do the CPUs that come with that.
	scale, perThread := float64(p.Job.CPUs)/j.MostBusyCores, max(1, float64(p.Job.CPUs)/threads)
	if !slices.ContainsFunc(j.Runs, func(r *Run) bool { return r.world.Uses.GPU }) {
		scale, perThread = min(scale, j.ThreadsPerCore), min(perThread, j.ThreadsPerCore)
	}
	j.scaleCores(scale)
	j.MostBusyCores, j.MostInUse = j.MostBusyCores*scale, threads*perThread
	j.Held = max(p.Job.MeanCPUs(p.Job.Start, endOf(p))*j.Elapsed, j.HeldWithMPI, j.MeasuredCoreSeconds())
	if p.AsOf.IsZero() {
		j.Held = max(j.Held, p.Job.CoreSeconds())
	}
	return perThread
}

func (j *Job) scaleCores(scale float64) {
	for _, r := range j.Runs {
		r.Cores *= scale
	}
}

// findIdle needs every rank's threads. A GPU job's CPUs come with its GPUs, so they are not idle.
func (j *Job) findIdle() {
	if j.sight.UnseenMPI || j.sight.UnseenProgram || slices.ContainsFunc(j.Runs, func(r *Run) bool {
		return r.world.Uses.GPU || !r.hasUsage || !r.hasAllRanks()
	}) {
		return
	}
	idle := j.HeldWithMPI
	for _, r := range j.Runs {
		idle -= r.Cores * r.ranks() * r.life.Seconds()
	}
	j.IdleSeconds = max(0, min(idle, j.Held-j.MeasuredCoreSeconds()))
}

func (j *Job) divide() {
	seconds, source, parts := Buckets{Unused: j.IdleSeconds}, Source(""), Parts{}
	for _, r := range j.Runs {
		own, share := r.rankBuckets(), 1/max(j.Held, 1e-9)
		seconds.Add(own, r.Cores)
		r.JobShares.Add(own, r.Cores*share)
		r.bookParts(&parts, r.Cores*share)
		source = source.and(r.WaitSource)
	}
	j.Time = TimeOf(j.Held, seconds)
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

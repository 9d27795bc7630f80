package ledger

import (
	"cmp"
	"math"
	"slices"
	"time"

	"commprof/internal/stats"
	"commprof/profile"
)

// The samples give the seconds of threads, in each state and at each step of the job's course. The probe has measured MPI exactly,
// so those are first made to agree with it. They then fill the job's cores step by step, and the cores that are left were unused.

// divideSampled replaces the account that the probe alone gives. A thread holds so many CPUs.
func (j *Job) divideSampled(p *profile.Profile, c *course, perThread float64) {
	var exact Buckets
	var inRuns series
	var inCalls float64 // of all threads, of which several may be in MPI at once
	skews := p.Skews()
	for _, r := range j.Runs {
		exact.Add(r.rankBuckets(), 1)
		from := r.start(skews)
		c.spread(&inRuns, from, from.Add(r.life+r.stopped), r.ranks()*r.life.Seconds())
		c.addUnseen(r, from)
		inCalls += max(r.MPISeconds, r.WaitSeconds, callSeconds(r.Cells))
	}
	c.addUnfollowed(exact, &inRuns)
	j.agree(p, c, exact, inCalls, &inRuns)

	cores, unknown := j.capacity(p, c)
	timeline := &Timeline{StepSeconds: c.step.Seconds(), Seconds: c.length().Seconds()}
	var all, over Buckets
	for i := range coursePoints {
		wanted := over
		wanted.Add(c.bucketsAt(i, exact, inCalls), perThread)
		var step Buckets
		step, over = fill(wanted, cores[i], unknown[i])
		all.Add(step, 1)
		timeline.Cores = append(timeline.Cores, step.times(1/c.step.Seconds()))
		if atWork := step.Sum() - step.Unused - step.Unknown; cores[i] >= 2*perThread*c.step.Seconds() && unknown[i] < 0.5 &&
			atWork < profile.OneCore*perThread*c.step.Seconds() && step.MPIStartup+step.Asleep < atWork/2 {
			j.SerialSeconds += c.step.Seconds()
		}
	}
	j.restate(all, exact, perThread)
	j.Timeline = timeline
}

// restate takes the new core-seconds, and brings the parts and each run's share into line.
func (j *Job) restate(all, exact Buckets, perThread float64) {
	source, parts := j.WaitSource, Parts{}
	j.Time = TimeOf(j.Held, all)
	j.IdleSeconds = min(j.IdleSeconds, all.Unused)
	// Each run has its part of the job's time in MPI, and then of its work as far as that goes.
	inMPI := min(1, stats.ShareOf(all.MPI(), exact.MPI()*perThread))
	if exact.MPI() == 0 {
		inMPI = 1
	}
	outside := min(1, stats.ShareOf(all.Compute+all.ThreadWait+all.Asleep+all.Queued+all.IO, j.computeOfRuns()))
	for _, r := range j.Runs {
		own, share := r.rankBuckets(), perThread*inMPI/max(j.Held, 1e-9)
		r.JobShares = Buckets{Compute: own.Compute * r.Cores * outside / max(j.Held, 1e-9)}
		own.Compute, own.Unused, own.Unknown = 0, 0, 0
		r.JobShares.Add(own, share)
		r.bookParts(&parts, share)
	}
	parts.Asleep, parts.Paused, parts.FileIO = 0, 0, min(parts.FileIO, j.Shares.IO)
	j.WaitSource, j.Parts, j.Sampled = source, parts, true
}

func (j *Job) computeOfRuns() (sum float64) {
	for _, r := range j.Runs {
		sum += r.rankBuckets().Compute * r.Cores
	}
	return sum
}

// addUnseen lets the probe's figures stand in for the time in which a run's nodes were not watched.
func (c *course) addUnseen(r *Run, from time.Time) {
	var lasted series
	c.spread(&lasted, from, from.Add(r.life+r.stopped), 1)
	own := r.rankBuckets()
	for _, rank := range r.world.Ranks {
		unseen := c.unseen[rank.Node]
		for i := 0; i < coursePoints && (unseen != nil || c.watched[rank.Node] == nil); i++ {
			share := lasted[i]
			if c.watched[rank.Node] != nil {
				share *= min(1, unseen[i]/c.step.Seconds())
			}
			c.states[profile.StateCompute][i] += share * max(0, rank.Run-rank.MPI).Seconds()
			c.states[profile.StateMPI][i] += share * rank.MPI.Seconds()
			c.states[profile.StateMPIStartup][i] += share * own.MPIStartup / r.ranks()
		}
	}
}

// addUnfollowed does the same for ranks on a watched node that were never found, like those of a step that was over in a moment.
func (c *course) addUnfollowed(exact Buckets, inRuns *series) {
	const leastShare, leastSeconds = 0.1, 0.5 // of the ranks' time; less may be the blur of the steps, or their first moments
	inMPI := exact.MPI() + exact.IO
	ofRanks := exact.Compute + inMPI
	var lacking series
	missing := ofRanks
	for i := range coursePoints {
		seen := (c.late[i] + c.stopped[i]) / c.step.Seconds() * inRuns[i]
		for _, state := range profile.States() {
			seen += c.states[state][i]
		}
		if lacking[i] = max(0, inRuns[i]-seen); inRuns[i] > 0 {
			missing -= seen
		}
	}
	for i := 0; i < coursePoints && missing > max(leastShare*ofRanks, leastSeconds); i++ {
		share := missing / ofRanks * stats.ShareOf(lacking[i], lacking.sum())
		c.states[profile.StateCompute][i] += share * exact.Compute
		c.states[profile.StateMPI][i] += share * inMPI
	}
}

// agree moves seconds between the states until those of MPI are the probe's.
func (j *Job) agree(p *profile.Profile, c *course, exact Buckets, inCalls float64, inRuns *series) {
	mpi, startup, queued := c.states[profile.StateMPI], c.states[profile.StateMPIStartup], c.states[profile.StateQueued]
	compute, asleep, io := c.states[profile.StateCompute], c.states[profile.StateAsleep], c.states[profile.StateIO]
	sawAll := len(j.Runs) > 0 && !j.sight.UnseenMPI && len(p.Partial) == 0 &&
		!slices.ContainsFunc(j.Runs, func(r *Run) bool { return !r.hasAllRanks() || r.Paused > 0 })

	// A rank's time in a call includes its waits for a CPU. With more ranks than cores, those are not the allocation's time.
	missing := exact.MPI() + exact.IO - mpi.sum()
	switch isCrowded := p.Job.CPUs > 0 && j.mostRanks > float64(p.Job.CPUs); {
	case missing < 0 && sawAll:
		move(mpi.sum()-inCalls, inRuns, compute, mpi)
	case !c.hasSpins:
		move(missing, inRuns, mpi, compute, queued)
	case isCrowded:
		move(missing-move(missing, inRuns, &series{}, queued), inRuns, mpi, compute, asleep, io)
	default:
		move(missing-move(missing, inRuns, mpi, queued), inRuns, mpi, compute, asleep, io)
	}

	// The ranks that wait in MPI_Finalize for a slower one have ended early, and their cores are unused.
	if missing = exact.MPIStartup - startup.sum(); missing < 0 && sawAll {
		early := move(-missing, endsOf(startup), &series{}, startup)
		move(-missing-early, startup, &series{}, startup)
	} else {
		var starts series
		skews := p.Skews()
		for _, r := range j.Runs {
			from := r.start(skews)
			c.spread(&starts, from, from.Add(time.Duration(r.Init*1e9)), r.Init*r.ranks())
		}
		missing -= move(missing, &starts, startup, compute, asleep, io, queued)
		for i := range startup {
			startup[i] += max(0, missing) * stats.ShareOf(inRuns[i], inRuns.sum()) // the threads were not yet followed
		}
	}
}

// endsOf leaves out the first stretch of a series, which is a start.
func endsOf(all *series) *series {
	later := *all
	first := slices.IndexFunc(later[:], func(seconds float64) bool { return seconds > 0 })
	for i := max(first, 0); i < coursePoints && later[i] > 0; i++ {
		later[i] = 0
	}
	return &later
}

// move takes some seconds from several series in proportion, and at each step no more than a limit. It returns how many it has found.
func move(seconds float64, limit, to *series, from ...*series) float64 {
	var held, offered series
	for i := range held {
		for _, source := range from {
			held[i] += source[i]
		}
		offered[i] = min(held[i], limit[i])
	}
	moved := max(0, min(seconds, offered.sum()))
	for i, taken := 0, stats.ShareOf(moved, offered.sum()); i < coursePoints; i++ {
		for _, source := range from {
			source[i] *= max(0, 1-taken*stats.ShareOf(offered[i], held[i]))
		}
		to[i] += taken * offered[i]
	}
	return moved
}

// bucketsAt divides a step's time in MPI as the probe divides the job's.
func (c *course) bucketsAt(i int, exact Buckets, inCalls float64) Buckets {
	at := func(state profile.State) float64 { return c.states[state][i] }
	measured := at(profile.StateMPI) * min(1, stats.ShareOf(inCalls, c.states[profile.StateMPI].sum()))
	ofRanks := exact.MPI() + exact.IO
	wait, io := measured*stats.ShareOf(exact.MPIWait, ofRanks), measured*stats.ShareOf(exact.IO, ofRanks)
	return Buckets{
		Compute: at(profile.StateCompute), MPIWait: wait, MPITransfer: max(0, at(profile.StateMPI)-wait-io),
		MPIStartup: at(profile.StateMPIStartup), ThreadWait: at(profile.StateThreadWait), IO: at(profile.StateIO) + io,
		Asleep: at(profile.StateAsleep), Queued: at(profile.StateQueued),
	}
}

// capacity gives the core-seconds that were held in each step, and the share of those that may have had a use which no one saw.
func (j *Job) capacity(p *profile.Profile, c *course) (cores, unknown series) {
	step := c.step.Seconds()
	suspended := c.place(Suspension(p).Seconds())
	isPart := j.sight.UnseenProcess || p.Job.CPUs > 0 && slices.ContainsFunc(p.Steps, func(s profile.Step) bool { return !s.WholeJob })
	for i := range cores {
		from := c.start.Add(time.Duration(i) * c.step)
		if cores[i] = max(0, step-suspended[i]); p.Job.CPUs > 0 {
			cores[i] *= p.Job.MeanCPUs(from, from.Add(c.step))
		}
		unknown[i] = c.late[i] / step
		for _, unseen := range c.unseen {
			unknown[i] = max(unknown[i], min(1, unseen[i]/step))
		}
		if isPart {
			unknown[i] = 1
		}
	}
	for i, scale := 0, j.Held/max(cores.sum(), 1e-9); i < coursePoints; i++ {
		cores[i] *= scale
	}
	return cores, unknown
}

// place puts a suspension where the job was seen to stand still, and the rest of it where it had least to do. A job that is
// stopped by a signal, and not suspended, still holds its cores.
func (c *course) place(suspension float64) (suspended series) {
	stopped := c.stopped
	suspension -= move(suspension, &c.stopped, &suspended, &stopped)
	var steps []int
	for i := range coursePoints {
		steps = append(steps, i)
	}
	work := func(i int) float64 { return c.states[profile.StateCompute][i] * (1 - c.late[i]/c.step.Seconds()) }
	slices.SortStableFunc(steps, func(a, b int) int { return cmp.Compare(work(a), work(b)) })
	for _, i := range steps {
		part := max(0, min(suspension, c.step.Seconds()-suspended[i]))
		suspended[i], suspension = suspended[i]+part, suspension-part
	}
	return suspended
}

// fill gives a step's cores to the threads that ran, and then to those that waited. A little of what finds no room may be the
// kernel's counts coming late, so that is returned for the next step.
func fill(wanted Buckets, cores, unknown float64) (step, over Buckets) {
	const mostOver = 0.1
	left, room := cores, mostOver*cores
	for _, tier := range []Buckets{
		{Compute: wanted.Compute, MPIWait: wanted.MPIWait, MPITransfer: wanted.MPITransfer, MPIStartup: wanted.MPIStartup},
		{IO: wanted.IO, ThreadWait: wanted.ThreadWait}, {Queued: wanted.Queued}, {Asleep: wanted.Asleep},
	} {
		all := tier.Sum()
		given := min(all, left)
		carried := min(all-given, room)
		step.Add(tier, stats.ShareOf(given, all))
		over.Add(tier, stats.ShareOf(carried, all))
		left, room = left-given, room-carried
	}
	step.Unknown, step.Unused = left*unknown, left*(1-unknown)
	return step, over
}

func (b Buckets) times(factor float64) (product Buckets) {
	product.Add(b, factor)
	for _, cores := range product.All() {
		*cores = math.Round(*cores*1000) / 1000
	}
	return product
}

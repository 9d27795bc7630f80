package collector

import (
	"cmp"
	"context"
	"slices"
	"time"

	"commprof/collector/node"
	"commprof/collector/processes"
	"commprof/collector/ranks"
	"commprof/collector/samples"
	"commprof/collector/source"
	"commprof/collector/symbols"
	"commprof/profile"
)

const longestPeriod = 2 * time.Second

// Sources runs all the sources for one job. The daemon and commprof run both measure through it.
type Sources struct {
	all     []source.Source
	ranks   *ranks.Source
	samples *samples.Source
	copies  *symbols.Copies

	hadStepOff bool

	quickened, due time.Time
	period         time.Duration
}

// StartSources is the list of sources. A round takes them in this order.
func StartSources(job source.Job, room *samples.Room) *Sources {
	mpi := ranks.Start(job)
	sampled := samples.Start(job, room, mpi.Processes)
	s := &Sources{ranks: mpi, samples: sampled, all: []source.Source{
		sampled, // first, so that its end is not put off by the others' work
		node.Start(job),
		processes.Start(job, mpi.Processes), // it leaves markers for the next to find
		mpi,
	}}
	s.copies = symbols.ListenForOffers(job.Folder, job.Shelf)
	s.quicken(job.Start)
	s.due = job.Start // or a program's first moments would have no samples
	return s
}

// Due reports whether it is time for a round, and if so plans the next. Rounds come sooner when a program may be about to start,
// whose first moments would otherwise be blurred, and then every hundredth of the time since, from source.Interval up to longestPeriod.
func (s *Sources) Due(now time.Time) bool {
	if now.Before(s.due) {
		return false
	}
	age := now.Sub(s.quickened)
	s.period = min(max(profile.FinestStep, min(age/20, source.Interval), age/100), longestPeriod)
	s.due = now.Add(s.period)
	return true
}

// quicken starts the rounds over, as when a step has begun or a program has ended.
func (s *Sources) quicken(now time.Time) {
	s.quickened, s.period, s.due = now, profile.FinestStep, now.Add(profile.FinestStep)
}

// Collect takes each source through a round. One that fails does not hold up the others.
func (s *Sources) Collect(ctx context.Context, round source.Round) (more bool, err error) {
	round.Steps = slices.Clone(round.Steps)
	for i, step := range slices.Backward(round.Steps) {
		round.Steps[i].Helper = step.Helper.Using(ctx, s.copies)
		s.hadStepOff = s.hadStepOff || step.IsOff
	}
	keep := round.Keep
	round.Keep = func(part source.Part) error {
		if len(part.Worlds) > 0 {
			s.quicken(time.Now())
		}
		return keep(part)
	}
	for _, each := range s.all {
		hasMore, failure := each.Collect(ctx, round)
		more, err = more || hasMore, cmp.Or(err, failure)
	}
	if more && round.Final {
		s.quicken(time.Now())
	}
	return more && err == nil, err
}

// Leave keeps what only this process's memory holds, as the collector is about to end. The next one finds all else in the job's folder.
func (s *Sources) Leave(keep func(source.Part) error) error { return s.samples.Leave(keep) }

// pulses is what the live view needs.
func (s *Sources) pulses(now time.Time, latest profile.Step) *profile.Profile {
	p := &profile.Profile{Pulses: s.ranks.Pulses(now, s.samples.ScriptLines())}
	if outline, found := s.samples.Outline(); found {
		p.Add(outline)
		p.Steps = []profile.Step{{ID: latest.ID, Node: latest.Node, Start: latest.Start, WholeJob: latest.WholeJob && !s.hadStepOff}}
	}
	return p
}

// began returns when the oldest living rank left MPI_Init or, without one, when sampling began.
func (s *Sources) began() (began time.Time, running bool) {
	if began, running = s.ranks.Began(); running {
		return began, true
	}
	return s.samples.Began()
}

// Sample takes the readings that are due, and returns how long to sleep until the next reading or round.
func (s *Sources) Sample(ctx context.Context) time.Duration {
	var next time.Time
	for _, each := range s.all {
		if due := each.Sample(ctx, time.Now()); !due.IsZero() && (next.IsZero() || due.Before(next)) {
			next = due
		}
	}
	// Waking is much of the cost, so a round waits a little for a reading.
	if next.IsZero() || !next.Before(s.due.Add(s.period/2)) {
		next = s.due
	}
	return time.Until(next)
}

// HaveStopped reports whether all ranks stand still. It is for a caller that is about to be stopped with them.
func (s *Sources) HaveStopped() bool { return s.ranks.HaveStopped(time.Now()) }

// Continued tells them that it was so until now.
func (s *Sources) Continued() { s.ranks.Continued(time.Now()) }

// Snapshot returns what has been measured and not yet collected.
func (s *Sources) Snapshot(node string) *profile.Profile {
	var pieces []*profile.Profile
	for _, each := range s.all {
		pieces = append(pieces, each.Snapshot(node)...)
	}
	return profile.Merge(pieces...)
}

// Close ends the sources.
func (s *Sources) Close() {
	s.copies.Close()
	for _, each := range s.all {
		each.Close()
	}
}

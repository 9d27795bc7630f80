package ledger

import (
	"math"
	"slices"
	"time"

	"commprof/profile"
)

// coursePoints is how many steps a job's time has. They are longer than the nodes' own, which evens out the kernel's ticks.
const coursePoints = profile.WatchPoints / 2

// series has seconds for each step of a course.
type series [coursePoints]float64

func (s *series) sum() (sum float64) {
	for _, seconds := range s {
		sum += seconds
	}
	return sum
}

// course is all nodes' watches on one time line, by the controller's clock. Its series hold the seconds of threads.
type course struct {
	start  time.Time
	step   time.Duration
	states map[profile.State]*series
	inUse  series

	stopped, late series             // seconds of the clock, as are the next
	watched       map[string]*series // by node
	unseen        map[string]*series // for the nodes that ran steps while no one watched
	hasSpins      bool               // running threads were sampled, so their time in MPI is told from their work
}

// courseOf covers the job's elapsed time and its suspension. Slurm counts those in whole seconds, so the watches may show a little more.
func courseOf(p *profile.Profile, watches []profile.Watch, length time.Duration) *course {
	const rounding = 3 * time.Second
	skews := p.Skews()
	var first, last time.Time
	for i, watch := range watches {
		if from := watch.Start.Add(-skews[watch.Node]); i == 0 || from.Before(first) {
			first = from
		}
		if to := watch.End.Add(-skews[watch.Node]); i == 0 || to.After(last) {
			last = to
		}
	}
	c := &course{start: p.Job.Start, states: map[profile.State]*series{}, watched: map[string]*series{}, hasSpins: true}
	if covered := last.Sub(first); covered <= length+rounding && p.Job.CPUs > 0 {
		length = max(length, covered)
		c.start = within(c.start, last.Add(-length), first)
	}
	c.step = max(length/coursePoints, time.Microsecond)
	for _, state := range profile.States() {
		c.states[state] = &series{}
	}
	for _, watch := range watches {
		c.add(watch, skews[watch.Node])
	}
	c.findUnseen(p, skews)
	return c
}

func within(at, earliest, latest time.Time) time.Time {
	if at.After(latest) {
		at = latest
	}
	if at.Before(earliest) {
		return earliest
	}
	return at
}

func (c *course) length() time.Duration { return c.step * coursePoints }

// spread adds seconds evenly over a time, and drops what falls outside the job's.
func (c *course) spread(into *series, from, to time.Time, seconds float64) {
	first, last := from.Sub(c.start), to.Sub(c.start)
	last = max(last, first+1)
	for at := max(0, first/c.step); at < coursePoints && at*c.step < last; at++ {
		into[at] += seconds * float64(min(last, (at+1)*c.step)-max(first, at*c.step)) / float64(last-first)
	}
}

func (c *course) add(watch profile.Watch, skew time.Duration) {
	start, end := watch.Start.Add(-skew), watch.End.Add(-skew)
	// A clock that is wrong in a way that no step shows must not put a node outside its own job.
	if jobEnd := c.start.Add(c.length()); end.Before(c.start) || start.After(jobEnd) {
		skew += start.Sub(c.start)
		start, end = watch.Start.Add(-skew), watch.End.Add(-skew)
	}
	if c.watched[watch.Node] == nil {
		c.watched[watch.Node] = &series{}
	}
	var stopped, late series
	targets := map[string]*series{
		profile.SeriesWatched: c.watched[watch.Node], profile.SeriesStopped: &stopped, profile.SeriesLate: &late,
		profile.SeriesInUse: &c.inUse,
	}
	for state, into := range c.states {
		targets[string(state)] = into
	}
	for name, into := range targets {
		from := watch.Origin().Add(-skew)
		for _, seconds := range watch.Timeline.Series[name] {
			to := from.Add(watch.Timeline.Step)
			c.spread(into, within(from, start, end), within(to, start, end), float64(seconds))
			from = to
		}
	}
	for i := range coursePoints {
		c.stopped[i], c.late[i] = max(c.stopped[i], min(stopped[i], c.step.Seconds())), max(c.late[i], min(late[i], c.step.Seconds()))
	}
	c.hasSpins = c.hasSpins && watch.Method != profile.Unsampled
}

// findUnseen holds the time for which each node had a step against that for which it was watched.
func (c *course) findUnseen(p *profile.Profile, skews map[string]time.Duration) {
	c.unseen = map[string]*series{}
	reached := map[string]time.Time{}
	for _, step := range p.Steps { // by their starts
		from, to := step.Start.Add(-skews[step.Node]), c.start.Add(c.length())
		if !step.SeenEnded.IsZero() {
			to = step.SeenEnded.Add(-skews[step.Node])
		}
		if from = within(from, reached[step.Node], to); to.After(from) {
			if c.unseen[step.Node] == nil {
				c.unseen[step.Node] = &series{}
			}
			c.spread(c.unseen[step.Node], from, to, to.Sub(from).Seconds())
			reached[step.Node] = to
		}
	}
	for node, unseen := range c.unseen {
		watched, expected := c.watched[node], unseen.sum()
		if watched == nil {
			continue
		}
		if expected-watched.sum() < max(1, expected/50) {
			delete(c.unseen, node)
		}
		for i := range unseen {
			unseen[i] = max(0, unseen[i]-watched[i])
		}
	}
}

// mostInUse is the most cores that the job kept in use at once, for more than a moment. While MPI starts, its launcher works too.
func (c *course) mostInUse() float64 {
	const moment = coursePoints / 20 // steps
	var cores []float64
	for i, seconds := range c.inUse {
		if running := c.step.Seconds() - c.stopped[i]; running > c.step.Seconds()/2 && c.states[profile.StateMPIStartup][i] == 0 {
			cores = append(cores, seconds/running)
		}
	}
	if slices.Sort(cores); len(cores) == 0 {
		return 1
	}
	return max(1, math.Round(cores[max(0, len(cores)-1-moment)]))
}

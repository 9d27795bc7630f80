package inbox

import (
	"cmp"
	"slices"
	"time"

	"commprof/profile"
	"commprof/store"
)

// longestRequeue is how long after a run's end another run with its id and owner is taken for the same job's. Ids wrap.
const longestRequeue = 7 * 24 * time.Hour

// Placing finds the runs of parts that do not fit accounting's records. Dates may be off, so only a second batch script proves another run.
type Placing struct {
	Runs     []profile.Job
	Scripts  map[int64]time.Time // when each run's script began by its node's clock, if that is known; by the run's start
	IsFinal  bool                // Slurm will say no more of the job
	Oldest   time.Time           // no run is made of parts from before this
	Lateness time.Duration
	Hear     func(store.Part) (Heard, error)
}

// ByRun is like the function of that name, for the runs that it leaves in Runs.
func (p *Placing) ByRun(parts []store.Part) (map[int][]store.Part, error) {
	known := len(p.Runs)
	byRun, err := p.divide(parts)
	if err == nil && len(p.Runs) > known { // a new run may be nearer to parts that had gone to its neighbours
		return p.divide(parts)
	}
	return byRun, err
}

func (p *Placing) divide(parts []store.Part) (map[int][]store.Part, error) {
	starts, doubtful := map[string]time.Time{}, map[int][]Heard{}
	for _, part := range parts {
		at := RunOf(part, p.Runs, p.Lateness)
		if at != NoRun && p.Runs[at].End.IsZero() && !p.IsFinal {
			starts[part.ID] = p.Runs[at].Start
		} else if at != NoRun || p.isPast(part) {
			heard, err := p.Hear(part)
			if err != nil {
				return nil, err
			}
			doubtful[at] = append(doubtful[at], heard)
		}
	}
	var stints []stint
	for _, heard := range doubtful {
		stints = append(stints, byScript(heard)...)
	}
	// A run's own script is the nearest to its start. Of lost runs the latest is made first, as it ends the one before.
	slices.SortFunc(stints, func(a, b stint) int {
		return cmp.Or(cmp.Compare(p.distance(a), p.distance(b)), b.start().Compare(a.start()))
	})
	for _, s := range stints {
		start := p.place(s)
		if script := s.script(); script != nil && !start.IsZero() {
			p.Scripts[start.Unix()] = script.Start
		}
		for _, heard := range s {
			starts[heard.ID] = start
		}
	}
	byRun := map[int][]store.Part{}
	for _, part := range parts {
		at := slices.IndexFunc(p.Runs, func(run profile.Job) bool {
			return run.UID == part.UID && !run.Start.IsZero() && run.Start.Equal(starts[part.ID])
		})
		byRun[at] = append(byRun[at], part)
	}
	return byRun, nil
}

// isPast reports whether accounting has all that it will get of a part's time. It takes its records in order.
func (p *Placing) isPast(part store.Part) bool {
	return p.IsFinal || slices.ContainsFunc(p.Runs, func(run profile.Job) bool {
		return run.UID == part.UID && run.Start.Unix() > part.At && !run.End.IsZero()
	})
}

func (p *Placing) distance(s stint) time.Duration {
	if at := RunOf(s[0].Part, p.Runs, ClockSlack); at >= 0 {
		return p.Runs[at].Start.Sub(s.start()).Abs()
	}
	return ClockSlack
}

// place returns the start of a stint's run, or zero if it must wait.
func (p *Placing) place(s stint) (start time.Time) {
	if at := p.runOf(s); at >= 0 {
		run := p.Runs[at]
		if ended := s.ending(run, p.Runs); p.IsFinal && run.End.IsZero() || run.Estimated && !ended.End.Before(run.End) {
			p.Runs = slices.Clone(p.Runs) // other jobs' workers share accounting's records
			p.Runs[at] = ended
		}
		return run.Start
	}
	first := s[0].Part
	if !p.isPast(first) || s.start().Before(p.Oldest) || isAnothers(first, p.Runs) {
		return time.Time{}
	}
	// Without a script, it may be a program that has outlived its run, or one of the next run whose script's node is late.
	for at, run := range slices.Backward(p.Runs) {
		if s.script() == nil && !run.Start.IsZero() && run.Start.Before(s.start()) && isSameJob(run, first.UID, s.start()) {
			if !mayRunAgain(p.Runs[at:]) {
				return run.Start
			}
			if _, hadScript := p.Scripts[run.Start.Unix()]; hadScript {
				return time.Time{}
			}
			break // where only an srun has the option, no script will come
		}
	}
	p.Runs = WithRuns(p.Runs, s.estimate(p.Runs))
	return s.start()
}

// runOf prefers the run that has the stint's script, and then one that is near by the dates.
// An estimated one is only as long as the nodes that had reported could tell.
func (p *Placing) runOf(s stint) int {
	free := slices.Clone(p.Runs)
	for at, run := range p.Runs {
		if began, isKnown := p.Scripts[run.Start.Unix()]; isKnown && run.UID == s[0].UID && s.script() != nil {
			if s.script().Start.Equal(began) {
				return at
			}
			free[at] = profile.Job{}
		}
	}
	if near := RunOf(s[0].Part, free, ClockSlack); near >= 0 {
		return near
	}
	for at, run := range slices.Backward(free) {
		if run.Estimated && run.UID == s[0].UID && run.End.After(p.Oldest) {
			return at
		}
	}
	return NoRun
}

// isAnothers reports whether a part's job id was another user's at its time. A record that lacks its owner says root.
func isAnothers(part store.Part, runs []profile.Job) bool {
	return slices.ContainsFunc(runs, func(run profile.Job) bool {
		return run.UID != 0 && run.UID != part.UID && RunOf(store.Part{UID: run.UID, At: part.At}, []profile.Job{run}, ClockSlack) == 0
	})
}

// isSameJob reports whether a record is of the job that an owner ran under its id at some time.
func isSameJob(record profile.Job, owner uint32, at time.Time) bool {
	return record.UID == owner && (record.End.IsZero() || at.Sub(record.End) < longestRequeue)
}

// WithRuns adds runs to a job's, or ends one of them with its twin's end.
func WithRuns(runs []profile.Job, more ...profile.Job) []profile.Job {
	runs = slices.Clone(runs)
	for _, run := range more {
		twin := slices.IndexFunc(runs, func(other profile.Job) bool { return other.UID == run.UID && other.Start.Equal(run.Start) })
		if twin < 0 {
			for _, other := range runs {
				if isSameJob(other, run.UID, cmp.Or(run.Start, time.Now())) { // a record from before the start may have the address
					run.Submission = cmp.Or(run.Submission, other.Submission)
				}
			}
			runs = append(runs, run)
		} else if open := &runs[twin]; open.End.IsZero() && !run.End.IsZero() {
			open.State, open.ExitCode, open.Suspended, open.Estimated = run.State, run.ExitCode, run.Suspended, run.Estimated
			open.EndAt(run.End)
		}
	}
	never := time.Now().AddDate(1, 0, 0)
	slices.SortStableFunc(runs, func(a, b profile.Job) int { return cmp.Or(a.Start, never).Compare(cmp.Or(b.Start, never)) })
	return runs
}

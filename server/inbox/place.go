package inbox

import (
	"cmp"
	"slices"
	"time"

	"commprof/profile"
	"commprof/store"
)

// Placing finds the runs of parts that do not fit accounting's records. Dates may be off, so only a second batch script proves another run.
type Placing struct {
	Runs    []profile.Job
	Scripts map[int64]time.Time // when each run's script began by its node's clock, if that is known; by the run's start
	IsFinal bool                // Slurm will say no more of the job
	Oldest  time.Time           // no run is made of parts from before this
}

// Place takes the stints that RunOf has matched with one run, or with none.
// It returns the start of each one's run, or zero if it must wait.
func (p *Placing) Place(stints []Stint) []time.Time {
	starts, order := make([]time.Time, len(stints)), make([]int, len(stints))
	for i := range order {
		order[i] = i
	}
	// A run's own script is the nearest to its start.
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p.distance(stints[a]), p.distance(stints[b])) })
	for _, i := range order {
		if starts[i] = p.place(stints[i]); !starts[i].IsZero() && stints[i].script() != nil {
			p.Scripts[starts[i].Unix()] = stints[i].script().Start
		}
	}
	return starts
}

func (p *Placing) distance(s Stint) time.Duration {
	if at := RunOf(s[0].Part, p.Runs, ClockSlack); at >= 0 {
		return p.Runs[at].Start.Sub(s.start()).Abs()
	}
	return ClockSlack
}

func (p *Placing) place(s Stint) (start time.Time) {
	if at := p.runOf(s); at >= 0 {
		run := p.Runs[at]
		if p.IsFinal && run.End.IsZero() {
			p.Runs = WithRuns(p.Runs, s.ending(run, p.Runs))
		}
		return run.Start
	}
	// Accounting takes its records in order.
	isOvertaken := slices.ContainsFunc(p.Runs, func(run profile.Job) bool {
		return run.UID == s[0].UID && run.Start.After(s.start()) && !run.End.IsZero()
	})
	if !p.IsFinal && !isOvertaken || s.start().Before(p.Oldest) || isAnothers(s[0].Part, p.Runs) {
		return time.Time{}
	}
	p.Runs = WithRuns(p.Runs, s.estimate(p.Runs))
	return s.start()
}

// runOf prefers the run that is near by the dates. An estimated one is only as long as the nodes that had reported could tell.
func (p *Placing) runOf(s Stint) int {
	admits := func(run profile.Job) bool {
		began, isKnown := p.Scripts[run.Start.Unix()]
		return !isKnown || s.script() == nil || s.script().Start.Equal(began)
	}
	if near := RunOf(s[0].Part, p.Runs, ClockSlack); near >= 0 && admits(p.Runs[near]) {
		return near
	}
	for at, run := range slices.Backward(p.Runs) {
		if run.Estimated && run.UID == s[0].UID && admits(run) && run.End.After(p.Oldest) {
			return at
		}
	}
	return -1
}

// isAnothers reports whether a part's job id was another user's at its time. A record that lacks its owner says root.
func isAnothers(part store.Part, runs []profile.Job) bool {
	return slices.ContainsFunc(runs, func(run profile.Job) bool {
		return run.UID != 0 && run.UID != part.UID && RunOf(store.Part{UID: run.UID, At: part.At}, []profile.Job{run}, ClockSlack) == 0
	})
}

// WithRuns adds runs to a job's, or ends one of them with its twin's end.
func WithRuns(runs []profile.Job, more ...profile.Job) []profile.Job {
	runs = slices.Clone(runs)
	for _, run := range more {
		twin := slices.IndexFunc(runs, func(other profile.Job) bool { return other.UID == run.UID && other.Start.Equal(run.Start) })
		if twin < 0 {
			for _, other := range runs {
				if other.UID == run.UID { // a record from before the start may have the address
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

package collector

import (
	"time"

	"commprof/probe/segment"
	"commprof/profile"
)

// Sample adds to the running ranks' timelines if that is due, and returns when it next is.
func (r *Ranks) Sample(now time.Time) time.Time {
	r.survey(now)
	if now.Before(r.sampleDue) {
		return r.sampleDue
	}
	period := time.Hour // until a new rank makes it due
	for _, file := range r.open {
		if !file.died && file.sample(&r.live, now) {
			file.watched, period = true, min(period, file.inMPI.Step())
		}
	}
	r.sampleDue = now.Add(period)
	return r.sampleDue
}

// survey reads a rank's usage once in each Interval at first, and later every few seconds.
func (r *Ranks) survey(now time.Time) {
	const longestPause = 5 * time.Second
	for _, file := range r.open {
		if !file.died && !now.Before(file.surveyDue) {
			file.Survey(now)
			file.surveyDue = now.Add(min(max(now.Sub(time.Unix(0, file.Header.StartWall))/10, Interval), longestPause))
		}
	}
}

func (f *rankFile) sample(buffer *segment.Live, now time.Time) bool {
	progress, ok := f.Progress(buffer, now)
	if ok {
		f.inMPI.Add(progress.Elapsed, progress.InMPI.Seconds(), Interval)
	}
	return ok
}

// timeline is empty for a rank that was never seen running: a flat line would be a guess.
func (f *rankFile) timeline(buffer *segment.Live, rank profile.Rank) profile.RankTimeline {
	if !f.watched {
		return profile.RankTimeline{}
	}
	f.sample(buffer, f.lastAlive)
	shares := f.inMPI.Shares()
	// A killed rank may have been sampled once more before its death was noticed.
	steps := (rank.Run + rank.Paused + shares.Step - 1) / shares.Step
	shares.InMPI = shares.InMPI[:min(len(shares.InMPI), int(steps))]
	return shares
}

// Pace spaces the checks for new and dead ranks. They come sooner when a program may be about to start, whose first
// moments would otherwise be blurred, and then every hundredth of the time since, from Interval up to longestInterval.
type Pace struct {
	Start, due time.Time
	period     time.Duration
}

const longestInterval = 2 * time.Second

// Due reports whether it is time for a check, and if so plans the next. The first comes a moment after Start.
func (p *Pace) Due(now time.Time) bool {
	if p.due.IsZero() {
		p.Quicken(p.Start)
	}
	if now.Before(p.due) {
		return false
	}
	age := now.Sub(p.Start)
	p.period = min(max(profile.FinestStep, min(age/20, Interval), age/100), longestInterval)
	p.due = now.Add(p.period)
	return true
}

// Quicken starts over, as when a step has begun or a program has ended.
func (p *Pace) Quicken(now time.Time) {
	p.Start, p.period, p.due = now, profile.FinestStep, now.Add(profile.FinestStep)
}

// Pause returns how long to sleep until the next check or sample. Waking is much of the cost, so a check waits a
// little for a sample.
func (p *Pace) Pause(sampleDue time.Time) time.Duration {
	if sampleDue.Before(p.due.Add(p.period / 2)) {
		return time.Until(sampleDue)
	}
	return time.Until(p.due)
}

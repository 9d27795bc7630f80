package ranks

import (
	"context"
	"time"

	"commprof/collector/source"
	"commprof/probe/segment"
	"commprof/profile"
)

// Sample adds to the running ranks' timelines if that is due, and returns when it next is.
func (r *Source) Sample(_ context.Context, now time.Time) time.Time {
	r.survey(now)
	if now.Before(r.sampleDue) {
		return r.sampleDue
	}
	period := time.Hour // until a new rank makes it due
	for _, file := range r.open {
		if !file.died && file.IsStopped() {
			period = min(period, time.Second)
		} else if !file.died && file.sample(&r.live, now) {
			const drawnSteps, perRank = 50, 4 * time.Millisecond
			spared := min(now.Sub(file.began)/drawnSteps, r.timesRanks(perRank), source.Interval)
			file.watched, period = true, min(period, max(file.inMPI.Step(), spared))
		}
	}
	r.sampleDue = now.Add(period)
	return r.sampleDue
}

// timesRanks is for a pause that grows with the ranks, so that a young job on a large node costs little more than on a small one.
func (r *Source) timesRanks(each time.Duration) time.Duration {
	return each * time.Duration(len(r.open))
}

// survey reads a rank's usage once in each source.Interval at first, and later every few seconds. A job's ranks stop and go on
// together, so any that is out of step with the lookout is read at once.
func (r *Source) survey(now time.Time) {
	const longestPause, longestBlink = 5 * time.Second, 3 * time.Second
	lookout := r.chooseLookout()
	if lookout == nil {
		return
	}
	wasStopped, passed := lookout.IsStopped(), now.Sub(r.looked)
	lookout.Survey(now)
	for _, file := range r.open {
		if file.died {
			continue
		}
		if file.IsWatched() && !wasStopped && passed <= longestBlink {
			file.surveyed += passed
		}
		differs := file.IsStopped() != lookout.IsStopped()
		if differs && wasStopped != lookout.IsStopped() && file.world() == lookout.world() {
			file.NoChangeUntil(r.looked)
		}
		if file != lookout && (differs || !now.Before(file.surveyDue)) {
			file.Survey(now)
			const perRank = 40 * time.Millisecond
			age := now.Sub(file.began)
			file.surveyDue = now.Add(min(max(age/10, source.Interval, min(age/3, r.timesRanks(perRank))), longestPause))
		}
	}
	if r.looked = now; wasStopped != lookout.IsStopped() {
		r.sampleDue = now
	}
}

func (r *Source) chooseLookout() *rankFile {
	if r.lookout == nil || r.lookout.died || r.open[r.lookout.name] != r.lookout || !r.lookout.IsWatched() {
		r.lookout = nil
		for _, file := range r.open {
			if !file.died && (r.lookout == nil || file.IsWatched()) {
				r.lookout = file
			}
		}
	}
	return r.lookout
}

// HaveStopped looks at all the living ranks, and reports whether none of them runs.
func (r *Source) HaveStopped(now time.Time) bool {
	r.survey(now)
	for _, file := range r.open {
		if !file.died && file.Alive() && !file.IsStopped() {
			return false
		}
	}
	return true
}

// Continued is for a caller that was stopped along with the ranks until now.
func (r *Source) Continued(now time.Time) {
	for _, file := range r.open {
		if file.IsStopped() {
			file.NoChangeUntil(now)
		}
	}
}

func (f *rankFile) sample(buffer *segment.Live, now time.Time) bool {
	progress, ok := f.Progress(buffer, now)
	if ok {
		f.inMPI.Add(progress.Elapsed, progress.InMPI.Seconds(), source.Interval)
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

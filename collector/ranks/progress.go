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
		if !file.died && file.sample(&r.live, now) {
			file.watched, period = true, min(period, file.inMPI.Step())
		}
	}
	r.sampleDue = now.Add(period)
	return r.sampleDue
}

// survey reads a rank's usage once in each source.Interval at first, and later every few seconds.
func (r *Source) survey(now time.Time) {
	const longestPause = 5 * time.Second
	for _, file := range r.open {
		if !file.died && !now.Before(file.surveyDue) {
			file.Survey(now)
			file.surveyDue = now.Add(min(max(now.Sub(time.Unix(0, file.Header.StartWall))/10, source.Interval), longestPause))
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

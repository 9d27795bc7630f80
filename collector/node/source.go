// Package node is the source of a node's network counters.
package node

import (
	"context"
	"slices"
	"time"

	"commprof/collector/source"
	"commprof/profile"
	"commprof/profile/reason"
)

// Source gives one part for each stretch in which the job has steps on the node.
type Source struct {
	watch     *Watch    // nil where another speaks for the node
	firstStep time.Time // of this stretch
	lastStep  time.Time // of the one before
}

// Start takes the first reading at once, before the ranks send anything.
func Start(job source.Job) *Source {
	if job.NotForNode {
		return &Source{}
	}
	return &Source{watch: NewWatch(Roots{Proc: "/proc", Sys: "/sys"}, job.ID, job.Start)}
}

// Sample reads the counters if that is due. It never asks to be woken for them.
func (s *Source) Sample(_ context.Context, now time.Time) time.Time {
	if s.watch != nil {
		s.watch.Sample(now)
	}
	return time.Time{}
}

// Collect closes the counters when the job's last step here has ended.
func (s *Source) Collect(_ context.Context, round source.Round) (more bool, err error) {
	closed := slices.IndexFunc(round.Steps, func(step source.Step) bool { return step.Start.Equal(s.lastStep) })
	fresh := round.Steps[closed+1:]
	if s.watch == nil || len(fresh) == 0 {
		return false, nil
	}
	if s.firstStep.IsZero() {
		s.firstStep = fresh[0].Start
	}
	if !round.Final {
		return false, nil
	}
	latest := round.Latest()
	content := s.watch.Finish(latest.Node, time.Now())
	if s.watch.node.Start.Sub(s.firstStep) > 2*source.Interval {
		// Counts since some unknown point would pass for the whole job's.
		content = &profile.Profile{Gaps: []profile.Gap{{Reason: reason.NetworkWatchLate, Node: latest.Node}}}
	}
	if err := round.Keep(source.Part{Profile: content, Step: latest.Step, Subject: []any{"node"}}); err != nil {
		return false, err
	}
	// The next step may start while the rest of this round is still naming sites.
	*s = Source{watch: NewWatch(s.watch.roots, s.watch.job, time.Now()), lastStep: latest.Start}
	return false, nil
}

// Snapshot has nothing: counts for a part of the job would pass for the whole.
func (*Source) Snapshot(string) []*profile.Profile { return nil }

// Close has nothing to release.
func (*Source) Close() {}

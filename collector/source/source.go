// Package source says what a source of measurements is. Each is a folder beside this one, and collector.StartSources lists them.
package source

import (
	"context"
	"fmt"
	"time"

	"commprof/collector/symbols"
	"commprof/profile"
	"commprof/profile/withhold"
)

// Interval is how often a young job is collected, and so how closely the end of a killed process is known.
const Interval = 500 * time.Millisecond

// Source measures one job on one node, under the daemon and under commprof run alike. One goroutine calls all its methods.
type Source interface {
	// Collect hands what is complete to the round's Keep, and in a final round all that there is. What Keep refuses must come
	// again in a later round. It reports whether it had more than one round could take.
	Collect(ctx context.Context, round Round) (more bool, err error)
	// Sample is called after each round and between them, and must be cheap when no reading is due. It returns when it needs
	// to be called again, or zero if the next round is soon enough.
	Sample(ctx context.Context, now time.Time) time.Time
	// Snapshot returns what would be lost if the node died now, in any number of pieces. They must be copies, as they are sent later.
	Snapshot(node string) []*profile.Profile
	// Close releases what it holds.
	Close()
}

// Job is what a source knows from the start.
type Job struct {
	ID     uint32 // 0 without Slurm
	UID    uint32
	Folder string // where the probe writes; the user's, so nothing in it is to be trusted
	Start  time.Time
	Filter withhold.Filter // for any of the user's own text

	FolderLimit int64          // the bytes of segments that are followed at once; 0 for no limit
	TraceLimit  int64          // the bytes of one rank's trace; likewise
	Shelf       *symbols.Shelf // for copies of the job's programs; nil for none
	Unsampled   bool           // the site has turned sampling off
	NotForNode  bool           // another commprof run of the job measures what is the whole node's
}

// Step is one of the job's steps on this node.
type Step struct {
	profile.Step
	Helper   symbols.Helper // reads files as the step's user
	Root     int            // the process that the step's own descend from; 0 if there are none to look at
	IsOff    bool           // its user has asked that it be left alone
	Child    int            // if set, the only one of Root's children that is the step's
	RootName string         // if set, Root may be from another namespace, and is the process of this name with the step in its title
}

// Round is one pass over the sources.
type Round struct {
	Steps []Step // the oldest first, and never none
	Final bool   // no step was running when the round began, though the job may start another
	// RunningSince is the start of the oldest step that runs, if that is known. What was written before it is from steps that have ended.
	RunningSince time.Time
	// Resumed reports whether one has started since, so that what a final round found may still be running.
	Resumed func() bool
	// Keep returns nil once the part is safe.
	Keep func(Part) error
}

// Latest returns the step that started last.
func (r Round) Latest() Step { return r.Steps[len(r.Steps)-1] }

// StepAt returns the index of the last step to start by some time, or 0. After an outage, a round can span a requeue.
func (r Round) StepAt(at time.Time) int {
	index := len(r.Steps) - 1
	for index > 0 && at.Before(r.Steps[index].Start) {
		index--
	}
	return index
}

// Part is a piece of the job's profile.
type Part struct {
	*profile.Profile
	Step    profile.Step
	At      time.Time // if not the step's start; it tells the server which run of the job this is of
	Subject []any     // tells it from other parts of the same time
	Bulky   bool      // its size is up to the job, so it is shrunk or left out once the job has sent too much
}

// Time is At, or else the step's start.
func (p Part) Time() time.Time {
	if p.At.IsZero() {
		return p.Step.Start
	}
	return p.At
}

// Identity is the same whenever a part is made again, as after a crash, so that only one is kept.
func (p Part) Identity() string {
	return fmt.Sprintf("%q %d %v", p.Step.Node, p.Time().UnixNano(), p.Subject)
}

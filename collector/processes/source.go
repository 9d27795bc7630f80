// Package processes is the source that looks at a job's processes from outside, for those that have MPI and no probe to count it.
package processes

import (
	"context"
	"maps"
	"slices"
	"time"

	"commprof/collector/source"
	"commprof/collector/symbols"
	"commprof/profile"
)

// Looks are a twentieth of the job's age apart, within these bounds.
const shortestPause, longestPause = 500 * time.Millisecond, 30 * time.Second

const mostFiles = 4096

// mostFailures ends the watch, because a helper that waits for a hung file system cannot even be killed.
const mostFailures = 3

// Source has the helper leave a marker for each such program, as the probe does for those that it cannot count.
// So it has no section of its own: what it finds reaches the profile as gaps.
type Source struct {
	folder     string
	ranks      func() map[int]int
	start, due time.Time
	steps      []source.Step // of the round that has made a look due
	idle       chan struct{} // holds a token unless a look is under way, and with it the fields below
	roots      roots
	tree       tree
	examined   map[state]bool
	files      map[string]bool // whether each holds MPI
	failures   int
}

// Start is told how to learn which processes are ranks that are being counted.
func Start(job source.Job, ranks func() map[int]int) *Source {
	w := &Source{
		folder: job.Folder, ranks: ranks, start: job.Start, due: job.Start.Add(shortestPause),
		idle: make(chan struct{}, 1), files: map[string]bool{}, roots: roots{job: job.ID},
	}
	w.idle <- struct{}{}
	return w
}

// Collect plans a look if one is due. In a final round it waits until the last has left its markers.
func (w *Source) Collect(_ context.Context, round source.Round) (more bool, err error) {
	if now := time.Now(); round.Final {
		w.idle <- <-w.idle
	} else if !now.Before(w.due) && len(w.idle) > 0 {
		w.steps, w.due = round.Steps, now.Add(pauseAt(now.Sub(w.start)))
	}
	return false, nil
}

func pauseAt(age time.Duration) time.Duration { return min(max(age/20, shortestPause), longestPause) }

// Sample begins the look, now that the round has found the newest ranks. It looks on the side, as files may be slow.
func (w *Source) Sample(ctx context.Context, _ time.Time) time.Time {
	steps := slices.DeleteFunc(slices.Clone(w.steps), func(step source.Step) bool { return step.Root == 0 })
	if w.steps = nil; len(steps) == 0 {
		return time.Time{}
	}
	ranks := w.ranks()
	<-w.idle
	go func() {
		defer func() { w.idle <- struct{}{} }()
		if w.failures < mostFailures {
			w.examine(ctx, steps[len(steps)-1].Helper, w.tree.descendants(w.roots.of(steps), ranks), ranks)
		}
	}()
	return time.Time{}
}

func (w *Source) examine(ctx context.Context, helper symbols.Helper, pids []int, ranks map[int]int) {
	living, changed := map[state]bool{}, map[uint32][]int{}
	for _, pid := range pids {
		if _, isRank := ranks[pid]; isRank {
			continue
		}
		if now, isAlive := stateOf(pid); isAlive {
			if living[now] = true; !w.examined[now] {
				changed[now.group] = append(changed[now.group], pid)
			}
		}
	}
	// The kernel shows a process's memory only to its own user and group, and sg changes the group.
	for group, pids := range changed {
		member, isMember := helper.InGroup(group)
		if !isMember {
			continue
		}
		files, err := member.MarkUnprobed(ctx, symbols.Search{Processes: pids, Folder: w.folder, Files: w.files})
		if err != nil {
			w.failures++
			return
		}
		if len(w.files) < mostFiles {
			maps.Copy(w.files, files)
		}
	}
	w.examined = living
}

// Snapshot has nothing.
func (*Source) Snapshot(string) []*profile.Profile { return nil }

// Close does not wait for a look, which may hang.
func (*Source) Close() {}

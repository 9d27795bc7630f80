// Package processes looks at a job's processes from outside, for those that have MPI and no probe to count it.
package processes

import (
	"context"
	"maps"
	"time"

	"commprof/collector/symbols"
)

// Looks are a twentieth of the job's age apart, within these bounds.
const shortestPause, longestPause = 500 * time.Millisecond, 30 * time.Second

const mostFiles = 4096

// mostFailures ends the watch, because a helper that waits for a hung file system cannot even be killed.
const mostFailures = 3

// Watch has the helper leave a marker for each such program, as the probe does for those that it cannot count.
type Watch struct {
	folder     string
	start, due time.Time
	idle       chan struct{} // holds a token unless a look is under way, and with it the fields below
	tree       tree
	examined   map[state]bool
	files      map[string]bool // whether each holds MPI
	failures   int
}

// Start begins to watch for a job whose ranks write to the folder.
func Start(folder string, now time.Time) *Watch {
	w := &Watch{folder: folder, start: now, due: now.Add(shortestPause), idle: make(chan struct{}, 1), files: map[string]bool{}}
	w.idle <- struct{}{}
	return w
}

// IsDue reports whether it is time to look.
func (w *Watch) IsDue(now time.Time) bool { return !now.Before(w.due) && len(w.idle) > 0 }

// Look examines the roots' descendants, but for the ranks that are being counted. It does so on the side, as files may be slow.
func (w *Watch) Look(ctx context.Context, helper symbols.Helper, roots []int, ranks map[int]bool, now time.Time) {
	w.due = now.Add(min(max(now.Sub(w.start)/20, shortestPause), longestPause))
	<-w.idle
	go func() {
		defer func() { w.idle <- struct{}{} }()
		if w.failures < mostFailures {
			w.examine(ctx, helper, w.tree.descendants(roots), ranks)
		}
	}()
}

func (w *Watch) examine(ctx context.Context, helper symbols.Helper, pids []int, ranks map[int]bool) {
	living, changed := map[state]bool{}, map[uint32][]int{}
	for _, pid := range pids {
		if ranks[pid] {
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

// Wait returns once the last look has left its markers.
func (w *Watch) Wait() { w.idle <- <-w.idle }

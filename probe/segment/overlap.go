package segment

import (
	"slices"
	"time"
)

// disjointTicks sums finished calls that did not overlap in time, whichever threads made them.
func (h *Header) disjointTicks() uint64 { return max(h.ThreadsOverlap, 1) - 1 }

// disjointTime adds to that the time until `end` for which a call has stood open since any thread last entered or left one.
func (h *Header) disjointTime(threads []Thread, end time.Duration) time.Duration {
	inside := h.duration(h.disjointTicks())
	if h.PausedSince == 0 && slices.ContainsFunc(threads, func(thread Thread) bool { return thread.Call != 0 }) {
		inside += max(0, end-h.at(lastMoved(threads).Since))
	}
	return inside
}

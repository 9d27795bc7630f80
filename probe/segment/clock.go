package segment

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// longest is about 30 years. Every duration is capped at it, so that garbage cannot overflow a sum of a few.
const longest = 1e18

func (h *Header) duration(ticks uint64) time.Duration {
	return time.Duration(math.Round(min(float64(ticks)/float64(h.TicksPerSecond)*1e9, longest)))
}

func (h *Header) ticks(span time.Duration) uint64 {
	return uint64(span.Seconds() * float64(h.TicksPerSecond))
}

func (h *Header) between(start, stop uint64) time.Duration {
	return h.duration(max(start, stop) - start)
}

// at counts from the entry to MPI_Init, as does age.
func (h *Header) at(ticks uint64) time.Duration { return h.between(h.StartTicks, ticks) }

func (h *Header) age(now time.Time) time.Duration {
	return min(now.Sub(time.Unix(0, h.StartWall)), longest)
}

// Began returns when the rank left MPI_Init.
func (h *Header) Began() time.Time {
	if h.TicksPerSecond == 0 {
		return time.Unix(0, h.StartWall)
	}
	return time.Unix(0, h.StartWall).Add(h.at(h.RunBegin))
}

// disjointTicks sums finished calls that did not overlap in time, whichever threads made them.
func (h *Header) disjointTicks() uint64 { return max(h.ThreadsOverlap, 1) - 1 }

// disjointTime adds to that the time until `end` for which a call has stood open since any thread last entered or left one.
func (h *Header) disjointTime(threads []Thread, end time.Duration) time.Duration {
	inside := h.duration(h.disjointTicks())
	if h.PausedSince == 0 && slices.ContainsFunc(threads, Thread.isInCall) {
		inside += max(0, end-h.at(lastMoved(threads).Since))
	}
	return inside
}

func (t Thread) isInCall() bool { return t.Call != 0 }

func lastMoved(threads []Thread) Thread {
	if len(threads) == 0 {
		return Thread{}
	}
	return slices.MaxFunc(threads, func(a, b Thread) int { return cmp.Compare(a.Since, b.Since) })
}

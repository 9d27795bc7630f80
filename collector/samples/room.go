package samples

import (
	"runtime"

	"golang.org/x/sync/semaphore"
)

// Room bounds the descriptors and the memory that all of a node's jobs take together. One job may have half.
type Room struct{ threads, events limit }

// NewRoom allows for threads of six descriptors each, and for events of 260 KiB each.
func NewRoom() *Room {
	return &Room{threads: newLimit(6000), events: newLimit(4*int64(runtime.NumCPU()) + 128)}
}

type limit struct {
	shared *semaphore.Weighted
	left   int64 // to the job that has this copy
}

func newLimit(most int64) limit { return limit{semaphore.NewWeighted(most), most / 2} }

func (l *limit) take() bool {
	if l.left == 0 || !l.shared.TryAcquire(1) {
		return false
	}
	l.left--
	return true
}

func (l *limit) give() {
	l.left++
	l.shared.Release(1)
}

package samples

import (
	"os"
	"strings"

	"golang.org/x/sync/semaphore"

	"commprof/internal/cpus"
)

// Room bounds the descriptors and the memory that all of a node's jobs take together. One job may have half.
type Room struct{ threads, ofThreads, ofCgroups limit }

// NewRoom allows for threads of six descriptors each, and for events of 260 KiB each.
func NewRoom() *Room {
	const leastEvents = 160 // for one job, on a node that has more ranks than CPUs
	count := int64(len(onlineCPUs()))
	return &Room{threads: newLimit(6000), ofThreads: newLimit(max(4*count+128, 2*leastEvents)), ofCgroups: newLimit(4*count + 32)}
}

// onlineCPUs are all of the node's, though the collector itself may be held to a few.
func onlineCPUs() []int {
	list, _ := os.ReadFile("/sys/devices/system/cpu/online")
	return cpus.Parse(strings.TrimSpace(string(list)))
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

package api

import (
	"context"
	"errors"
	"sync"
	"time"
)

// longestWait is well within the time for which a command waits for an answer.
const longestWait = time.Minute

var errBusy = errors.New("the server is busy; try again in a moment")

// queue lets a few requests work at a time, and a few more wait. Each key has a line of its own.
type queue struct {
	working, waiting int

	mutex sync.Mutex
	lines map[uint32]*line
}

type line struct {
	turns   chan struct{}
	members int
}

// everyone is the key of a queue that has one line.
const everyone = 0

func newQueue(working, waiting int) *queue {
	return &queue{working: working, waiting: waiting, lines: map[uint32]*line{}}
}

// enter waits for a turn, or returns errBusy.
func (q *queue) enter(ctx context.Context, key uint32) (leave func(), err error) {
	own := q.join(key)
	if own == nil {
		return nil, errBusy
	}
	select {
	case own.turns <- struct{}{}:
		return func() { <-own.turns; q.quit(key) }, nil
	case <-ctx.Done():
	case <-time.After(longestWait):
	}
	q.quit(key)
	return nil, errBusy
}

// join returns nil if the line is full.
func (q *queue) join(key uint32) *line {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.lines[key] == nil {
		q.lines[key] = &line{turns: make(chan struct{}, q.working)}
	}
	if q.lines[key].members == q.working+q.waiting {
		return nil
	}
	q.lines[key].members++
	return q.lines[key]
}

func (q *queue) quit(key uint32) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.lines[key].members--; q.lines[key].members == 0 {
		delete(q.lines, key)
	}
}

// limits bound what callers can make the server do. docs/security.md lists them.
type limits struct {
	unmunge   *queue
	requests  *queue // by caller
	largeEach *queue // large profiles in memory, by their owner
	largeAll  *queue
}

const (
	mostConnections     = 1024 // on the port
	mostConnectionsEach = 128  // of one user, on the socket
	largeProfile        = 1 << 20
)

func newLimits() limits {
	return limits{unmunge: newQueue(4, 256), requests: newQueue(4, 60), largeEach: newQueue(1, 64), largeAll: newQueue(3, 256)}
}

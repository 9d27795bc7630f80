// Package limit bounds what callers can make the server do at one time. docs/security.md lists the limits.
package limit

import (
	"context"
	"errors"
	"sync"
	"time"
)

// longestWait is well within the time for which a command waits for an answer.
const longestWait = time.Minute

// ErrBusy is for a caller who got no turn.
var ErrBusy = errors.New("the server is busy; try again in a moment")

// Everyone is the key of a queue that has one line.
const Everyone = 0

// Queue lets a few requests work at a time, and a few more wait. Each key, which is a user's id, has a line of its own.
type Queue struct {
	Working, Waiting int

	mutex sync.Mutex
	lines map[uint32]*line // those that have members
}

type line struct {
	turns   chan struct{}
	members int
}

// Enter waits for a turn, or returns ErrBusy. Only the first call of leave counts.
func (q *Queue) Enter(ctx context.Context, key uint32) (leave func(), err error) {
	turns := q.count(key, +1)
	if turns == nil {
		return nil, ErrBusy
	}
	select {
	case turns <- struct{}{}:
		return sync.OnceFunc(func() {
			<-turns
			q.count(key, -1)
		}), nil
	case <-ctx.Done():
	case <-time.After(longestWait):
	}
	q.count(key, -1)
	return nil, ErrBusy
}

// count changes the number of a line's members, and returns its turns, or nil if it is full.
func (q *Queue) count(key uint32, change int) chan struct{} {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.lines == nil {
		q.lines = map[uint32]*line{}
	}
	if q.lines[key] == nil {
		q.lines[key] = &line{turns: make(chan struct{}, q.Working)}
	}
	own := q.lines[key]
	if own.members+change > q.Working+q.Waiting {
		return nil
	}
	if own.members += change; own.members == 0 {
		delete(q.lines, key)
	}
	return own.turns
}

// Package limit bounds what callers can make the server do at one time. docs/security.md lists the limits.
package limit

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// longestWait is well within the time for which a command waits for an answer.
const longestWait = time.Minute

// ErrBusy is for a caller who got no turn.
var ErrBusy = errors.New("the server is busy; try again in a moment")

// Everyone is the key of a queue that has one line.
const Everyone = 0

// Queue lets a few requests work at a time, and a few more wait. Each key, which is a user's id, has a line of its own.
type Queue struct {
	Working, Waiting int64
	lines            sync.Map
}

type line struct{ members, turns *semaphore.Weighted }

// Enter waits for a turn, or returns ErrBusy. Only the first call of leave counts.
func (q *Queue) Enter(ctx context.Context, key uint32) (leave func(), err error) {
	known, _ := q.lines.LoadOrStore(key, line{semaphore.NewWeighted(q.Working + q.Waiting), semaphore.NewWeighted(q.Working)})
	own := known.(line)
	if !own.members.TryAcquire(1) {
		return nil, ErrBusy
	}
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	if own.turns.Acquire(ctx, 1) != nil {
		own.members.Release(1)
		return nil, ErrBusy
	}
	return sync.OnceFunc(func() {
		own.turns.Release(1)
		own.members.Release(1)
	}), nil
}

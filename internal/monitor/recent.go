package monitor

import (
	"context"
	"errors"
	"sync"
	"time"
)

// patience is within the ten seconds that Prometheus waits by default.
const patience = 5 * time.Second

// recent shares one reading among all who ask, so that asking often costs the database nothing more.
type recent[Value any] struct {
	read func(context.Context) (Value, error)
	life time.Duration

	mutex  sync.Mutex
	latest *reading[Value]
}

type reading[Value any] struct {
	done         chan struct{}
	began, ended time.Time
	value        Value
	err          error
}

// begin starts a reading, unless one is fresh or still goes on.
func (r *recent[Value]) begin() *reading[Value] {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.latest != nil && (r.latest.ended.IsZero() || time.Since(r.latest.ended) < r.life) {
		return r.latest
	}
	next := &reading[Value]{done: make(chan struct{}), began: time.Now()}
	r.latest = next
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		next.value, next.err = r.read(ctx)
		r.mutex.Lock()
		defer r.mutex.Unlock()
		next.ended = time.Now()
		close(next.done)
	}()
	return next
}

// get outlasts a reading that ignores its context, as one of a hung disk does.
func (r *recent[Value]) get() (value Value, err error) {
	latest := r.begin()
	select {
	case <-latest.done:
		return latest.value, latest.err
	case <-time.After(max(100*time.Millisecond, time.Until(latest.began.Add(patience+time.Second)))):
		return value, errors.New("the reading hangs")
	}
}

package server

import (
	"context"
	"sync"
)

// crew works on a few things at once, so that one large or slow job holds up no other, and never twice on the same.
type crew[Key comparable] struct {
	places  chan struct{}
	workers sync.WaitGroup

	mutex  sync.Mutex
	busy   map[Key]bool
	failed error // the first since failure was last called
}

func newCrew[Key comparable](size int) *crew[Key] {
	return &crew[Key]{places: make(chan struct{}, size), busy: map[Key]bool{}}
}

// start waits for a free place. It does nothing, and returns false, if the key is being worked on.
func (c *crew[Key]) start(ctx context.Context, key Key, work func() error) bool {
	c.mutex.Lock()
	taken := c.busy[key]
	c.mutex.Unlock()
	if taken || ctx.Err() != nil {
		return false
	}
	select {
	case c.places <- struct{}{}:
	case <-ctx.Done():
		return false
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.busy[key] = true
	c.workers.Go(func() {
		err := work()
		c.mutex.Lock()
		defer c.mutex.Unlock()
		delete(c.busy, key)
		if c.failed == nil {
			c.failed = err
		}
		<-c.places
	})
	return true
}

func (c *crew[Key]) failure() (err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	err, c.failed = c.failed, nil
	return err
}

func (c *crew[Key]) wait() { c.workers.Wait() }

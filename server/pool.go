package server

import (
	"context"
	"sync"
)

// pool works on a few things at once, so that one large or slow job holds up no other, and never twice on the same.
type pool[Key comparable] struct {
	places  chan struct{}
	workers *sync.WaitGroup

	mutex  sync.Mutex
	busy   map[Key]bool
	failed error // the first since failure was last called
}

func newPool[Key comparable](size int, workers *sync.WaitGroup) *pool[Key] {
	return &pool[Key]{places: make(chan struct{}, size), workers: workers, busy: map[Key]bool{}}
}

// start waits for a free place. It does nothing, and returns false, if the key is being worked on.
func (p *pool[Key]) start(ctx context.Context, key Key, work func() error) bool {
	p.mutex.Lock()
	taken := p.busy[key]
	p.mutex.Unlock()
	if taken || ctx.Err() != nil {
		return false
	}
	select {
	case p.places <- struct{}{}:
	case <-ctx.Done():
		return false
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.busy[key] = true
	p.workers.Go(func() {
		err := work()
		p.mutex.Lock()
		defer p.mutex.Unlock()
		delete(p.busy, key)
		if p.failed == nil {
			p.failed = err
		}
		<-p.places
	})
	return true
}

func (p *pool[Key]) failure() (err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	err, p.failed = p.failed, nil
	return err
}

package symbols

import (
	"context"
	"sync"
	"time"

	"commprof/profile"
)

// Cache names a running job's sites again and again, and asks a helper about each only once.
type Cache struct {
	mutex    sync.Mutex
	names    map[profile.Site]name
	learning chan struct{} // closed when the helper that is at work has answered
}

// Name fills in the names that are known within the given time. The helper works on, for the next call.
func (c *Cache) Name(ctx context.Context, helper Helper, sites []*profile.Site, patience time.Duration) {
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for waiting.Err() == nil {
		learning := c.learn(ctx, helper, sites)
		if learning == nil {
			break
		}
		select {
		case <-learning:
		case <-waiting.Done():
		}
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, site := range sites {
		if found, known := c.names[*site]; known {
			site.Function, site.File, site.Line = found.Function, found.File, found.Line
		}
	}
}

// learn returns what to wait for, or nil if there is nothing to learn.
func (c *Cache) learn(ctx context.Context, helper Helper, sites []*profile.Site) <-chan struct{} {
	const mostSites = 1 << 13
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var unknown []profile.Site
	seen := map[profile.Site]bool{}
	for _, site := range sites {
		if _, known := c.names[*site]; !known && !seen[*site] && site.Module != "" && len(c.names)+len(unknown) < mostSites {
			unknown, seen[*site] = append(unknown, *site), true
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	if c.learning == nil {
		c.learning = make(chan struct{})
		go c.ask(ctx, helper, unknown)
	}
	return c.learning
}

// ask remembers a failure too, as another try would cost as much.
func (c *Cache) ask(ctx context.Context, helper Helper, sites []profile.Site) {
	got, _ := helper.ask(ctx, question{Sites: sites})
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.names == nil {
		c.names = map[profile.Site]name{}
	}
	for i, site := range sites {
		if c.names[site] = (name{}); len(got.Names) == len(sites) {
			c.names[site] = got.Names[i]
		}
	}
	close(c.learning)
	c.learning = nil
}

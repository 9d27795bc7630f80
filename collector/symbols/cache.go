package symbols

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"commprof/profile"
)

// mostCached is where a Cache stops learning. It evicts nothing, as a job with more sites would have it ask for ever.
const mostCached = 1 << 13

// Cache names a running job's sites again and again, and asks a helper about each only once.
type Cache struct {
	asking singleflight.Group
	mutex  sync.Mutex
	names  names
}

// Name fills in the names that are known within the given time. The helper works on, for the next call.
func (c *Cache) Name(ctx context.Context, helper Helper, sites []*profile.Site, patience time.Duration) {
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	wanted := distinct(sites)
	learn := func() (any, error) { return nil, c.learn(ctx, helper, c.unknown(wanted)) }
	for waiting.Err() == nil && len(c.unknown(wanted)) > 0 {
		select {
		case <-c.asking.DoChan("", learn):
		case <-waiting.Done():
		}
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.names.fill(sites)
}

func (c *Cache) unknown(sites []profile.Site) []profile.Site {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	sites = slices.DeleteFunc(slices.Clone(sites), func(site profile.Site) bool { _, known := c.names[site]; return known })
	return sites[:min(len(sites), mostCached-len(c.names))]
}

// learn remembers a failure too, as another try would cost as much.
func (c *Cache) learn(ctx context.Context, helper Helper, sites []profile.Site) error {
	found, _, err := helper.lookUp(ctx, sites)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.names == nil {
		c.names = names{}
	}
	for _, site := range sites {
		c.names[site] = found[site]
	}
	return err
}

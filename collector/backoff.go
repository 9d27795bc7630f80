package collector

import (
	"context"
	"math/rand/v2"
	"time"

	"commprof/internal/config"
	"commprof/profile"
	"commprof/store"
)

// A job's nodes all act at once, and the database is slurmdbd's. So each connection comes after a random wait.
const (
	shortestJitter = 400 * time.Millisecond
	longestJitter  = 30 * time.Second
)

// backoff is how much failures have added to the longest wait.
type backoff time.Duration

// after lengthens the wait. A database that is only busy is soon free, so then it grows slowly.
func (b backoff) after(err error) backoff {
	switch {
	case err == nil:
		return 0
	case store.IsBusy(err):
		return min(b+backoff(shortestJitter), backoff(longestJitter))
	default:
		return min(2*b+backoff(shortestJitter), backoff(longestJitter))
	}
}

func (b backoff) pause() time.Duration {
	return time.Duration(b)/4 + rand.N(shortestJitter+time.Duration(b)*3/4)
}

// spreadOf is a time over which all nodes can connect without a crowd: the site's, or those of the part's job if they are more.
// The account's cap is no protection, as a connection counts against the server's limit before it is refused.
func spreadOf(part *profile.Profile, database config.Database) time.Duration {
	const perNode, mostOfOneJob = 4 * time.Millisecond, 10_000
	nodes := 0
	for _, world := range part.Worlds {
		nodes = max(nodes, world.Size/len(world.Ranks))
	}
	for _, pulse := range part.Pulses {
		nodes = max(nodes, pulse.Size/len(pulse.Ranks))
	}
	return time.Duration(max(min(nodes, mostOfOneJob), int(database.Nodes))) * perNode
}

// sleep returns false if the context ended first.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

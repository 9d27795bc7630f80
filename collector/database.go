package collector

import (
	"time"

	"github.com/cenkalti/backoff/v5"

	"commprof/internal/config"
	"commprof/internal/retry"
	"commprof/profile"
	"commprof/store"
)

// A job's nodes all act at once, and the database is slurmdbd's. So each connection comes after a random wait.
const (
	shortestJitter = 400 * time.Millisecond
	longestJitter  = 30 * time.Second
)

// connector is how a node reaches the database.
type connector config.Database

// connect holds one connection for the length of the work.
func (d connector) connect(work func(*store.Store) error) error {
	db, err := store.Open(config.Database(d), d.Collector, 1)
	if err != nil {
		return err
	}
	defer db.Close()
	return work(db)
}

func (d connector) liveWriter() *store.LiveWriter {
	return &store.LiveWriter{Database: config.Database(d)}
}

// spread is a time over which all nodes can connect without a crowd: the site's, or those of a job if they are more.
// The account's cap is no protection, as a connection counts against the server's limit before it is refused.
func (d connector) spread(nodesOfJob int) time.Duration {
	const perNode, mostOfOneJob = 4 * time.Millisecond, 10_000
	return time.Duration(max(min(nodesOfJob, mostOfOneJob), int(d.Nodes))) * perNode
}

// nodesOf guesses from one node's part how many its job has.
func nodesOf(part *profile.Profile) (nodes int) {
	for _, world := range part.Worlds {
		nodes = max(nodes, world.Size/len(world.Ranks))
	}
	for _, pulse := range part.Pulses {
		nodes = max(nodes, pulse.Size/len(pulse.Ranks))
	}
	return nodes
}

// pauses are the waits between tries.
type pauses struct{ *backoff.ExponentialBackOff }

func newPauses() pauses { return pauses{retry.Backoff(2*shortestJitter, longestJitter)} }

// after returns how long to wait after a try. A database that is only busy is soon free, so then the waits grow slowly.
func (p pauses) after(err error) time.Duration {
	if err == nil {
		p.Reset()
		return 0
	}
	if p.Multiplier = 2; store.IsBusy(err) {
		p.Multiplier = 1.15
	}
	return p.NextBackOff()
}

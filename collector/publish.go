package collector

import (
	"context"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"commprof/internal/config"
	"commprof/store"
)

// publisher sends the latest snapshots of all the node's jobs over one connection. They are not spooled: a later
// one is always better.
type publisher struct {
	settings *config.Config
	log      *slog.Logger
	started  time.Time
	phase    time.Duration // of this node's ticks
	posted   chan struct{}

	mutex   sync.Mutex
	waiting map[store.SnapshotKey]store.Snapshot
	sendAt  time.Time
}

// gathering is how long after a tick the jobs have to post.
const gathering = 500 * time.Millisecond

func newPublisher(settings *config.Config, log *slog.Logger) *publisher {
	return &publisher{
		settings: settings, log: log, started: time.Now(), phase: rand.N(settings.Collector.LiveInterval),
		posted: make(chan struct{}, 1), waiting: map[store.SnapshotKey]store.Snapshot{},
	}
}

// nextTick is the same for all of a node's jobs, and differs between nodes.
func (p *publisher) nextTick(now time.Time) time.Time {
	interval := p.settings.Collector.LiveInterval
	return now.Add(interval - (now.Sub(p.started)+p.phase)%interval)
}

// post replaces what is waiting under the same key, unless that is newer.
func (p *publisher) post(snapshot store.Snapshot, sendAt time.Time) {
	snapshot.Cluster, snapshot.Writer = p.settings.Cluster, p.started.UnixMilli()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.waiting) == 0 || sendAt.Before(p.sendAt) {
		p.sendAt = sendAt
	}
	if !snapshot.Taken.Before(p.waiting[snapshot.SnapshotKey].Taken) {
		p.waiting[snapshot.SnapshotKey] = snapshot
	}
	select {
	case p.posted <- struct{}{}:
	default:
	}
}

// withdraw forgets a job's unsent snapshots, as its real parts are on their way.
func (p *publisher) withdraw(job uint32) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	maps.DeleteFunc(p.waiting, func(key store.SnapshotKey, _ store.Snapshot) bool { return key.JobID == job })
}

// due returns what to send now, or else how long to wait.
func (p *publisher) due() ([]store.Snapshot, time.Duration) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.waiting) == 0 {
		return nil, time.Hour
	}
	if wait := time.Until(p.sendAt); wait > 0 {
		return nil, wait
	}
	return slices.Collect(maps.Values(p.waiting)), 0
}

// settle forgets what was sent. What came meanwhile keeps its own time.
func (p *publisher) settle(sent []store.Snapshot) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, snapshot := range sent {
		if p.waiting[snapshot.SnapshotKey].Taken.Equal(snapshot.Taken) {
			delete(p.waiting, snapshot.SnapshotKey)
		}
	}
}

func (p *publisher) run(ctx context.Context) {
	var wait backoff
	var lastLogged time.Time
	for ctx.Err() == nil {
		snapshots, pause := p.due()
		if len(snapshots) == 0 {
			select {
			case <-ctx.Done():
			case <-p.posted:
			case <-time.After(pause):
			}
			continue
		}
		err := p.send(ctx, snapshots)
		if err == nil || store.IsPoison(err) {
			p.settle(snapshots)
		}
		if err != nil && ctx.Err() == nil && !store.IsBusy(err) && time.Since(lastLogged) > time.Minute {
			p.log.Warn("cannot write snapshots to the database, so the live view is behind", "error", err)
			lastLogged = time.Now()
		}
		// Finished jobs' parts come first, so snapshots give way faster.
		if wait = wait.after(err).after(err); err != nil {
			sleep(ctx, wait.pause())
		}
	}
}

func (p *publisher) send(ctx context.Context, snapshots []store.Snapshot) error {
	ctx, cancel := context.WithTimeout(ctx, longestJitter)
	defer cancel()
	db, err := store.Open(p.settings.Database, p.settings.Database.Collector, 1)
	if err != nil {
		return err
	}
	defer db.Close()
	return db.PutSnapshots(ctx, snapshots)
}

package collector

import (
	"context"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"commprof/internal/retry"
	"commprof/store"
)

// publisher sends the latest snapshots of all the node's jobs over one connection. They are not spooled: a later
// one is always better.
type publisher struct {
	cluster          string
	database         connector
	writer           *store.LiveWriter
	pulseInterval    time.Duration
	snapshotInterval time.Duration
	started          time.Time
	phase            time.Duration // of this node's ticks
	posted           retry.Alarm

	mutex   sync.Mutex
	waiting map[store.SnapshotKey]store.Snapshot
	sendAt  time.Time
}

// gathering is how long after a tick the jobs have to post.
const gathering = 500 * time.Millisecond

func newPublisher(cluster string, database connector, pulseInterval, snapshotInterval time.Duration) *publisher {
	return &publisher{
		cluster: cluster, database: database, writer: database.liveWriter(),
		pulseInterval: pulseInterval, snapshotInterval: snapshotInterval,
		started: time.Now(), phase: rand.N(pulseInterval), posted: retry.NewAlarm(), waiting: map[store.SnapshotKey]store.Snapshot{},
	}
}

// nextTick is the same for all of a node's jobs, and differs between nodes.
func (p *publisher) nextTick(now time.Time) time.Time {
	return now.Add(p.pulseInterval - (now.Sub(p.started)+p.phase)%p.pulseInterval)
}

// post replaces what is waiting under the same key, unless that is newer.
func (p *publisher) post(snapshot store.Snapshot, sendAt time.Time) {
	snapshot.Cluster, snapshot.Writer = p.cluster, p.started.UnixMilli()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.waiting) == 0 || sendAt.Before(p.sendAt) {
		p.sendAt = sendAt
	}
	if !snapshot.Taken.Before(p.waiting[snapshot.SnapshotKey].Taken) {
		p.waiting[snapshot.SnapshotKey] = snapshot
	}
	p.posted.Ring()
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

func (p *publisher) run(ctx context.Context, log *slog.Logger) {
	waits := newPauses()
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
		sending, cancel := context.WithTimeout(ctx, longestJitter)
		err := p.writer.PutSnapshots(sending, snapshots)
		cancel()
		if err == nil || store.IsBadValue(err) {
			p.settle(snapshots)
		}
		if err != nil && ctx.Err() == nil && !store.IsBusy(err) && time.Since(lastLogged) > time.Minute {
			log.Warn("cannot write snapshots to the database, so the live view is behind", "error", err)
			lastLogged = time.Now()
		}
		// Finished jobs' parts come first, so snapshots give way faster.
		waits.after(err)
		retry.Sleep(ctx, waits.after(err))
	}
}

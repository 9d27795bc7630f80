package collector

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"commprof/collector/rundir"
	"commprof/collector/source"
	"commprof/collector/symbols"
	"commprof/profile"
	"commprof/store"
)

// firstSnapshot is the age at which a program's first snapshot is taken. Shorter ones cost the database nothing more.
const firstSnapshot = 5 * time.Second

// feed decides when a running job's pulses and snapshots are taken, and hands them to the publisher.
type feed struct {
	publisher *publisher
	folder    rundir.Job
	names     symbols.Cache
	step      source.Step // the latest that is running

	pulseDue     time.Time // zero while no rank runs
	lastSnapshot time.Time
	first        time.Time
	hasPosted    bool

	mutex sync.Mutex
	era   int // ends with the job's ranks, and with it whatever is still being named
}

// snapshotDue goes by the age of the program, so that all its nodes take theirs at once and their ranks can be
// compared. The ages grow threefold, until they are an interval apart.
func snapshotDue(began, last time.Time, interval time.Duration) time.Time {
	age, since := min(firstSnapshot, interval), last.Sub(began)
	for age <= since && 2*age < interval {
		age *= 3
	}
	if age <= since {
		age += ((since-age)/interval + 1) * interval
	}
	return began.Add(age)
}

// advance posts what is due, and returns when more will be.
func (f *feed) advance(ctx context.Context, sources *Sources, now time.Time) time.Time {
	began, running := sources.began()
	if !running || f.step.Node == "" {
		f.rest(now)
		return now.Add(time.Hour)
	}
	f.step.Helper = f.step.Helper.Using(ctx, sources.copies)
	if f.first.IsZero() {
		f.first = now
	}
	interval := f.publisher.snapshotInterval
	// A script that runs one short program after another would otherwise have a snapshot of each.
	earliest := f.lastSnapshot.Add(min(now.Sub(f.first)/4, interval/2))
	snapshotAt := snapshotDue(began, later(f.lastSnapshot, earliest), interval)
	if f.pulseDue.IsZero() {
		f.pulseDue = f.publisher.nextTick(later(now, began.Add(min(firstSnapshot, interval))))
	}
	switch {
	case !now.Before(snapshotAt):
		f.lastSnapshot = now
		pulses := sources.pulses(now, f.step.Step)
		sendAt := now.Add(rand.N(shortestJitter + f.publisher.database.spread(nodesOf(pulses))))
		f.post(ctx, store.PulseSnapshot, pulses, now, sendAt)
		f.post(ctx, store.FullSnapshot, sources.Snapshot(f.step.Node), now, sendAt)
	case !now.Before(f.pulseDue):
		f.post(ctx, store.PulseSnapshot, sources.pulses(now, f.step.Step), now, f.pulseDue.Add(gathering))
		f.pulseDue = f.publisher.nextTick(now)
	}
	if snapshotAt.Before(f.pulseDue) {
		return snapshotAt
	}
	return f.pulseDue
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// rest says once that the ranks are gone, or the node would seem to have fallen silent.
func (f *feed) rest(now time.Time) {
	if f.pulseDue = (time.Time{}); !f.hasPosted {
		return
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.era, f.hasPosted = f.era+1, false
	f.publisher.withdraw(f.folder.ID)
	f.publish(f.header(store.PulseSnapshot, now), &profile.Profile{}, f.publisher.nextTick(now).Add(gathering))
}

// end leaves no row behind for a job that is over.
func (f *feed) end() {
	f.rest(time.Now())
	f.publisher.withdraw(f.folder.ID)
}

func (f *feed) header(kind store.SnapshotKind, taken time.Time) store.Snapshot {
	key := store.SnapshotKey{JobID: f.folder.ID, UID: f.folder.UID, Kind: kind, Node: f.step.Node}
	return store.Snapshot{SnapshotKey: key, At: f.step.Start.Unix(), Taken: taken}
}

// post names the sites on the side, and waits only a little for that.
func (f *feed) post(ctx context.Context, kind store.SnapshotKind, content *profile.Profile, taken, sendAt time.Time) {
	const patience = 2 * time.Second
	var sites []*profile.Site
	for _, world := range content.Worlds {
		world.Stacks = nil // most of the size, and never done with naming
		sites = append(sites, world.Sites()...)
	}
	for _, pulse := range content.Pulses {
		for i := range pulse.Places {
			sites = append(sites, &pulse.Places[i].Site)
		}
	}
	header, helper, era := f.header(kind, taken), f.step.Helper, f.era
	f.hasPosted = true
	go func() {
		f.names.Name(ctx, helper, sites, patience)
		f.mutex.Lock()
		defer f.mutex.Unlock()
		if f.era == era {
			f.publish(header, content, sendAt)
		}
	}()
}

func (f *feed) publish(header store.Snapshot, content *profile.Profile, sendAt time.Time) {
	if data, err := content.Encode(); err == nil {
		header.Data = data
		f.publisher.post(header, sendAt)
	}
}

package server

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"commprof/analysis/centre"
	"commprof/store"
)

const (
	// A day's total is final this long after its end. Until then, the controller may still hold jobs back from slurmdbd.
	settlingTime = 24 * time.Hour
	// usagePause is the time between the rounds that keep the totals.
	usagePause = 10 * time.Minute
	// usagePatience is how long a summary waits for sacct. The reading goes on without it.
	usagePatience = 4 * time.Second
	// failurePause is the least time for which a failure of sacct is the answer.
	failurePause = time.Minute
)

type askUsage func(ctx context.Context, from, before time.Time) (float64, error)

// usage knows the core-seconds of all jobs, profiled or not. It asks sacct about one day at a time.
type usage struct {
	db      *store.Store
	cluster string
	ask     askUsage
	detach  func(work func(context.Context)) // runs work in the background
	asking  sync.Mutex

	mutex    sync.Mutex
	readings map[int64]*reading // under way, failed, or of days that are not final
}

// reading is one question to sacct. Its other fields are set once done is closed.
type reading struct {
	done        chan struct{}
	coreSeconds float64
	err         error
	goodUntil   time.Time
}

// newUsage's readings end with ctx, and not with the request that began them.
func newUsage(ctx context.Context, db *store.Store, cluster string, ask askUsage) *usage {
	return &usage{db: db, cluster: cluster, ask: ask, detach: func(work func(context.Context)) { go work(ctx) }, readings: map[int64]*reading{}}
}

func (r *reading) wait(ctx context.Context) (float64, error) {
	select {
	case <-r.done:
		return r.coreSeconds, r.err
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

func (r *reading) isStale() bool {
	select {
	case <-r.done:
		return time.Now().After(r.goodUntil)
	default:
		return false
	}
}

func isFinal(day time.Time) bool { return time.Since(day.Add(centre.Day)) >= settlingTime }

// total leaves its readings to go on if it runs out of time, so that the next call gets further.
func (u *usage) total(ctx context.Context, period centre.Period) (sum float64, err error) {
	kept, err := u.db.Usage(ctx, u.cluster, period)
	if err != nil {
		return 0, err
	}
	var missing []time.Time
	begun := map[time.Time]*reading{}
	for day := period.From; day.Before(period.Before) && day.Before(time.Now()); day = day.Add(centre.Day) {
		if coreSeconds, found := kept[day.Unix()]; found {
			sum += coreSeconds
		} else if missing = append(missing, day); !isFinal(day) {
			begun[day] = u.read(day) // no round reads these, so one try must begin them all
		}
	}
	for _, day := range slices.Backward(missing) {
		if begun[day] == nil {
			begun[day] = u.read(day)
		}
		coreSeconds, err := begun[day].wait(ctx)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", day.Format(time.DateOnly), err)
		}
		sum += coreSeconds
	}
	return sum, nil
}

// read begins a day's reading, unless one is under way or still good.
func (u *usage) read(day time.Time) *reading {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	if known := u.readings[day.Unix()]; known != nil && !known.isStale() {
		return known
	}
	r := &reading{done: make(chan struct{})}
	u.readings[day.Unix()] = r
	u.detach(func(ctx context.Context) { u.fill(ctx, day, r) })
	return r
}

func (u *usage) fill(ctx context.Context, day time.Time, r *reading) {
	defer close(r.done)
	u.asking.Lock()
	defer u.asking.Unlock()
	began, final := time.Now(), isFinal(day)
	r.coreSeconds, r.err = u.ask(ctx, day, day.Add(centre.Day))
	// The slower sacct is, the longer its answer is kept: a small cluster is always current, and a busy one is spared.
	keep := min(20*time.Since(began), usagePause)
	if r.err == nil && final {
		r.err = u.db.PutUsage(ctx, u.cluster, day, r.coreSeconds)
	}
	if r.err != nil {
		keep = max(keep, failurePause)
	} else if final {
		u.mutex.Lock()
		delete(u.readings, day.Unix())
		u.mutex.Unlock()
	}
	r.goodUntil = time.Now().Add(keep)
}

// round reads the final days since the first record ahead of any summary, for Grafana too. The newest come first.
func (u *usage) round(ctx context.Context) error {
	const daysPerRound = 40
	days, err := u.db.RecordDays(ctx, u.cluster)
	if err != nil || len(days) == 0 {
		return err
	}
	final := centre.Period{From: days[0].Start, Before: centre.DayOf(time.Now().Add(-settlingTime))}
	kept, err := u.db.Usage(ctx, u.cluster, final)
	for day, asked := final.Last(), 0; err == nil && !day.Before(final.From) && asked < daysPerRound; day = day.Add(-centre.Day) {
		if _, found := kept[day.Unix()]; !found {
			_, err = u.read(day).wait(ctx)
			asked++
		}
	}
	return err
}

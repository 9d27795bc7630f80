package query

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"commprof/analysis/centre"
	"commprof/internal/cache"
	"commprof/store"
)

const (
	// A day's total is final this long after its end. Until then, the controller may still hold jobs back from slurmdbd.
	settlingTime = 24 * time.Hour
	// UsagePause is the time between the rounds of KeepUsage.
	UsagePause = 10 * time.Minute
	// usagePatience is how long a summary waits for sacct. The reading goes on without it.
	usagePatience = 4 * time.Second
	// failurePause is the least time for which a failure of sacct is the answer.
	failurePause = time.Minute
)

type askUsage func(ctx context.Context, from, before time.Time) (float64, error)

// usage knows the core-seconds of all jobs, profiled or not. It asks sacct about one day at a time.
type usage struct {
	db       *store.Store
	cluster  string
	ask      askUsage
	lifetime context.Context // of readings, which do not end with the request that began them
	asking   sync.Mutex
	readings *cache.Cache[int64, float64] // by the day's start
}

func newUsage(lifetime context.Context, db *store.Store, cluster string, ask askUsage) *usage {
	return &usage{db: db, cluster: cluster, ask: ask, lifetime: lifetime, readings: cache.New[int64, float64](readingLife)}
}

// readingLife keeps a slow sacct's answer longer: a small cluster is always current, and a busy one is spared.
func readingLife(took time.Duration, err error) time.Duration {
	life := min(20*took, UsagePause)
	if err != nil {
		return max(life, failurePause)
	}
	return life
}

func isFinal(day time.Time) bool { return time.Since(day.Add(centre.Day)) >= settlingTime }

// total leaves its readings to go on if it runs out of time, so that the next call gets further.
func (u *usage) total(ctx context.Context, period centre.Period) (sum float64, err error) {
	kept, err := u.db.Usage(ctx, u.cluster, period)
	if err != nil {
		return 0, err
	}
	var missing []time.Time
	begun := map[time.Time]*cache.Answer[float64]{}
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
		coreSeconds, err := begun[day].Wait(ctx)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", day.Format(time.DateOnly), err)
		}
		sum += coreSeconds
	}
	return sum, nil
}

// read begins a day's reading, unless one is under way or still good.
func (u *usage) read(day time.Time) *cache.Answer[float64] {
	return u.readings.Begin(day.Unix(), func() (float64, error) {
		u.asking.Lock()
		defer u.asking.Unlock()
		final := isFinal(day)
		coreSeconds, err := u.ask(u.lifetime, day, day.Add(centre.Day))
		if err == nil && final {
			err = u.db.PutUsage(u.lifetime, u.cluster, day, coreSeconds)
		}
		return coreSeconds, err
	})
}

// KeepUsage reads the final days since the first record ahead of any summary, for Grafana too. The newest come first.
func (s *Service) KeepUsage(ctx context.Context) error {
	u := s.usage
	const daysPerRound = 40
	days, err := u.db.RecordDays(ctx, u.cluster)
	if err != nil || len(days) == 0 {
		return err
	}
	final := centre.Period{From: days[0].Start, Before: centre.DayOf(time.Now().Add(-settlingTime))}
	kept, err := u.db.Usage(ctx, u.cluster, final)
	for day, asked := final.Last(), 0; err == nil && !day.Before(final.From) && asked < daysPerRound; day = day.Add(-centre.Day) {
		if _, found := kept[day.Unix()]; !found {
			_, err = u.read(day).Wait(ctx)
			asked++
		}
	}
	return err
}

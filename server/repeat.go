package server

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"time"
)

const longestRetryPause = 20 * time.Second

// repeat runs a round after each interval or wake-up, and backs off while it fails. A lasting fault is logged once a minute.
func repeat(ctx context.Context, interval time.Duration, wake <-chan struct{}, log *slog.Logger, round func(context.Context) error) {
	var lastLogged time.Time
	for failures := 0; ctx.Err() == nil; {
		err := round(ctx)
		if err == nil {
			failures = 0
			select {
			case <-ctx.Done():
			case <-wake:
			case <-time.After(interval):
			}
			continue
		}
		if ctx.Err() == nil && time.Since(lastLogged) > time.Minute {
			log.Error("will try again", "error", err)
			lastLogged = time.Now()
		}
		failures++
		sleep(ctx, backOff(interval, max(interval, longestRetryPause), failures))
	}
}

// backOff doubles with each failure up to the longest, and is then shortened at random by up to a half.
func backOff(first, longest time.Duration, failures int) time.Duration {
	pause := min(first<<min(failures, 16), longest)
	return pause - rand.N(pause/2)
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

// signal wakes a task, unless it is about to wake anyway.
func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

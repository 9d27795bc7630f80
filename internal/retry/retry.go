// Package retry paces the daemons' loops.
package retry

import (
	"context"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Backoff gives pauses that double from the first to the longest, each shortened at random by up to a half.
func Backoff(first, longest time.Duration) *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{
		InitialInterval: first * 3 / 4, MaxInterval: longest * 3 / 4, RandomizationFactor: 1.0 / 3, Multiplier: 2,
	}
}

// Sleep returns false if the context ended first.
func Sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

// Alarm wakes a repeated task before its time. Nil is one that never rings.
type Alarm chan struct{}

// NewAlarm remembers one ring.
func NewAlarm() Alarm { return make(Alarm, 1) }

// Ring does not wait.
func (a Alarm) Ring() {
	select {
	case a <- struct{}{}:
	default:
	}
}

// Repeat runs a round after each interval or alarm, and backs off while it fails. A lasting fault is logged once a minute.
func Repeat(ctx context.Context, interval time.Duration, alarm Alarm, log *slog.Logger, round func(context.Context) error) {
	const longestPause = 20 * time.Second
	longest := max(interval, longestPause)
	pauses := Backoff(min(2*interval, longest), longest)
	var lastLogged time.Time
	for ctx.Err() == nil {
		if err := round(ctx); err != nil {
			if ctx.Err() == nil && time.Since(lastLogged) > time.Minute {
				log.Error("will try again", "error", err)
				lastLogged = time.Now()
			}
			Sleep(ctx, pauses.NextBackOff())
			continue
		}
		pauses.Reset()
		select {
		case <-ctx.Done():
		case <-alarm:
		case <-time.After(interval):
		}
	}
}

package retry

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestBackoffGrowsToItsLimitAndVaries(t *testing.T) {
	for failures, most := range map[int]time.Duration{0: time.Second, 3: 8 * time.Second, 1000: time.Minute} {
		seen := map[time.Duration]bool{}
		for range 20 {
			pauses := Backoff(time.Second, time.Minute)
			for range failures {
				pauses.NextBackOff()
			}
			pause := pauses.NextBackOff()
			if seen[pause] = true; pause > most || pause < most/2 {
				t.Errorf("%v after %d failures", pause, failures)
			}
		}
		if len(seen) == 1 {
			t.Errorf("no jitter after %d failures", failures)
		}
	}
}

func TestRepeatBacksOffOnlyWhileItFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		var logged bytes.Buffer
		var began []time.Time
		alarm := NewAlarm()
		Repeat(ctx, time.Second, alarm, slog.New(slog.NewTextHandler(&logged, nil)), func(context.Context) error {
			switch began = append(began, time.Now()); len(began) {
			case 1, 2, 3, 6:
				return errors.New("away")
			case 5:
				alarm.Ring()
			case 7:
				stop()
			}
			return nil
		})
		for i, want := range [][2]float64{{1, 2}, {2, 4}, {4, 8}, {1, 1}, {0, 0}, {1, 2}} {
			if pause := began[i+1].Sub(began[i]).Seconds(); pause < want[0] || pause > want[1] {
				t.Errorf("%v s after round %d, want %v", pause, i+1, want)
			}
		}
		if count := strings.Count(logged.String(), "away"); count != 1 {
			t.Errorf("the fault was logged %d times in a minute", count)
		}
	})
}

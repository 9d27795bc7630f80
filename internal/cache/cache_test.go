package cache

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestAnAnswerIsSharedForItsLifeFromWhenItCame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var asked atomic.Int32
		c := New[string, int32](For(time.Minute))
		get := func(ctx context.Context, key string) (int32, error) {
			return c.Get(ctx, key, 2*time.Hour, func(ctx context.Context) (int32, error) {
				time.Sleep(time.Hour)
				return asked.Add(1), ctx.Err()
			})
		}
		gone, hangUp := context.WithCancel(t.Context())
		hangUp()
		if _, err := get(gone, "a"); !errors.Is(err, context.Canceled) {
			t.Errorf("a caller who hung up got %v", err)
		}
		for _, step := range []struct {
			pause time.Duration
			key   string
			want  int32
		}{{0, "a", 1}, {59 * time.Second, "a", 1}, {2 * time.Second, "a", 2}, {0, "b", 3}} {
			time.Sleep(step.pause)
			if got, err := get(t.Context(), step.key); got != step.want || err != nil {
				t.Errorf("%+v: got %d, %v", step, got, err)
			}
		}
	})
}

func TestAPanicIsAnErrorAndAnAnswerWithoutLifeIsNotKept(t *testing.T) {
	c := New[int, int](For(0))
	if _, err := c.Begin(1, func() (int, error) { panic("out of range") }).Wait(t.Context()); err == nil ||
		!strings.Contains(err.Error(), "out of range") {
		t.Errorf("a panic gave %v", err)
	}
	if got, err := c.Begin(1, func() (int, error) { return 7, nil }).Wait(t.Context()); got != 7 || err != nil {
		t.Errorf("got %d, %v", got, err)
	}
}

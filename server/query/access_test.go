package query

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"commprof/slurm"
)

func TestUsersCannotLoadSlurmdbd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var asked, atOnce atomic.Int32
		s := newStandings(func(_ context.Context, user string) (slurm.Standing, error) {
			asked.Add(1)
			defer atOnce.Add(-1)
			if atOnce.Add(1) > 1 {
				t.Error("slurmdbd got two questions at once")
			}
			time.Sleep(time.Second)
			if user == "unlucky" {
				return slurm.Standing{}, errors.New("slurmdbd is away")
			}
			return slurm.Standing{Operator: user == "operator"}, nil
		}, slog.New(slog.DiscardHandler))
		gone, hangUp := context.WithCancel(t.Context())
		hangUp()
		for _, c := range []struct {
			pause time.Duration
			want  int32
		}{{0, 3}, {standingLife / 2, 3}, {standingLife, 6}} {
			time.Sleep(c.pause)
			for _, user := range []string{"operator", "other", "unlucky"} {
				for range 20 {
					_, _ = s.of(gone, user) // hanging up gets a user no new question
					standing, err := s.of(t.Context(), user)
					if standing.Operator != (user == "operator") || (err != nil) != (user == "unlucky") {
						t.Errorf("%s: %+v, %v", user, standing, err)
					}
				}
			}
			if asked.Load() != c.want {
				t.Errorf("slurmdbd has had %d questions, want %d", asked.Load(), c.want)
			}
		}
		var users sync.WaitGroup
		for _, user := range []string{"a", "b", "c"} {
			users.Go(func() { _, _ = s.of(t.Context(), user) })
		}
		users.Wait()
	})
}

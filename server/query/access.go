package query

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"commprof/internal/cache"
	"commprof/internal/passwd"
	"commprof/slurm"
	"commprof/store"
)

// rights say whose jobs a caller sees.
type rights struct {
	store.Sight
	name   string
	unsure bool // Slurm did not answer, so they may be due more
}

const unsureNote = "Slurm's accounting does not answer, so for now coordinators and operators see only their own jobs"

// own is what everyone sees. It needs no wait for Slurm.
func (c Caller) own() rights {
	return rights{Sight: store.Sight{Cluster: c.service.settings.Cluster, Owner: c.uid}}
}

// rights is the access rule. It looks the user up each time, so that a change of groups needs no restart.
// If that fails, they are not staff.
func (c Caller) rights(ctx context.Context) rights {
	r, staff := c.own(), c.service.settings.Centre
	r.name = passwd.Name(ctx, c.uid)
	r.All = c.uid == 0 || slices.Contains(staff.StaffUsers, fmt.Sprint(c.uid)) || slices.Contains(staff.StaffUsers, r.name) ||
		passwd.InAnyGroup(ctx, r.name, staff.StaffGroups)
	if r.All {
		return r
	}
	standing, err := c.service.standings.of(ctx, r.name)
	if r.All = standing.Operator; !r.All {
		r.Accounts, r.unsure = standing.Coordinates, err != nil
	}
	return r
}

const (
	// standingLife is how long Slurm's word on a user holds, and so the least time between two questions about them.
	standingLife = 30 * time.Second
	// standingPatience covers the wait for a turn as well as for slurmdbd.
	standingPatience = 10 * time.Second
)

type askStanding func(ctx context.Context, user string) (slurm.Standing, error)

// standings keep users from loading slurmdbd: it gets one question at a time, and all of a user's requests share the answer.
type standings struct {
	ask   askStanding
	log   *slog.Logger
	turn  *semaphore.Weighted
	known *cache.Cache[string, slurm.Standing]
}

func newStandings(ask askStanding, log *slog.Logger) *standings {
	return &standings{ask, log, semaphore.NewWeighted(1), cache.New[string, slurm.Standing](cache.For(standingLife))}
}

func (s *standings) of(ctx context.Context, user string) (slurm.Standing, error) {
	return s.known.Get(ctx, user, standingPatience, func(ctx context.Context) (slurm.Standing, error) {
		if err := s.turn.Acquire(ctx, 1); err != nil {
			return slurm.Standing{}, err
		}
		defer s.turn.Release(1)
		standing, err := s.ask(ctx, user)
		if err != nil {
			s.log.Warn("cannot ask Slurm whose jobs a user may see; they see only their own", "user", user, "error", err)
		}
		return standing, err
	})
}

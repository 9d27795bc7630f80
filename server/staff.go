package server

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"commprof/internal/config"
	"commprof/internal/passwd"
	"commprof/server/api"
	"commprof/slurm"
)

const (
	// standingLife is how long Slurm's word on a user holds, and so the least time between two questions about them.
	standingLife = 30 * time.Second
	// standingPatience covers the wait for a turn as well as for slurmdbd.
	standingPatience = 10 * time.Second
)

// staff decides who sees other users' jobs.
type staff struct {
	named config.Centre
	ask   func(ctx context.Context, user string) (slurm.Standing, error)
	log   *slog.Logger
	turn  chan struct{} // slurmdbd gets one question at a time

	mutex     sync.Mutex
	standings map[string]func() (slurm.Standing, error)
}

func newStaff(named config.Centre, ask func(context.Context, string) (slurm.Standing, error), log *slog.Logger) *staff {
	return &staff{named: named, ask: ask, log: log, turn: make(chan struct{}, 1), standings: map[string]func() (slurm.Standing, error){}}
}

// rights looks the user up each time, so that a change of groups needs no restart. If that fails, they are not staff.
func (s *staff) rights(ctx context.Context, uid uint32) api.Rights {
	name := passwd.Name(ctx, uid)
	if uid == 0 || slices.Contains(s.named.StaffUsers, fmt.Sprint(uid)) || slices.Contains(s.named.StaffUsers, name) ||
		passwd.InAnyGroup(ctx, name, s.named.StaffGroups) {
		return api.Rights{UID: uid, Name: name, All: true}
	}
	standing, err := s.standing(ctx, name)
	if standing.Operator {
		return api.Rights{UID: uid, Name: name, All: true}
	}
	return api.Rights{UID: uid, Name: name, Accounts: standing.Coordinates, Unsure: err != nil}
}

// standing shares one answer, or one failure, among all of a user's requests. Hanging up does not get a user a new question.
func (s *staff) standing(ctx context.Context, user string) (slurm.Standing, error) {
	s.mutex.Lock()
	answer, known := s.standings[user]
	if !known {
		answer = sync.OnceValues(func() (slurm.Standing, error) {
			defer time.AfterFunc(standingLife, func() { s.forget(user) })
			return s.askInTurn(context.WithoutCancel(ctx), user)
		})
		s.standings[user] = answer
	}
	s.mutex.Unlock()
	return answer()
}

func (s *staff) forget(user string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.standings, user)
}

func (s *staff) askInTurn(ctx context.Context, user string) (slurm.Standing, error) {
	ctx, cancel := context.WithTimeout(ctx, standingPatience)
	defer cancel()
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return slurm.Standing{}, ctx.Err()
	}
	standing, err := s.ask(ctx, user)
	if err != nil {
		s.log.Warn("cannot ask Slurm whose jobs a user may see; they see only their own", "user", user, "error", err)
	}
	return standing, err
}

package server

import (
	"context"
	"errors"
	"slices"
	"time"

	"commprof/internal/retry"
	"commprof/report/mail"
	"commprof/server/contain"
	"commprof/store"
)

// Pauses double from the first to the longest, so a mail is tried for about four days.
const (
	firstMailPause   = 2 * time.Second
	longestMailPause = 10 * time.Minute
	mailAttempts     = 800
	mailsPerQuery    = 500
	senders          = 3
	// A mail that has begun gets this long to be finished and recorded during shutdown.
	shutdownGrace = 10 * time.Second
)

// sender sends the mail of each stored run once.
type sender struct {
	task
	mailer *mail.Mailer
	pool   *pool[mailKey]
}

// mailKey is a run's id, or for unasked mail its owner: one user's go in turn, so that the cap is exact.
type mailKey struct {
	run   uint64
	owner uint32
}

func (s *sender) round(ctx context.Context) error {
	runs, err := s.db.DueMail(ctx, s.settings.Cluster, mailsPerQuery)
	if err != nil {
		return err
	}
	for _, run := range runs {
		key := mailKey{run: run.ID}
		if run.ByPolicy {
			key = mailKey{owner: run.Owner}
		}
		s.pool.start(ctx, key, func() error {
			defer s.mailDue.Ring()
			return s.attend(ctx, run)
		})
	}
	return s.pool.failure()
}

func (s *sender) attend(ctx context.Context, listed store.Run) error {
	// The list may be older than the end of the last try.
	run, err := s.db.RunByID(ctx, listed.ID)
	if err != nil || !run.Mail.IsDue() || run.MailAttempts != listed.MailAttempts {
		return err
	}
	draft, state, err := s.compose(ctx, run)
	if ctx.Err() != nil {
		return nil
	}
	ctx, cancel := lingering(ctx, shutdownGrace)
	defer cancel()
	if err != nil {
		state = s.afterFailure(run, err)
	} else if state.IsDue() {
		state = s.send(ctx, run, draft)
	}

	var pause time.Duration
	if state.IsDue() {
		pauses := retry.Backoff(firstMailPause, longestMailPause)
		for range run.MailAttempts + 1 {
			pause = pauses.NextBackOff()
		}
	}
	// The run keeps its place in the pool until the database has the outcome. Otherwise an outage would repeat the mail.
	for pauses := retry.Backoff(100*time.Millisecond, 2*time.Second); ; {
		if err := s.db.RecordMailAttempt(ctx, run, state, pause); err == nil || !retry.Sleep(ctx, pauses.NextBackOff()) {
			return err
		}
	}
}

// lingering returns a context that ends a while after its parent.
func lingering(parent context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(grace, cancel) })
	return ctx, func() { stop(); cancel() }
}

// send falls back on the job's owner if the addresses that they gave are refused.
func (s *sender) send(ctx context.Context, run store.Run, draft draft) store.MailState {
	choices := [][]string{s.mailer.Recipients(draft.address, draft.owner), s.mailer.Recipients("", draft.owner)}
	err := mail.ErrRefused
	for _, recipients := range slices.CompactFunc(choices, slices.Equal) {
		if len(recipients) > 0 && errors.Is(err, mail.ErrRefused) {
			_, err = contain.Run(ctx, func() (any, error) { return nil, s.deliver(ctx, draft, recipients) })
			if err == nil {
				s.log.Info("mailed", "job", run.JobID, "to", recipients)
				return store.MailSent
			}
		}
	}
	return s.afterFailure(run, err)
}

func (s *sender) deliver(ctx context.Context, draft draft, recipients []string) error {
	message, err := s.mailer.Compose(draft.content, recipients)
	if err != nil {
		return err
	}
	return s.mailer.Send(ctx, message)
}

func (s *sender) afterFailure(run store.Run, err error) store.MailState {
	switch {
	case errors.Is(err, mail.ErrUnconfirmed) && run.Mail == store.MailUnconfirmed:
		s.log.Warn("the mail system has twice taken a mail without confirming it; not sending it again", "job", run.JobID, "error", err)
		return store.MailSent
	case errors.Is(err, mail.ErrRefused) || errors.Is(err, contain.ErrPermanent) || run.MailAttempts+1 >= mailAttempts:
		s.log.Error("giving up on a mail; `commprof report` still has the report", "job", run.JobID, "error", err)
		return store.MailFailed
	}
	s.log.Warn("cannot send a mail; will try again", "job", run.JobID, "error", err)
	if errors.Is(err, mail.ErrUnconfirmed) {
		return store.MailUnconfirmed
	}
	return run.Mail
}

package server

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"commprof/internal/retry"
	"commprof/report/mail"
	"commprof/server/contain"
	"commprof/store"
)

// Pauses double from the first to the longest, and are an hour after about a day. So a mail is tried for about four weeks.
const (
	firstMailPause   = 2 * time.Second
	longestMailPause = 10 * time.Minute
	overdueAttempts  = 16 // about an hour
	eagerAttempts    = 200
	mailAttempts     = 850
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
	if run.Unanalysed = run.Unanalysed || draft.unanalysed; err != nil {
		state = s.afterFailure(&run, err)
	} else if state.IsDue() {
		state = s.send(ctx, &run, draft)
	}

	var pause time.Duration
	if state.IsDue() {
		pause = pauseAfter(run.MailAttempts + 1)
	} else {
		run.MailProgress = ""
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

func pauseAfter(attempts int) (pause time.Duration) {
	if attempts > eagerAttempts {
		return time.Hour
	}
	pauses := retry.Backoff(firstMailPause, longestMailPause)
	for range attempts {
		pause = pauses.NextBackOff()
	}
	return pause
}

// send notes in the run who has the mail, and why anyone lacks it.
func (s *sender) send(ctx context.Context, run *store.Run, draft draft) store.MailState {
	type outcome struct {
		progress mail.Progress
		failure  error
	}
	var before mail.Progress
	_ = json.Unmarshal([]byte(run.MailProgress), &before) // it is empty at first
	to := mail.Addresses{Requested: draft.address, Owner: draft.owner, Overdue: run.MailAttempts >= overdueAttempts}
	got, err := contain.Run(ctx, func() (outcome, error) {
		progress, failure := s.mailer.Deliver(ctx, draft.content, to, before)
		return outcome{progress, failure}, nil
	})
	if err != nil {
		return s.afterFailure(run, err)
	}
	noted, _ := json.Marshal(got.progress)
	run.MailProgress, run.MailProblem = string(noted), oneLine(got.failure)
	switch last := run.MailAttempts+1 >= mailAttempts; {
	case got.progress.Has(mail.Held, mail.Unconfirmed) && !last:
		if s.afterFailure(run, got.failure); got.progress.Has(mail.Unconfirmed) {
			return store.MailUnconfirmed
		}
		return store.MailDue
	case !got.progress.Has(mail.Sent, mail.Unconfirmed):
		return s.giveUp(*run)
	case got.failure != nil:
		s.log.Warn("mailed, though it may not have reached everyone", "job", run.JobID, "to", got.progress, "error", run.MailProblem)
	default:
		s.log.Info("mailed", "job", run.JobID, "to", got.progress)
	}
	return store.MailSent
}

func (s *sender) afterFailure(run *store.Run, err error) store.MailState {
	if run.MailProblem = oneLine(err); errors.Is(err, contain.ErrPermanent) || run.MailAttempts+1 >= mailAttempts {
		return s.giveUp(*run)
	}
	s.log.Warn("cannot send a mail; will try again", "job", run.JobID, "error", run.MailProblem)
	return run.Mail
}

func (s *sender) giveUp(run store.Run) store.MailState {
	s.log.Error("giving up on a mail; `commprof report` still has the report", "job", run.JobID, "error", run.MailProblem)
	return store.MailFailed
}

func oneLine(err error) string {
	if err == nil {
		return ""
	}
	return strings.ReplaceAll(err.Error(), "\n", "; ")
}

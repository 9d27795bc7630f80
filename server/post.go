package server

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"commprof/report/mail"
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

// postman sends the mail of each stored run once.
type postman struct {
	db      *store.Store
	cluster string
	writer  *letterWriter
	mailer  *mail.Mailer
	log     *slog.Logger
	crew    *crew[mailKey]
	more    chan<- struct{} // wakes the next round
}

// mailKey is a run's id, or for unasked mail its owner: one user's go in turn, so that the cap is exact.
type mailKey struct {
	run   uint64
	owner uint32
}

func (p *postman) round(ctx context.Context) error {
	runs, err := p.db.DueMail(ctx, p.cluster, mailsPerQuery)
	if err != nil {
		return err
	}
	for _, run := range runs {
		key := mailKey{run: run.ID}
		if run.ByPolicy {
			key = mailKey{owner: run.Owner}
		}
		p.crew.start(ctx, key, func() error {
			defer signal(p.more)
			return p.attend(ctx, run)
		})
	}
	return p.crew.failure()
}

func (p *postman) attend(ctx context.Context, listed store.Run) error {
	// The list may be older than the end of the last try.
	run, err := p.db.RunByID(ctx, listed.ID)
	if err != nil || !run.Mail.IsDue() || run.MailAttempts != listed.MailAttempts {
		return err
	}
	letter, state, err := p.writer.write(ctx, run)
	if ctx.Err() != nil {
		return nil
	}
	ctx, cancel := lingering(ctx, shutdownGrace)
	defer cancel()
	if err != nil {
		state = p.afterFailure(run, err)
	} else if state.IsDue() {
		state = p.send(ctx, run, letter)
	}

	var pause time.Duration
	if state.IsDue() {
		pause = backOff(firstMailPause, longestMailPause, run.MailAttempts)
	}
	// The run keeps its place in the crew until the database has the outcome. Otherwise an outage would repeat the mail.
	for failures := 0; ; failures++ {
		if err := p.db.RecordMailAttempt(ctx, run, state, pause); err == nil || !sleep(ctx, backOff(100*time.Millisecond, 2*time.Second, failures)) {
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
func (p *postman) send(ctx context.Context, run store.Run, letter letter) store.MailState {
	choices := [][]string{p.mailer.Recipients(letter.address, letter.owner), p.mailer.Recipients("", letter.owner)}
	err := mail.ErrRefused
	for _, recipients := range slices.CompactFunc(choices, slices.Equal) {
		if len(recipients) > 0 && errors.Is(err, mail.ErrRefused) {
			if _, err = contained(ctx, func() (struct{}, error) { return struct{}{}, p.deliver(ctx, letter, recipients) }); err == nil {
				p.log.Info("mailed", "job", run.JobID, "to", recipients)
				return store.MailSent
			}
		}
	}
	return p.afterFailure(run, err)
}

func (p *postman) deliver(ctx context.Context, letter letter, recipients []string) error {
	message, err := p.mailer.Compose(letter.Letter, recipients)
	if err != nil {
		return err
	}
	return p.mailer.Send(ctx, message)
}

func (p *postman) afterFailure(run store.Run, err error) store.MailState {
	switch {
	case errors.Is(err, mail.ErrUnconfirmed) && run.Mail == store.MailUnconfirmed:
		p.log.Warn("the mail system has twice taken a mail without confirming it; not sending it again", "job", run.JobID, "error", err)
		return store.MailSent
	case errors.Is(err, mail.ErrRefused) || errors.Is(err, errPoison) || run.MailAttempts+1 >= mailAttempts:
		p.log.Error("giving up on a mail; `commprof report` still has the report", "job", run.JobID, "error", err)
		return store.MailFailed
	}
	p.log.Warn("cannot send a mail; will try again", "job", run.JobID, "error", err)
	if errors.Is(err, mail.ErrUnconfirmed) {
		return store.MailUnconfirmed
	}
	return run.Mail
}

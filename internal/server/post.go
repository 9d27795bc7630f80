package server

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"commprof/internal/analysis/summary"
	"commprof/internal/store"
	"commprof/report/mail"
)

// Pauses double from the first to the longest, so a mail is tried for about four days.
const (
	firstMailPause   = 2 * time.Second
	longestMailPause = 10 * time.Minute
	mailAttempts     = 600
	mailsPerQuery    = 100
)

// postman sends the mail of each stored run once.
type postman struct {
	db      *store.Store
	cluster string
	mailer  *mail.Mailer
	log     *slog.Logger
	// An outcome that the database has not taken yet. Without it an outage would repeat the mail.
	unrecorded *attempt
}

type attempt struct {
	run   store.Run
	state store.MailState
}

func (p *postman) round(ctx context.Context) error {
	for {
		if err := p.record(ctx); err != nil {
			return err
		}
		runs, err := p.db.DueMail(ctx, p.cluster, mailsPerQuery)
		if err != nil || len(runs) == 0 {
			return err
		}
		for _, run := range runs {
			if err := ctx.Err(); err != nil {
				return err
			}
			// A mail that has begun is finished and recorded even during shutdown.
			steady := context.WithoutCancel(ctx)
			p.unrecorded = &attempt{run, p.try(steady, run)}
			if err := p.record(steady); err != nil {
				return err
			}
		}
	}
}

func (p *postman) record(ctx context.Context) error {
	if last := p.unrecorded; last != nil {
		pause := min(firstMailPause<<min(last.run.MailAttempts, 20), longestMailPause)
		if err := p.db.RecordMailAttempt(ctx, last.run, last.state, pause); err != nil {
			return err
		}
		p.unrecorded = nil
	}
	return nil
}

func (p *postman) try(ctx context.Context, run store.Run) store.MailState {
	recipients, err := p.send(ctx, run)
	switch {
	case err == nil:
		p.log.Info("mailed", "job", run.JobID, "to", recipients)
		return store.MailSent
	case errors.Is(err, mail.ErrUnconfirmed) && run.MailAttempts > 0:
		p.log.Warn("the mail system took a mail without confirming it; not sending it again", "job", run.JobID, "error", err)
		return store.MailSent
	case errors.Is(err, mail.ErrRefused) || run.MailAttempts+1 >= mailAttempts:
		p.log.Error("giving up on a mail; `commprof report` still has the report", "job", run.JobID, "error", err)
		return store.MailFailed
	default:
		p.log.Warn("cannot send a mail; will try again", "job", run.JobID, "error", err)
		return store.MailDue
	}
}

// send falls back on the job's owner if the addresses that they gave are refused.
func (p *postman) send(ctx context.Context, run store.Run) ([]string, error) {
	stored, err := storedProfile(ctx, p.db, run)
	if err != nil {
		return nil, err
	}
	report := summary.Of(stored)
	choices := [][]string{p.mailer.Recipients(run.MailTo.String, stored.Job.User), p.mailer.Recipients("", stored.Job.User)}
	err = mail.ErrRefused
	for _, recipients := range slices.CompactFunc(choices, slices.Equal) {
		if len(recipients) == 0 {
			continue
		}
		message, composeErr := p.mailer.Compose(report, recipients)
		if composeErr != nil {
			return nil, composeErr
		}
		if err = p.mailer.Send(ctx, message); !errors.Is(err, mail.ErrRefused) {
			return recipients, err
		}
	}
	return nil, err
}

package store

import (
	"context"
	"time"
)

// MailState says what became of a run's mail.
type MailState string

// The states.
const (
	MailWaiting     MailState = "waiting"     // until the profile is stored
	MailHeld        MailState = "held"        // until the rest of its array has ended
	MailDue         MailState = "due"         // now, or after a failed try's pause
	MailUnconfirmed MailState = "unconfirmed" // due once more: it was handed over, and no answer came
	MailSent        MailState = "sent"
	MailDigested    MailState = "digested" // the mail of another of its array's tasks covers it
	MailUnwanted    MailState = "unwanted"
	MailCapped      MailState = "capped" // its owner has had the day's share of unasked mail
	MailFailed      MailState = "failed"
)

// IsDue reports whether the mail is still to be tried.
func (state MailState) IsDue() bool { return state == MailDue || state == MailUnconfirmed }

// SetMailTo records the address that the job asked for, which may be empty.
func (s *Store) SetMailTo(ctx context.Context, run Run, address string) error {
	return s.exec(ctx, "UPDATE commprof_run SET mail_to = ? WHERE id = ?", shortBytes(address), run.ID)
}

// DueMail lists runs whose mail should be tried now.
func (s *Store) DueMail(ctx context.Context, cluster string, limit int) ([]Run, error) {
	return s.runs(ctx, "mail_state IN (?, ?) AND cluster = ? AND mail_after <= UNIX_TIMESTAMP() ORDER BY mail_after, id LIMIT ?",
		MailDue, MailUnconfirmed, cluster, limit)
}

// RecordMailAttempt notes how a try ended. A mail that stays due waits for the pause.
func (s *Store) RecordMailAttempt(ctx context.Context, run Run, state MailState, pause time.Duration) error {
	return s.exec(ctx,
		"UPDATE commprof_run SET mail_state = ?, mail_attempts = ?, mail_after = UNIX_TIMESTAMP() + ? WHERE id = ?",
		state, run.MailAttempts+1, int64(pause.Seconds()), run.ID)
}

// UnaskedMails counts what a user was sent in the last 24 hours about jobs that policy profiled.
func (s *Store) UnaskedMails(ctx context.Context, cluster string, uid uint32) (int, error) {
	return scalar[int](ctx, s, `SELECT COUNT(*) FROM commprof_run FORCE INDEX (mail)
		WHERE mail_state = ? AND cluster = ? AND mail_after > UNIX_TIMESTAMP() - 86400 AND uid = ? AND by_policy`, MailSent, cluster, uid)
}

// OptedOut reports whether a user wants no mail about jobs that policy profiled.
func (s *Store) OptedOut(ctx context.Context, cluster string, uid uint32) (bool, error) {
	return scalar[bool](ctx, s, "SELECT COUNT(*) > 0 FROM commprof_opt_out WHERE cluster = ? AND uid = ?", cluster, uid)
}

// SetOptedOut lasts until it is set again.
func (s *Store) SetOptedOut(ctx context.Context, cluster string, uid uint32, out bool) error {
	statement := "DELETE FROM commprof_opt_out WHERE cluster = ? AND uid = ?"
	if out {
		statement = "REPLACE INTO commprof_opt_out (cluster, uid) VALUES (?, ?)"
	}
	return s.exec(ctx, statement, cluster, uid)
}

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

func (t *transaction) queueMail(run Run, result Result) {
	t.exec(`UPDATE commprof_run SET mail_state = ?, unheard = ?, unanalysed = ?, mail_attempts = 0, mail_after = 0,
		mail_progress = '', mail_problem = '', digest_id = NULL WHERE id = ? AND (mail_state = 'waiting' OR unheard AND NOT ?)`,
		result.Mail, result.Unheard, result.Unanalysed, run.ID, result.Unheard)
}

// RecordMailAttempt notes how a try ended, with the run's MailProgress, MailProblem and Unanalysed. A mail that stays due
// waits for the pause. It notes nothing of a notice if the report has become due meanwhile.
func (s *Store) RecordMailAttempt(ctx context.Context, run Run, state MailState, pause time.Duration) error {
	return s.exec(ctx, `UPDATE commprof_run SET mail_state = ?, mail_attempts = ?, mail_after = UNIX_TIMESTAMP() + ?,
		mail_progress = ?, mail_problem = ?, unanalysed = ? WHERE id = ? AND unheard = ?`,
		state, run.MailAttempts+1, int64(pause.Seconds()), run.MailProgress, shortBytes(run.MailProblem), run.Unanalysed,
		run.ID, run.Unheard)
}

// UnsentMail counts mails, and tells of the one that was tried last.
type UnsentMail struct {
	Count        int
	Job, Problem string
}

// UnsentMail returns the mail that is due though it was tried, and that which was given up since a time.
func (s *Store) UnsentMail(ctx context.Context, cluster string, since time.Time) (held, failed UnsentMail, err error) {
	var state MailState
	var job, problem string
	err = s.stream(ctx, []any{&state, &job, &problem}, func() error {
		kind := &held
		if state == MailFailed {
			kind = &failed
		}
		*kind = UnsentMail{kind.Count + 1, job, problem}
		return nil
	}, `SELECT mail_state, display_id, mail_problem FROM commprof_run FORCE INDEX (mail)
		WHERE mail_state IN (?, ?, ?) AND cluster = ? AND mail_after >= ? AND mail_problem != '' ORDER BY mail_after`,
		MailDue, MailUnconfirmed, MailFailed, cluster, since.Unix())
	return held, failed, err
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

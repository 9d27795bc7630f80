package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"commprof/internal/profile"
)

// ErrNoRun is returned when no run matches.
var ErrNoRun = errors.New("no such run")

// Run is one run of a job.
type Run struct {
	ID           uint64
	JobID        uint32
	Stored       bool           // it has ended, and has a profile
	MailTo       sql.NullString // not valid until the controller has answered
	MailAttempts int
}

// MailState says what became of a run's mail.
type MailState string

// The states after "waiting", which lasts until the profile is stored.
const (
	MailDue      MailState = "due"
	MailSent     MailState = "sent"
	MailUnwanted MailState = "unwanted"
	MailFailed   MailState = "failed"
)

func (s *Store) runs(ctx context.Context, condition string, arguments ...any) ([]Run, error) {
	return query(ctx, s, func(run *Run) []any { return []any{&run.ID, &run.JobID, &run.Stored, &run.MailTo, &run.MailAttempts} },
		"SELECT id, job_id, end_time IS NOT NULL, mail_to, mail_attempts FROM commprof_run WHERE "+condition, arguments...)
}

func (s *Store) firstRun(ctx context.Context, condition string, arguments ...any) (Run, error) {
	runs, err := s.runs(ctx, condition+" LIMIT 1", arguments...)
	if err != nil {
		return Run{}, err
	}
	if len(runs) == 0 {
		return Run{}, ErrNoRun
	}
	return runs[0], nil
}

// RunOf finds the run that accounting's record describes.
func (s *Store) RunOf(ctx context.Context, job profile.Job) (Run, error) {
	return s.firstRun(ctx, "cluster = ? AND job_id = ? AND start_time = ?", job.Cluster, job.ID, job.Start.Unix())
}

// AddRun records a run that has no profile yet.
func (s *Store) AddRun(ctx context.Context, job profile.Job) (Run, error) {
	if _, err := s.db.ExecContext(ctx,
		"INSERT INTO commprof_run (cluster, job_id, display_id, uid, start_time) VALUES (?, ?, ?, ?, ?)",
		job.Cluster, job.ID, job.DisplayID, job.UID, job.Start.Unix()); err != nil {
		return Run{}, err
	}
	return s.RunOf(ctx, job)
}

// SetMailTo records the address that the job asked for, which may be empty.
func (s *Store) SetMailTo(ctx context.Context, run Run, address string) error {
	_, err := s.db.ExecContext(ctx, "UPDATE commprof_run SET mail_to = ? WHERE id = ?", append([]byte{}, address...), run.ID)
	return err
}

// LatestRun finds a job's latest run by its raw or displayed id. Root sees every user's; others see their own.
func (s *Store) LatestRun(ctx context.Context, cluster string, rawID uint32, displayID string, viewer uint32) (Run, error) {
	return s.firstRun(ctx, "cluster = ? AND (job_id = ? OR display_id = ?) AND (uid = ? OR ? = 0) ORDER BY start_time DESC",
		cluster, rawID, displayID, viewer, viewer)
}

// ReadProfile returns a stored run's encoded profile.
func (s *Store) ReadProfile(ctx context.Context, run Run) ([]byte, error) {
	return runChunks.read(ctx, s, run.ID)
}

// Result is a merged profile and the parts that it replaces.
type Result struct {
	Profile []byte
	End     time.Time
	Parts   []Part
	Mail    MailState // applies only to a run's first result, so late parts cause no second mail
}

// SaveResult stores the profile, deletes the parts' data and queues the mail, all or nothing.
func (s *Store) SaveResult(ctx context.Context, run Run, result Result) error {
	return s.transaction(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx,
			"UPDATE commprof_run SET end_time = ?, mail_state = IF(mail_state = 'waiting', ?, mail_state) WHERE id = ?",
			result.End.Unix(), result.Mail, run.ID); err != nil {
			return err
		}
		if err := runChunks.remove(ctx, tx, run.ID); err != nil {
			return err
		}
		if err := runChunks.write(ctx, tx, run.ID, result.Profile); err != nil {
			return err
		}
		for _, part := range result.Parts {
			if err := consumePart(ctx, tx, part, run); err != nil {
				return err
			}
		}
		return nil
	})
}

func consumePart(ctx context.Context, tx *sql.Tx, part Part, run Run) error {
	outcome, err := tx.ExecContext(ctx, "UPDATE commprof_part SET run_id = ? WHERE id = ? AND run_id IS NULL", run.ID, part.ID)
	if err != nil {
		return err
	}
	if changed, err := outcome.RowsAffected(); err != nil || changed != 1 {
		return errors.Join(err, errors.New("another server has merged this job; run only one for each cluster"))
	}
	return partChunks.remove(ctx, tx, part.ID)
}

// DueMail lists runs whose mail should be tried now.
func (s *Store) DueMail(ctx context.Context, cluster string, limit int) ([]Run, error) {
	return s.runs(ctx, "mail_state = 'due' AND cluster = ? AND mail_after <= UNIX_TIMESTAMP() ORDER BY mail_after, id LIMIT ?", cluster, limit)
}

// RecordMailAttempt notes how a try ended. A mail that stays due waits for the pause.
func (s *Store) RecordMailAttempt(ctx context.Context, run Run, state MailState, pause time.Duration) error {
	_, err := s.db.ExecContext(ctx,
		"UPDATE commprof_run SET mail_state = ?, mail_attempts = mail_attempts + 1, mail_after = UNIX_TIMESTAMP() + ? WHERE id = ?",
		state, int64(pause.Seconds()), run.ID)
	return err
}

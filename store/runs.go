package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"commprof/analysis/centre"
	"commprof/profile"
)

// ErrNoRun is returned when no run matches.
var ErrNoRun = errors.New("no such run")

// Run is one run of a job.
type Run struct {
	ID           uint64
	JobID        uint32
	DisplayID    string
	Owner        uint32
	Account      string
	Start        int64 // in Unix seconds, as is MailAfter
	Stored       bool  // it has ended, and was given a profile
	ProfileBytes int64
	Begun        int // analyses of it that began and never ended

	ByPolicy     bool
	MailTo       sql.NullString // not valid until the controller has answered
	Mail         MailState
	MailAttempts int
	MailAfter    int64
	DigestID     uint64 // the run whose mail covers this task of an array
}

// runColumns are in the order of runFields.
const runColumns = `id, job_id, display_id, uid, account, start_time, end_time IS NOT NULL, COALESCE(profile_bytes, 0), begun,
	by_policy, mail_to, mail_state, mail_attempts, mail_after, COALESCE(digest_id, 0)`

func runFields(r *Run) []any {
	return []any{
		&r.ID, &r.JobID, &r.DisplayID, &r.Owner, &r.Account, &r.Start, &r.Stored, &r.ProfileBytes, &r.Begun,
		&r.ByPolicy, &r.MailTo, &r.Mail, &r.MailAttempts, &r.MailAfter, &r.DigestID,
	}
}

// IsDropped reports whether retention has taken the run's profile, and left its record.
func (r Run) IsDropped() bool { return r.Stored && r.ProfileBytes == 0 }

func (s *Store) runs(ctx context.Context, condition string, arguments ...any) ([]Run, error) {
	return query(ctx, s, runFields, "SELECT "+runColumns+" FROM commprof_run WHERE "+condition, arguments...)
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

// RunByID reads a run as it is now.
func (s *Store) RunByID(ctx context.Context, id uint64) (Run, error) {
	return s.firstRun(ctx, "id = ?", id)
}

// RunOf finds the run that accounting's record describes.
func (s *Store) RunOf(ctx context.Context, job profile.Job) (Run, error) {
	return s.firstRun(ctx, "cluster = ? AND job_id = ? AND start_time = ?", job.Cluster, job.ID, job.Start.Unix())
}

// AddRun records a run that has no profile yet. An array's task starts with the address of one that is still to be mailed.
func (s *Store) AddRun(ctx context.Context, job profile.Job) (Run, error) {
	var sibling Run
	array := profile.ArrayOf(job.DisplayID)
	if array != 0 {
		var err error
		sibling, err = s.firstRun(ctx, "cluster = ? AND array_id = ? AND mail_state IN ('waiting', 'held') AND uid = ? AND mail_to IS NOT NULL", job.Cluster, array, job.UID)
		if err != nil && !errors.Is(err, ErrNoRun) {
			return Run{}, err
		}
	}
	err := s.transaction(ctx, func(tx *sql.Tx) error {
		added, err := tx.ExecContext(ctx, `INSERT INTO commprof_run (cluster, job_id, display_id, uid, start_time, account, name, array_id, mail_to)
			VALUES (?, ?, ?, ?, ?, LEFT(?, 255), ?, ?, ?)`, job.Cluster, job.ID, job.DisplayID, job.UID, job.Start.Unix(),
			strings.ToValidUTF8(job.Account, "?"), append([]byte{}, job.Name[:min(len(job.Name), 1024)]...), array, sibling.MailTo)
		if err != nil {
			return err
		}
		id, err := added.LastInsertId()
		if err != nil {
			return err
		}
		return nameComponents(ctx, tx, uint64(id), job.Components)
	})
	if err != nil {
		return Run{}, err
	}
	return s.RunOf(ctx, job)
}

func nameComponents(ctx context.Context, tx *sql.Tx, run uint64, components []profile.Component) error {
	for _, component := range components {
		if _, err := tx.ExecContext(ctx, "REPLACE INTO commprof_component (run_id, job_id, display_id) VALUES (?, ?, ?)", run, component.ID, component.DisplayID); err != nil {
			return err
		}
	}
	return nil
}

// SetBegun keeps count of the analyses of a run that began and never ended.
func (s *Store) SetBegun(ctx context.Context, run Run, begun int) error {
	_, err := s.db.ExecContext(ctx, "UPDATE commprof_run SET begun = ? WHERE id = ?", begun, run.ID)
	return err
}

// ReadProfile returns a stored run's encoded profile.
func (s *Store) ReadProfile(ctx context.Context, run Run) ([]byte, error) {
	return runChunks.read(ctx, s, run.ID, profile.MostBytes)
}

// baseChunks holds a run's profile without the snapshots that were laid over it, if any were.
const baseChunks chunkTable = "commprof_base_chunk"

// ReadBase returns what late parts are to be merged with.
func (s *Store) ReadBase(ctx context.Context, run Run) ([]byte, error) {
	if base, err := baseChunks.read(ctx, s, run.ID, profile.MostBytes); err != nil || len(base) > 0 {
		return base, err
	}
	return s.ReadProfile(ctx, run)
}

// Result is a merged profile and the parts that it replaces.
type Result struct {
	Profile    []byte
	Base       []byte // the profile without snapshots, if it has any
	Traces     []byte
	Record     centre.Record
	Parts      []Part
	Components []profile.Component // accounting may have shown only some when the run was added
	ByPolicy   bool
	Mail       MailState // applies only to a run's first result, so late parts cause no second mail
}

// SaveResult stores the profile and its record, deletes the parts' data and queues the mail, all or nothing.
func (s *Store) SaveResult(ctx context.Context, run Run, result Result) error {
	return s.transaction(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `UPDATE commprof_run SET end_time = ?, profile_bytes = ?, by_policy = ?, begun = 0,
			account = IF(account = '', ?, account), mail_state = IF(mail_state = 'waiting', ?, mail_state) WHERE id = ?`,
			result.Record.End, len(result.Profile)+len(result.Base), result.ByPolicy, result.Record.Account, result.Mail, run.ID); err != nil {
			return err
		}
		for table, data := range map[chunkTable][]byte{runChunks: result.Profile, baseChunks: result.Base} {
			if err := table.remove(ctx, tx, run.ID); err != nil {
				return err
			}
			if err := table.write(ctx, tx, run.ID, data); err != nil {
				return err
			}
		}
		if err := putTraces(ctx, tx, run, result.Traces); err != nil {
			return err
		}
		for parts := range slices.Chunk(result.Parts, idsPerStatement) {
			if err := consumeParts(ctx, tx, parts, run); err != nil {
				return err
			}
		}
		if err := nameComponents(ctx, tx, run.ID, result.Components); err != nil {
			return err
		}
		return putRecord(ctx, tx, result.Record)
	})
}

const idsPerStatement = 500

func placeholders(values []any) string { return "(?" + strings.Repeat(",?", len(values)-1) + ")" }

func consumeParts(ctx context.Context, tx *sql.Tx, parts []Part, run Run) error {
	ids := make([]any, len(parts))
	for i, part := range parts {
		ids[i] = part.ID
	}
	outcome, err := tx.ExecContext(ctx, "UPDATE commprof_part FORCE INDEX (PRIMARY) SET run_id = ? WHERE run_id IS NULL AND id IN "+placeholders(ids), append([]any{run.ID}, ids...)...)
	if err != nil {
		return err
	}
	if changed, err := outcome.RowsAffected(); err != nil || changed != int64(len(ids)) {
		return errors.Join(err, errors.New("another server has merged this job; run only one for each cluster"))
	}
	_, err = tx.ExecContext(ctx, "DELETE chunk FROM commprof_part_chunk AS chunk FORCE INDEX (PRIMARY) WHERE owner IN "+placeholders(ids), ids...)
	return err
}

// NameAndState returns those of a stored run. The state is empty if the run has no record.
func (s *Store) NameAndState(ctx context.Context, run Run) (name, state string, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT run.name, COALESCE(state, '') FROM commprof_run AS run
		LEFT JOIN commprof_record USING (cluster, job_id, start_time) WHERE run.id = ?`, run.ID).Scan(&name, &state)
	return name, state, err
}

func listOf[Value any](values []Value) []any {
	list := make([]any, len(values))
	for i, value := range values {
		list[i] = value
	}
	return list
}

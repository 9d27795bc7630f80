package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"strings"

	"commprof/analysis/centre"
	"commprof/profile"
)

var errNoRun = errors.New("no such run")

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
	Begun        int  // analyses of it that began and never ended
	Unheard      bool // see Result, for the next too
	Unanalysed   bool

	ByPolicy     bool
	MailTo       sql.NullString // not valid until the controller has answered
	Mail         MailState
	MailAttempts int
	MailAfter    int64
	MailProgress string // the sender's note of who has the mail, while it is due
	MailProblem  string // why the last try left someone without it
	DigestID     uint64 // the run whose mail covers this task of an array
}

// runColumns are in the order of runFields.
const runColumns = `id, job_id, display_id, uid, account, start_time, end_time IS NOT NULL, COALESCE(profile_bytes, 0), begun,
	by_policy, mail_to, mail_state, mail_attempts, mail_after, COALESCE(digest_id, 0), unheard, unanalysed, mail_progress, mail_problem`

func runFields(r *Run) []any {
	return []any{
		&r.ID, &r.JobID, &r.DisplayID, &r.Owner, &r.Account, &r.Start, &r.Stored, &r.ProfileBytes, &r.Begun,
		&r.ByPolicy, &r.MailTo, &r.Mail, &r.MailAttempts, &r.MailAfter, &r.DigestID,
		&r.Unheard, &r.Unanalysed, &r.MailProgress, &r.MailProblem,
	}
}

// IsDropped reports whether retention has taken the run's profile, and left its record.
func (r Run) IsDropped() bool { return r.Stored && r.ProfileBytes == 0 }

func (s *Store) runs(ctx context.Context, condition string, arguments ...any) ([]Run, error) {
	return query(ctx, s, runFields, "SELECT "+runColumns+" FROM commprof_run WHERE "+condition, arguments...)
}

func (s *Store) firstRun(ctx context.Context, condition string, arguments ...any) (Run, error) {
	runs, err := s.runs(ctx, condition+" LIMIT 1", arguments...)
	if len(runs) == 0 {
		return Run{}, cmp.Or(err, errNoRun)
	}
	return runs[0], nil
}

// RunByID reads a run as it is now.
func (s *Store) RunByID(ctx context.Context, id uint64) (Run, error) {
	return s.firstRun(ctx, "id = ?", id)
}

// RunOf finds the run that accounting's record describes, or else adds it without a profile, unless it was deleted.
// An array's task starts with the address of one that is still to be mailed.
func (s *Store) RunOf(ctx context.Context, job profile.Job) (Run, error) {
	const isRun = "cluster = ? AND job_id = ? AND start_time = ?"
	run, err := s.firstRun(ctx, isRun, job.Cluster, job.ID, job.Start.Unix())
	if !errors.Is(err, errNoRun) {
		return run, err
	}
	var sibling Run
	array := profile.ArrayOf(job.DisplayID)
	if array != 0 {
		sibling, err = s.firstRun(ctx, `cluster = ? AND array_id = ? AND mail_state IN ('waiting', 'held') AND uid = ?
			AND mail_to IS NOT NULL`, job.Cluster, array, job.UID)
		if err != nil && !errors.Is(err, errNoRun) {
			return Run{}, err
		}
	}
	if err := s.transact(ctx, func(t *transaction) {
		t.refuseDeleted(job)
		_, id := t.exec(`INSERT INTO commprof_run (cluster, job_id, display_id, uid, start_time, account, name, array_id, mail_to)
			VALUES (?, ?, ?, ?, ?, LEFT(?, 255), ?, ?, ?)`, job.Cluster, job.ID, job.DisplayID, job.UID, job.Start.Unix(),
			strings.ToValidUTF8(job.Account, "?"), shortBytes(job.Name), array, sibling.MailTo)
		t.nameComponents(uint64(id), job.Components)
	}); err != nil {
		return Run{}, err
	}
	return s.firstRun(ctx, isRun, job.Cluster, job.ID, job.Start.Unix())
}

// LatestRuns returns the last few runs that still have their profiles, of a job or of the heterogeneous one that it is part of.
func (s *Store) LatestRuns(ctx context.Context, cluster string, job JobKey) ([]Run, error) {
	return query(ctx, s, runFields, "SELECT "+runColumns+` FROM (
			SELECT id FROM commprof_run WHERE cluster = ? AND job_id = ? UNION SELECT run_id FROM commprof_component WHERE job_id = ?
		) AS named JOIN commprof_run USING (id) WHERE cluster = ? AND uid = ? AND profile_bytes > 0 ORDER BY start_time DESC LIMIT 8`,
		cluster, job.JobID, job.JobID, cluster, job.UID)
}

// shortBytes fits a user's text into a binary column. It is never NULL.
func shortBytes(text string) []byte { return append([]byte{}, text[:min(len(text), 1024)]...) }

func (t *transaction) nameComponents(run uint64, components []profile.Component) {
	for _, component := range components {
		t.exec("REPLACE INTO commprof_component (run_id, job_id, display_id) VALUES (?, ?, ?)", run, component.ID, component.DisplayID)
	}
}

// NameAndState returns those of a stored run. The state is empty if the run has no record.
func (s *Store) NameAndState(ctx context.Context, run Run) (name, state string, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT run.name, COALESCE(state, '') FROM commprof_run AS run
		LEFT JOIN commprof_record USING (cluster, job_id, start_time) WHERE run.id = ?`, run.ID).Scan(&name, &state)
	return name, state, err
}

// SetBegun keeps count of the analyses of a run that began and never ended.
func (s *Store) SetBegun(ctx context.Context, run Run, begun int) error {
	return s.exec(ctx, "UPDATE commprof_run SET begun = ? WHERE id = ?", begun, run.ID)
}

// ReadProfile returns a stored run's encoded profile.
func (s *Store) ReadProfile(ctx context.Context, run Run) ([]byte, error) {
	return runChunks.read(ctx, s, run.ID, profile.MostBytes)
}

// ReadBase returns what late parts are to be merged with.
func (s *Store) ReadBase(ctx context.Context, run Run) ([]byte, error) {
	if base, err := baseChunks.read(ctx, s, run.ID, profile.MostBytes); err != nil || len(base) > 0 {
		return base, err
	}
	return s.ReadProfile(ctx, run)
}

// ReadTraces returns a stored run's encoded traces: nothing if it had none, or retention has dropped them.
func (s *Store) ReadTraces(ctx context.Context, run Run) ([]byte, error) {
	return traceChunks.read(ctx, s, run.ID, 2*profile.MostTraceBytes) // with the job's other programs, and frames
}

// Result is a merged profile and the parts that it replaces.
type Result struct {
	Profile    []byte
	Base       []byte // the profile without snapshots, if it has any
	Traces     []byte
	Record     centre.Record
	Parts      []Part
	Components []profile.Component // accounting may have shown only some when the run was added
	Name       string              // likewise its name, unless this is empty
	ByPolicy   bool
	Unheard    bool      // it has no MPI figures, and nodes have yet to report: its mail is only a notice
	Unanalysed bool      // its mail says only that no report could be made
	Mail       MailState // applies to a run's first result, and to the first that is not Unheard. Later parts cause no mail.
}

// SaveResult stores the profile and its record, deletes the parts' data and queues the mail, all or nothing.
func (s *Store) SaveResult(ctx context.Context, run Run, result Result) error {
	return s.transact(ctx, func(t *transaction) {
		t.lockRun(run)
		t.exec(`UPDATE commprof_run SET end_time = ?, profile_bytes = ?, by_policy = ?, begun = 0,
			account = IF(account = '', ?, account), name = IF(?, ?, name) WHERE id = ?`,
			result.Record.End, len(result.Profile)+len(result.Base), result.ByPolicy, result.Record.Account,
			result.Name != "", shortBytes(result.Name), run.ID)
		t.queueMail(run, result)
		runChunks.replace(t, run.ID, result.Profile)
		baseChunks.replace(t, run.ID, result.Base)
		if len(result.Traces) > 0 { // most runs have none, and touch neither table
			t.exec(`REPLACE INTO commprof_trace (run_id, cluster, end_time, bytes)
				SELECT id, cluster, end_time, ? FROM commprof_run WHERE id = ?`, len(result.Traces), run.ID)
			traceChunks.replace(t, run.ID, result.Traces)
		}
		t.consume(result.Parts, run)
		t.nameComponents(run.ID, result.Components)
		t.putRecord(result.Record)
	})
}

package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"commprof/analysis/centre"
	"commprof/profile"
)

// ErrDeleted is returned for a run that an administrator has deleted. Nothing more of it may be stored.
var ErrDeleted = errors.New("the job was deleted")

// Held is a run of which the store holds something.
type Held struct {
	JobKey
	DisplayID, User string // the name is empty until the run has a record
	Start           int64  // 0 if there are only parts or snapshots, which accounting has not matched to a run
	Components      []uint32
	runID           uint64
}

// HeldOfJob lists the runs that have an id: raw or displayed, a heterogeneous component's, or their array's. They may have several owners.
func (s *Store) HeldOfJob(ctx context.Context, cluster, id string) ([]Held, error) {
	raw := int64(-1) // no job has it
	if number, err := strconv.ParseUint(id, 10, 32); err == nil && number > 0 {
		raw = int64(number)
	}
	return s.held(ctx, cluster, "job_id = ?", raw, `SELECT id FROM commprof_run WHERE cluster = ? AND job_id = ?
		UNION SELECT id FROM commprof_run WHERE cluster = ? AND display_id = ?
		UNION SELECT id FROM commprof_run WHERE cluster = ? AND array_id = ?
		UNION SELECT run_id FROM commprof_component WHERE job_id = ? OR display_id = ?`, cluster, raw, cluster, id, cluster, raw, raw, id)
}

// HeldOfUser lists the runs of a user's id.
func (s *Store) HeldOfUser(ctx context.Context, cluster string, uid uint32) ([]Held, error) {
	return s.held(ctx, cluster, "uid = ?", uid, "SELECT id FROM commprof_run WHERE cluster = ? AND uid = ?", cluster, uid)
}

// UIDsOf gives the ids under which jobs of a user's name were stored, so that it needs no account.
func (s *Store) UIDsOf(ctx context.Context, cluster, name string) ([]uint32, error) {
	return query(ctx, s, func(uid *uint32) []any { return []any{uid} },
		"SELECT DISTINCT uid FROM commprof_record WHERE cluster = ? AND CAST(user_name AS BINARY) = ? ORDER BY uid", cluster, []byte(name))
}

// held takes a query for ids of runs, and a condition for what may have no run.
func (s *Store) held(ctx context.Context, cluster, condition string, value any, runs string, arguments ...any) (all []Held, err error) {
	var row Held
	var component uint32
	known := map[JobKey]bool{}
	err = s.stream(ctx, []any{&row.runID, &row.JobID, &row.UID, &row.DisplayID, &row.User, &row.Start, &component}, func() error {
		if len(all) == 0 || row.runID == 0 || all[len(all)-1].runID != row.runID {
			all, known[row.JobKey] = append(all, row), true
		}
		if last := &all[len(all)-1]; component != 0 {
			last.Components, known[JobKey{component, row.UID}] = append(last.Components, component), true
		}
		return nil
	}, `SELECT id, run.job_id, run.uid, run.display_id, COALESCE(user_name, ''), run.start_time, COALESCE(component.job_id, 0)
		FROM (`+runs+`) AS named JOIN commprof_run AS run USING (id) LEFT JOIN commprof_record USING (cluster, job_id, start_time)
			LEFT JOIN commprof_component AS component ON component.run_id = run.id WHERE run.cluster = ?
		UNION ALL SELECT 0, job_id, uid, display_id, user_name, start_time, 0 FROM commprof_record AS record
		WHERE cluster = ? AND `+condition+` AND NOT EXISTS (SELECT 1 FROM commprof_run AS run
			WHERE run.cluster = record.cluster AND run.job_id = record.job_id AND run.start_time = record.start_time)
		ORDER BY 6, 2`, append(arguments, cluster, cluster, value)...)
	fields := func(job *JobKey) []any { return []any{&job.JobID, &job.UID} }
	parts, partsErr := query(ctx, s, fields,
		"SELECT DISTINCT job_id, uid FROM commprof_part WHERE "+isUnmerged+" AND cluster = ? AND "+condition, cluster, value)
	snapshots, snapshotsErr := queryBoth(ctx, s, fields,
		"SELECT DISTINCT job_id, uid FROM %s WHERE cluster = ? AND "+condition, "commprof_snapshot", cluster, value)
	for _, job := range slices.Concat(parts, snapshots) {
		if !known[job] {
			all, known[job] = append(all, Held{JobKey: job, DisplayID: fmt.Sprint(job.JobID)}), true
		}
	}
	return all, errors.Join(err, partsErr, snapshotsErr)
}

const isUnmerged = "(run_id IS NULL OR run_id = 0)"

// Mark stands for something that was deleted, and keeps it from coming back. It is a hash, so that the table lists no job and no user.
type Mark [sha256.Size]byte

func markOf(what ...any) Mark { return sha256.Sum256(fmt.Appendln(nil, what...)) }

// markInSQL is markOf for columns, in hex.
func markInSQL(what string) string {
	return "SHA2(CONCAT(CONCAT_WS(' ', " + what + "), CHAR(10)), 256)"
}

// RunMark is that of one run, by the key that XDMoD's feed has too.
func RunMark(jobID uint32, start int64) Mark { return markOf("run", jobID, start) }

// RunMarkInSQL is RunMark for two columns, in hex.
func RunMarkInSQL(jobID, start string) string { return markInSQL("'run', " + jobID + ", " + start) }

// RunMarks returns those of all the cluster's deleted runs.
func (s *Store) RunMarks(ctx context.Context, cluster string) (map[Mark]bool, error) {
	marks := map[Mark]bool{}
	var mark []byte
	return marks, s.stream(ctx, []any{&mark}, func() error { marks[Mark(mark)] = true; return nil },
		"SELECT mark FROM commprof_deleted WHERE cluster = ? AND deleted IS NULL", cluster)
}

// refuseDeleted locks the marks, so that none can be made before the transaction ends.
func (t *transaction) refuseDeleted(job profile.Job) {
	var marks []any
	for _, mark := range []Mark{
		markOf("job", job.ID, job.UID), markOf("array", profile.ArrayOf(job.DisplayID), job.UID), markOf("user", job.UID),
	} {
		marks = append(marks, mark[:])
	}
	if t.scan([]any{new(int)}, "SELECT 1 FROM commprof_deleted WHERE cluster = ? AND deleted >= ? AND mark IN "+placeholders(marks)+
		" LOCK IN SHARE MODE", append([]any{job.Cluster, job.Start.Unix()}, marks...)...) {
		t.err = ErrDeleted
	}
}

// CheckNotDeleted returns ErrDeleted for a run that RunOf would refuse.
func (s *Store) CheckNotDeleted(ctx context.Context, job profile.Job) error {
	return s.transact(ctx, func(t *transaction) { t.refuseDeleted(job) })
}

// lockRun fails the transaction if the run has been deleted since it was read.
func (t *transaction) lockRun(run Run) {
	if !t.scan([]any{new(int)}, "SELECT 1 FROM commprof_run WHERE id = ? FOR UPDATE", run.ID) && t.err == nil {
		t.err = ErrDeleted
	}
}

// Deletion is what is to go. Its arrays and users also take in the jobs that have begun, and of which nothing has come yet.
type Deletion struct {
	Cluster string
	Runs    []Held
	Arrays  []JobKey
	Users   []uint32
}

// Delete marks all first, and then removes run by run. If it is cut short, the same deletion can be made again.
func (s *Store) Delete(ctx context.Context, d Deletion) error {
	now, err := scalar[int64](ctx, s, "SELECT UNIX_TIMESTAMP()")
	if err != nil {
		return err
	}
	var rows [][]any
	add := func(mark Mark, deleted any) { rows = append(rows, []any{d.Cluster, mark[:], deleted}) }
	for _, uid := range d.Users {
		add(markOf("user", uid), now)
	}
	for _, array := range d.Arrays {
		add(markOf("array", array.JobID, array.UID), now)
	}
	for _, run := range d.Runs {
		add(RunMark(run.JobID, run.Start), nil)
		for _, id := range append([]uint32{run.JobID}, run.Components...) {
			add(markOf("job", id, run.UID), max(now, run.Start)) // the controller's clock may be ahead
		}
	}
	for batch := range slices.Chunk(rows, rowsPerStatement) {
		if err := s.exec(ctx, "REPLACE INTO commprof_deleted (cluster, mark, deleted) VALUES "+repeated("(?, ?, ?)", len(batch)),
			slices.Concat(batch...)...); err != nil {
			return err
		}
	}
	for _, run := range d.Runs {
		remove := func(t *transaction) { s.deleteRun(t, d.Cluster, run) }
		err := s.transact(ctx, remove)
		for tries := 0; tries < 5 && isServerError(err, deadlock, rowChanged); tries++ { // the server stores jobs meanwhile
			err = s.transact(ctx, remove)
		}
		if err != nil {
			return fmt.Errorf("job %s: %w", run.DisplayID, err)
		}
	}
	for _, uid := range d.Users {
		if err := s.SetOptedOut(ctx, d.Cluster, uid, false); err != nil {
			return err
		}
	}
	return s.dropMarked(ctx, d.Cluster, now)
}

func (s *Store) deleteRun(t *transaction, cluster string, run Held) {
	var id uint64
	var mail MailState
	// The server may have added the run since it was listed.
	if t.scan([]any{&id, &mail}, "SELECT id, mail_state FROM commprof_run WHERE cluster = ? AND job_id = ? AND start_time = ? FOR UPDATE",
		cluster, run.JobID, run.Start) {
		if mail.IsDue() { // the other tasks of its array must still get their mail
			t.exec("UPDATE commprof_run SET mail_state = ?, digest_id = NULL WHERE digest_id = ?", MailHeld, id)
		}
		t.exec("DELETE FROM commprof_part WHERE run_id = ?", id)
		s.dropRuns(t, []any{id})
	}
	t.dropRecord(centre.Record{Cluster: cluster, JobID: run.JobID, Start: run.Start})
}

// DropDeleted removes the parts and snapshots that nodes have sent of deleted jobs since.
func (s *Store) DropDeleted(ctx context.Context, cluster string) error {
	return s.dropMarked(ctx, cluster, math.MaxInt64)
}

// dropMarked lets marks made from a time on cover all of their jobs, whatever the nodes' clocks say.
func (s *Store) dropMarked(ctx context.Context, cluster string, from int64) error {
	has := func(what string) string {
		return "EXISTS (SELECT 1 FROM commprof_deleted AS d WHERE d.cluster = ? AND mark = UNHEX(" + markInSQL(what) +
			") AND deleted >= LEAST(at, ?))"
	}
	marked := "cluster = ? AND (" + has("'job', job_id, uid") + " OR " + has("'user', uid") + ")"
	arguments := []any{cluster, cluster, from, cluster, from}
	_, err := s.purge(ctx, s.dropParts, "SELECT id FROM commprof_part WHERE "+isUnmerged+" AND "+marked, arguments...)
	return errors.Join(err, s.dropSnapshots(ctx, marked, arguments...))
}

// Discard removes what has come of a deleted run.
func (s *Store) Discard(ctx context.Context, job profile.Job, parts []Part) error {
	var ids []any
	for _, part := range parts {
		ids = append(ids, part.ID)
	}
	return errors.Join(s.transact(ctx, func(t *transaction) { s.dropParts(t, ids) }), s.DropSnapshots(ctx, job, nil))
}

// NoteFeed remembers where XDMoD's feed is written, so that a deletion can bring it up to date.
func (s *Store) NoteFeed(ctx context.Context, cluster, folder string) error {
	return s.exec(ctx, "INSERT IGNORE INTO commprof_feed (cluster, folder) VALUES (?, ?)", cluster, []byte(folder))
}

// Feeds lists those folders.
func (s *Store) Feeds(ctx context.Context, cluster string) ([]string, error) {
	return query(ctx, s, func(folder *string) []any { return []any{folder} }, "SELECT folder FROM commprof_feed WHERE cluster = ?", cluster)
}

package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"commprof/internal/seal"
	"commprof/profile"
)

// SnapshotKind tells apart the two things that a node overwrites while a job runs.
type SnapshotKind uint8

// The kinds.
const (
	PulseSnapshot SnapshotKind = 1 // small and frequent: a profile with only Pulses
	FullSnapshot  SnapshotKind = 2 // the running ranks' counters
)

// SnapshotKey names what a later snapshot overwrites.
type SnapshotKey struct {
	Cluster    string
	JobID, UID uint32
	Kind       SnapshotKind
	Node       string
	Writer     int64 // the collector's start
}

// Snapshot is what a node sends.
type Snapshot struct {
	SnapshotKey
	At    int64 // a moment within the run, in Unix seconds by the node's clock
	Taken time.Time
	Data  []byte
}

// PutSnapshots overwrites a node's snapshots.
func (w *LiveWriter) PutSnapshots(ctx context.Context, snapshots []Snapshot) error {
	sealed := make([][]byte, len(snapshots))
	for i, s := range snapshots {
		var err error
		if sealed[i], err = seal.To(w.Database.PublicKey, subjectOf(s.Cluster, s.JobID, s.UID), s.Data); err != nil {
			return err
		}
	}
	return w.put(ctx, "snapshot", func() (rows []liveRow) {
		for i, snapshot := range snapshots {
			chunks := slices.Collect(slices.Chunk(sealed[i], chunkSize))
			for sequence, chunk := range chunks {
				rows = append(rows, liveRow{"(?, ?, ?, ?, ?, ?, ?, ?, ?, UNIX_TIMESTAMP() - ?, ?)", []any{
					snapshot.Cluster, snapshot.JobID, snapshot.UID, snapshot.Kind, snapshot.Node, snapshot.Writer, sequence,
					len(chunks), snapshot.At, int64(time.Since(snapshot.Taken).Seconds()), chunk,
				}})
			}
		}
		return rows
	})
}

// ofRun tells one run's snapshots from those of its requeues, and of strangers with the same id.
// It allows for a node's clock being behind, unless that could take in the run before.
func ofRun(run profile.Job) (string, []any) {
	const slack = 5 * 60
	start, last := run.Start.Unix(), int64(1<<62)
	if !run.End.IsZero() {
		last = run.End.Unix() + 1
	}
	ids := listOf(run.IDs())
	return "job_id IN " + placeholders(ids) + ` AND cluster = ? AND uid = ? AND at <= ? AND at >= ? - IF(EXISTS(
		SELECT 1 FROM commprof_run WHERE cluster = ? AND job_id = ? AND start_time < ? AND (end_time IS NULL OR end_time > ?)), 0, ?)`,
		append(ids, run.Cluster, run.UID, last, start, run.Cluster, run.ID, start, start-slack, slack)
}

// Snapshots returns a run's snapshots of one kind, the newest first. It leaves out any that cannot be read, as no
// retry would mend them. One whose key is missing is an error.
func (s *Store) Snapshots(ctx context.Context, run profile.Job, kind SnapshotKind) ([]profile.Snapshot, error) {
	type chunk struct {
		job        uint32
		node       string
		sequence   int
		chunks     int
		taken, now int64
		data       []byte
	}
	condition, arguments := ofRun(run)
	rows, err := queryBoth(ctx, s,
		func(c *chunk) []any { return []any{&c.job, &c.node, &c.sequence, &c.chunks, &c.taken, &c.now, &c.data} },
		"SELECT job_id, node, sequence, chunks, taken, UNIX_TIMESTAMP(), data FROM %s WHERE "+condition+
			" AND kind = ? ORDER BY job_id, node, writer, sequence", "commprof_snapshot", append(arguments, kind)...)
	var snapshots []profile.Snapshot
	keys := s.database.Keys()
	for i, first := range rows {
		if first.sequence != 0 || i+first.chunks > len(rows) {
			continue
		}
		var data []byte
		for _, row := range rows[i : i+first.chunks] {
			data = append(data, row.data...)
		}
		data, unopened := keys.Open(subjectOf(run.Cluster, first.job, run.UID), data)
		if errors.Is(unopened, seal.ErrNoKey) {
			return nil, fmt.Errorf("the snapshot of %s waits: %w", first.node, unopened)
		} else if unopened != nil {
			continue
		}
		if content, err := profile.DecodePart(bytes.NewReader(data)); err == nil {
			snapshots = append(snapshots, profile.Snapshot{
				Node: first.node, Taken: time.Unix(first.taken, 0),
				Age: time.Duration(max(0, first.now-first.taken)) * time.Second, Content: content,
			})
		}
	}
	slices.SortStableFunc(snapshots, func(a, b profile.Snapshot) int { return b.Taken.Compare(a.Taken) })
	return snapshots, err
}

// DropSnapshots deletes all that nodes said of a run while it ran, but for the full snapshots of the nodes to keep.
func (s *Store) DropSnapshots(ctx context.Context, run profile.Job, keep []string) error {
	condition, arguments := ofRun(run)
	if len(keep) > 0 {
		condition += " AND NOT (kind = ? AND node IN (" + repeated("?", len(keep)) + "))"
		arguments = append(append(arguments, FullSnapshot), listOf(keep)...)
	}
	return s.dropSnapshots(ctx, condition, arguments...)
}

// DropOldSnapshots deletes those taken before a time, and pulses that came after their job's end.
func (s *Store) DropOldSnapshots(ctx context.Context, cluster string, before time.Time) error {
	return s.dropSnapshots(ctx, "cluster = ? AND (taken < ? OR kind = ? AND taken < UNIX_TIMESTAMP() - 86400)",
		cluster, before.Unix(), PulseSnapshot)
}

// dropSnapshots goes by their keys, so as to lock no running job's rows.
func (s *Store) dropSnapshots(ctx context.Context, condition string, arguments ...any) error {
	fields := func(s *Snapshot) []any {
		return []any{&s.Cluster, &s.JobID, &s.UID, &s.Kind, &s.Node, &s.Writer, &s.At}
	}
	each := func(snapshots []Snapshot, statement string, transact func(context.Context, func(*transaction)) error) error {
		for batch := range slices.Chunk(snapshots, rowsPerPurge) {
			if err := transact(ctx, func(t *transaction) {
				for _, snapshot := range batch {
					t.exec(statement, fields(&snapshot)...)
				}
			}); err != nil {
				return err
			}
		}
		return nil
	}
	find := "SELECT DISTINCT cluster, job_id, uid, kind, node, writer, at FROM %s WHERE " + condition
	logged, loggedErr := query(ctx, s, fields, fmt.Sprintf(find, "commprof_snapshot"), arguments...)
	unlogged, err := queryTwin(ctx, s, fields, find, "commprof_snapshot", arguments...)
	return errors.Join(loggedErr, err,
		each(logged, `DELETE FROM commprof_snapshot
			WHERE cluster = ? AND job_id = ? AND uid = ? AND kind = ? AND node = ? AND writer = ? AND at = ?`, s.transact),
		each(unlogged, "CALL "+s.inLiveSchema("drop_snapshot(?, ?, ?, ?, ?, ?, ?)"), s.unlogged))
}

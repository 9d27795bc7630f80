package store

import (
	"context"
	"database/sql"
	"time"

	"commprof/profile"
)

// Part describes one node's share of a job. The spool stores it too.
type Part struct {
	ID      string `json:"id"`
	Cluster string `json:"cluster"`
	JobID   uint32 `json:"job_id"`
	UID     uint32 `json:"uid"`
	Node    string `json:"node"`
	At      int64  `json:"at"` // a moment within the run, in Unix seconds by the node's clock
}

// JobKey names the runs of one job id and owner.
type JobKey struct {
	JobID, UID uint32
}

// PendingJob is a job with parts that are not merged yet.
type PendingJob struct {
	JobKey
	Parts int
	Idle  time.Duration // since the last part came, by the database's clock
}

// PutPart stores a part, unless one with its id was ever stored. It needs only the INSERT privilege.
func (s *Store) PutPart(ctx context.Context, part Part, data []byte) error {
	err := s.transaction(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx,
			"INSERT INTO commprof_part (id, cluster, job_id, uid, node, at, received) VALUES (?, ?, ?, ?, ?, ?, UNIX_TIMESTAMP())",
			part.ID, part.Cluster, part.JobID, part.UID, part.Node, part.At); err != nil {
			return err
		}
		return partChunks.write(ctx, tx, part.ID, data)
	})
	if isServerError(err, duplicateKey) {
		return nil
	}
	return err
}

// PendingJobs lists the cluster's jobs that have unmerged parts.
func (s *Store) PendingJobs(ctx context.Context, cluster string) ([]PendingJob, error) {
	return query(ctx, s, func(job *PendingJob) []any { return []any{&job.JobID, &job.UID, &job.Parts, &job.Idle} },
		`SELECT job_id, uid, COUNT(*), (UNIX_TIMESTAMP() - MAX(received)) * 1000000000 FROM commprof_part
		 WHERE run_id IS NULL AND cluster = ? GROUP BY job_id, uid`, cluster)
}

// PendingParts lists a job's unmerged parts, oldest first.
func (s *Store) PendingParts(ctx context.Context, cluster string, job JobKey) ([]Part, error) {
	return query(ctx, s, func(p *Part) []any { return []any{&p.ID, &p.Cluster, &p.JobID, &p.UID, &p.Node, &p.At} },
		`SELECT id, cluster, job_id, uid, node, at FROM commprof_part
		 WHERE run_id IS NULL AND cluster = ? AND job_id = ? AND uid = ? ORDER BY at, id`, cluster, job.JobID, job.UID)
}

// ReadPart returns an unmerged part's encoded profile.
func (s *Store) ReadPart(ctx context.Context, part Part) ([]byte, error) {
	return partChunks.read(ctx, s, part.ID, profile.MostPartBytes+profile.MostPartTraceBytes)
}

// SetAside stops a part from being offered for merging, but keeps its data.
func (s *Store) SetAside(ctx context.Context, part Part) error {
	_, err := s.db.ExecContext(ctx, "UPDATE commprof_part SET run_id = 0 WHERE id = ?", part.ID)
	return err
}

package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"commprof/internal/seal"
	"commprof/profile"
)

// Part describes one node's share of a job. The spool stores it too.
type Part struct {
	ID      string `json:"id"`
	Cluster string `json:"cluster"`
	JobID   uint32 `json:"job_id"`
	UID     uint32 `json:"uid"`
	Node    string `json:"node"`
	At      int64  `json:"at"` // a moment within the run, in Unix seconds: by the node's clock until it is stored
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

// Upload is a part with its data.
type Upload struct {
	Part
	Data []byte
}

// Limits of one PutParts.
const (
	BatchParts = 100
	BatchBytes = chunkSize / 2
)

// PutPart stores a part, unless one with its id was ever stored. It needs only the INSERT privilege.
func (s *Store) PutPart(ctx context.Context, part Part, data []byte) error {
	data, err := seal.To(s.database.PublicKey, subjectOf(part.Cluster, part.JobID, part.UID), data)
	if err != nil {
		return err
	}
	lag, err := s.lag(ctx)
	if err != nil {
		return err
	}
	part.At += lag
	err = s.transact(ctx, func(t *transaction) {
		t.announce(part)
		partChunks.write(t, part.ID, data)
	})
	if isServerError(err, duplicateKey) {
		return nil
	}
	return err
}

// PutParts stores small parts in two statements. It returns false if PutPart must take them one by one, because
// one was stored before or is refused.
func (s *Store) PutParts(ctx context.Context, uploads []Upload) (stored bool, err error) {
	lag, err := s.lag(ctx)
	if err != nil {
		return false, err
	}
	var parts []Part
	var chunks [][]any
	for _, u := range uploads {
		if u.Data, err = seal.To(s.database.PublicKey, subjectOf(u.Cluster, u.JobID, u.UID), u.Data); err != nil {
			return false, err
		}
		u.At += lag
		parts, chunks = append(parts, u.Part), append(chunks, []any{u.ID, 0, u.Data})
	}
	err = s.transact(ctx, func(t *transaction) {
		t.announce(parts...)
		t.insert(string(partChunks)+" (owner, sequence, data)", chunks)
	})
	if isServerError(err, duplicateKey) || IsBadValue(err) {
		return false, nil
	}
	return err == nil, err
}

// subjectOf is what a seal is made for: all that decides who may see the data.
func subjectOf(cluster string, job, uid uint32) string {
	return fmt.Sprintf("%d %d %s", job, uid, cluster)
}

func partFields(p *Part) []any { return []any{&p.ID, &p.Cluster, &p.JobID, &p.UID, &p.Node, &p.At} }

func (t *transaction) announce(parts ...Part) {
	var values []any
	for _, part := range parts {
		values = append(values, partFields(&part)...)
	}
	t.exec("INSERT INTO commprof_part (id, cluster, job_id, uid, node, at, received) VALUES "+
		repeated("(?, ?, ?, ?, ?, ?, UNIX_TIMESTAMP())", len(parts)), values...)
}

// PendingJobs lists the cluster's jobs that have unmerged parts.
func (s *Store) PendingJobs(ctx context.Context, cluster string) ([]PendingJob, error) {
	return query(ctx, s, func(job *PendingJob) []any { return []any{&job.JobID, &job.UID, &job.Parts, &job.Idle} },
		`SELECT job_id, uid, COUNT(*), (UNIX_TIMESTAMP() - MAX(received)) * 1000000000 FROM commprof_part
		 WHERE run_id IS NULL AND cluster = ? GROUP BY job_id, uid`, cluster)
}

// PendingParts lists a job's unmerged parts, oldest first.
func (s *Store) PendingParts(ctx context.Context, cluster string, job JobKey) ([]Part, error) {
	return query(ctx, s, partFields, `SELECT id, cluster, job_id, uid, node, at FROM commprof_part
		 WHERE run_id IS NULL AND cluster = ? AND job_id = ? AND uid = ? ORDER BY at, id`, cluster, job.JobID, job.UID)
}

// ReadPart returns an unmerged part's encoded profile. The error may be seal.ErrNoKey or seal.ErrDamaged.
func (s *Store) ReadPart(ctx context.Context, part Part) ([]byte, error) {
	data, err := partChunks.read(ctx, s, part.ID, profile.MostPartBytes+profile.MostPartTraceBytes+seal.Overhead)
	if err != nil {
		return nil, err
	}
	return s.database.Keys().Open(subjectOf(part.Cluster, part.JobID, part.UID), data)
}

// SetAside stops parts from being offered for merging, but keeps their data.
func (s *Store) SetAside(ctx context.Context, parts []Part) error {
	for _, part := range parts {
		if err := s.exec(ctx, "UPDATE commprof_part SET run_id = 0 WHERE id = ?", part.ID); err != nil {
			return err
		}
	}
	return nil
}

// consume marks parts as merged into a run, and deletes their data.
func (t *transaction) consume(parts []Part, run Run) {
	ids := make([]any, len(parts))
	for i, part := range parts {
		ids[i] = part.ID
	}
	changed := t.execIn("UPDATE commprof_part FORCE INDEX (PRIMARY) SET run_id = ? WHERE run_id IS NULL AND id IN ", ids, run.ID)
	if t.err == nil && changed != int64(len(ids)) {
		t.err = errors.New("another server has merged this job; run only one for each cluster")
	}
	t.execIn("DELETE chunk FROM commprof_part_chunk AS chunk FORCE INDEX (PRIMARY) WHERE owner IN ", ids)
}

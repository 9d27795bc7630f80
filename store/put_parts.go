package store

import (
	"context"
	"database/sql"
	"strings"
)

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

// PutParts stores small parts in two statements. It returns false if PutPart must take them one by one, because
// one was stored before or is refused.
func (s *Store) PutParts(ctx context.Context, uploads []Upload) (stored bool, err error) {
	var parts, chunks []any
	for _, u := range uploads {
		parts, chunks = append(parts, u.ID, u.Cluster, u.JobID, u.UID, u.Node, u.At), append(chunks, u.ID, u.Data)
	}
	rows := func(row string) string { return row + strings.Repeat(", "+row, len(uploads)-1) }
	err = s.transaction(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx,
			"INSERT INTO commprof_part (id, cluster, job_id, uid, node, at, received) VALUES "+rows("(?, ?, ?, ?, ?, ?, UNIX_TIMESTAMP())"), parts...); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, "INSERT INTO "+string(partChunks)+" (owner, sequence, data) VALUES "+rows("(?, 0, ?)"), chunks...)
		return err
	})
	if isServerError(err, duplicateKey) || IsPoison(err) {
		return false, nil
	}
	return err == nil, err
}

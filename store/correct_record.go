package store

import (
	"context"
	"database/sql"

	"commprof/analysis/centre"
)

// PutRecord stores a record that has no profile behind it, in place of any earlier one of the same run.
func (s *Store) PutRecord(ctx context.Context, record centre.Record) error {
	return s.transaction(ctx, func(tx *sql.Tx) error { return putRecord(ctx, tx, record) })
}

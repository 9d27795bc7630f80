package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
)

func (s *Store) exec(ctx context.Context, statement string, arguments ...any) error {
	_, err := s.db.ExecContext(ctx, statement, arguments...)
	return err
}

// scalar reads a query's one value.
func scalar[Value any](ctx context.Context, s *Store, statement string, arguments ...any) (value Value, err error) {
	err = s.db.QueryRowContext(ctx, statement, arguments...).Scan(&value)
	return value, err
}

// query collects every row, through a function that names a row's fields in column order.
func query[Row any](ctx context.Context, s *Store, fields func(*Row) []any, statement string, arguments ...any) (all []Row, err error) {
	var row Row
	if err := s.stream(ctx, fields(&row), func() error { all = append(all, row); return nil }, statement, arguments...); err != nil {
		return nil, err
	}
	return all, nil
}

// stream scans each row into the same fields.
func (s *Store) stream(ctx context.Context, fields []any, visit func() error, statement string, arguments ...any) error {
	rows, err := s.db.QueryContext(ctx, statement, arguments...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for i, field := range fields {
		if number, isFloat := field.(*float64); isFloat {
			fields[i] = (*double)(number)
		}
	}
	for rows.Next() {
		if err := rows.Scan(fields...); err != nil {
			return err
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// double spares database/sql's reflection, for the columns that most of a record is.
type double float64

func (d *double) Scan(value any) error {
	if number, ok := value.(float64); ok {
		*d = double(number)
		return nil
	}
	var converted sql.NullFloat64
	err := converted.Scan(value)
	*d = double(converted.Float64)
	return err
}

// transaction keeps its first error, and runs no statement after it.
type transaction struct {
	ctx context.Context
	tx  *sql.Tx
	err error
}

// transact commits all that work does, or nothing.
func (s *Store) transact(ctx context.Context, work func(*transaction)) error {
	return transactOn(ctx, s.db, work)
}

// beginner is a pool, or one of its connections.
type beginner interface {
	BeginTx(context.Context, *sql.TxOptions) (*sql.Tx, error)
}

func transactOn(ctx context.Context, on beginner, work func(*transaction)) error {
	tx, err := on.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	t := &transaction{ctx: ctx, tx: tx}
	if work(t); t.err != nil {
		_ = tx.Rollback()
		return t.err
	}
	return tx.Commit()
}

// exec returns the number of rows that changed, and the id of one that was added.
func (t *transaction) exec(statement string, arguments ...any) (changed, added int64) {
	if t.err != nil {
		return 0, 0
	}
	var outcome sql.Result
	if outcome, t.err = t.tx.ExecContext(t.ctx, statement, arguments...); t.err == nil {
		changed, _ = outcome.RowsAffected() // the driver has both without asking, and never fails
		added, _ = outcome.LastInsertId()
	}
	return changed, added
}

// scan reads one row, and reports whether there was one.
func (t *transaction) scan(fields []any, statement string, arguments ...any) bool {
	if t.err != nil {
		return false
	}
	err := t.tx.QueryRowContext(t.ctx, statement, arguments...).Scan(fields...)
	if !errors.Is(err, sql.ErrNoRows) {
		t.err = err
	}
	return err == nil
}

const rowsPerStatement = 500

// execIn ends the statement with a list of ids, a batch at a time.
func (t *transaction) execIn(statement string, ids []any, arguments ...any) (changed int64) {
	for batch := range slices.Chunk(ids, rowsPerStatement) {
		count, _ := t.exec(statement+placeholders(batch), slices.Concat(arguments, batch)...)
		changed += count
	}
	return changed
}

func (t *transaction) insert(target string, rows [][]any) {
	for batch := range slices.Chunk(rows, rowsPerStatement) {
		t.exec("INSERT INTO "+target+" VALUES "+repeated(placeholders(batch[0]), len(batch)), slices.Concat(batch...)...)
	}
}

func repeated(text string, count int) string { return text + strings.Repeat(","+text, count-1) }

func placeholders(values []any) string { return "(" + repeated("?", len(values)) + ")" }

func listOf[Value any](values []Value) []any {
	list := make([]any, len(values))
	for i, value := range values {
		list[i] = value
	}
	return list
}

package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"commprof/internal/config"
)

// liveSuffix makes the names of the schema and of the account that etc/grants.sql provides for writes that bypass the binary log.
// That schema has twins of commprof_snapshot and commprof_heartbeat. The logged ones serve where it cannot.
const liveSuffix = "_live"

// ErrLogged marks a database that does not let live data bypass its binary log.
var ErrLogged = errors.New("live data cannot bypass the binary log")

func (s *Store) inLiveSchema(name string) string {
	return "`" + s.database.Name + liveSuffix + "`." + name
}

// unlogged is transact for the live schema's procedures. The connection would log nothing again, so it ends with the work.
func (s *Store) unlogged(ctx context.Context, work func(*transaction)) error {
	connection, err := s.db.Conn(ctx)
	if err == nil {
		defer func() { _ = connection.Raw(func(any) error { return driver.ErrBadConn }) }()
		if _, err = connection.ExecContext(ctx, "CALL "+s.inLiveSchema("stop_logging()")); err == nil {
			err = transactOn(ctx, connection, work)
		}
	}
	if IsDenied(err) || isServerError(err, noSuchTable, rightDenied, signalled) {
		return fmt.Errorf("%w: %w", ErrLogged, err)
	}
	return err
}

// queryBoth reads a table and its twin, if there is one. The statement has %s for the table.
func queryBoth[Row any](ctx context.Context, s *Store, fields func(*Row) []any, statement, table string, arguments ...any) ([]Row, error) {
	logged, err := query(ctx, s, fields, fmt.Sprintf(statement, table), arguments...)
	if err != nil {
		return nil, err
	}
	unlogged, err := queryTwin(ctx, s, fields, statement, table, arguments...)
	return append(unlogged, logged...), err
}

func queryTwin[Row any](ctx context.Context, s *Store, fields func(*Row) []any, statement, table string, arguments ...any) ([]Row, error) {
	rows, err := query(ctx, s, fields, fmt.Sprintf(statement, s.inLiveSchema(table)), arguments...)
	if isServerError(err, commandDenied, noSuchTable, noSuchSchema) {
		return nil, nil
	}
	return rows, err
}

// LogsChanges reports whether the database keeps a binary log.
func (s *Store) LogsChanges(ctx context.Context) (bool, error) {
	return scalar[bool](ctx, s, "SELECT @@log_bin")
}

// LiveWriter writes what a node overwrites all day. It holds a connection only for the length of a write.
type LiveWriter struct {
	Database    config.Database
	loggedUntil atomic.Int64 // in Unix seconds, so that a database's error log is not filled with refusals
}

// liveRow has the arguments of a procedure, which are the columns of its table in their order.
type liveRow struct {
	values    string
	arguments []any
}

// put adds rows to the table of snapshots or of heartbeats. They are made once the connection stands, as they tell the time.
func (w *LiveWriter) put(ctx context.Context, what string, rows func() []liveRow) error {
	write := func(t *transaction, statement string) {
		for _, row := range rows() {
			t.exec(statement+row.values, row.arguments...)
		}
	}
	refused := time.Now().Unix() < w.loggedUntil.Load()
	if !refused {
		err := w.unlogged(ctx, func(db *Store, t *transaction) { write(t, "CALL "+db.inLiveSchema("put_"+what)) })
		if !errors.Is(err, ErrLogged) {
			return err
		}
	}
	// REPLACE needs only INSERT and DELETE: on MariaDB an update would take SELECT.
	err := With(w.Database, w.Database.Collector, func(db *Store) error {
		return db.transact(ctx, func(t *transaction) { write(t, "REPLACE INTO commprof_"+what+" VALUES ") })
	})
	if err == nil && !refused {
		w.loggedUntil.Store(time.Now().Add(10 * time.Minute).Unix())
	}
	return err
}

// Check returns ErrLogged if writes would go to the binary log. It writes nothing.
func (w *LiveWriter) Check(ctx context.Context) error {
	return w.unlogged(ctx, func(*Store, *transaction) {})
}

// unlogged uses an account that can do nothing else. With the collector's, a node could add parts that replicas lack, and so stop them.
func (w *LiveWriter) unlogged(ctx context.Context, work func(*Store, *transaction)) error {
	account, noSchema := w.Database.Collector, w.Database
	account.User, noSchema.Name = account.User+liveSuffix, ""
	return With(noSchema, account, func(db *Store) error {
		db.database = w.Database
		return db.unlogged(ctx, func(t *transaction) { work(db, t) })
	})
}

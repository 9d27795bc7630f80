// Package store keeps profiles on the accounting MySQL server. No other package speaks SQL.
package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"commprof/internal/config"
	"commprof/internal/trust"
)

// chunkSize keeps every packet far below the server's default limit.
const chunkSize = 1 << 20

// Store is a pool of connections.
type Store struct {
	db *sql.DB
}

// Open prepares up to the given number of connections. None is made before the first query.
func Open(database config.Database, account config.Account, connections int) (*Store, error) {
	password, err := account.Password()
	if err != nil {
		return nil, err
	}
	settings := mysql.NewConfig()
	settings.User, settings.Passwd, settings.DBName = account.User, password, database.Name
	settings.Net, settings.Addr = "tcp", database.Address
	if strings.HasPrefix(database.Address, "/") {
		settings.Net = "unix"
	} else if database.TLS.On() {
		if settings.TLS, err = trust.Client(database.Address, database.TLS.CAFile); err != nil {
			return nil, err
		}
	}
	settings.Timeout, settings.ReadTimeout, settings.WriteTimeout = 10*time.Second, time.Minute, time.Minute
	settings.ParseTime, settings.Logger = true, &mysql.NopLogger{}
	connector, err := mysql.NewConnector(settings)
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	db.SetConnMaxIdleTime(time.Minute)
	return &Store{db}, nil
}

// With does some work over connections that end with it.
func With(database config.Database, account config.Account, work func(*Store) error) error {
	db, err := Open(database, account, 2)
	if err != nil {
		return err
	}
	defer db.Close()
	return work(db)
}

// Close ends the connections.
func (s *Store) Close() { _ = s.db.Close() }

// transaction commits if work succeeds.
func (s *Store) transaction(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback()
		return err
	}
	return tx.Commit()
}

// query collects every row, through a function that names a row's fields in column order.
func query[Row any](ctx context.Context, s *Store, fields func(*Row) []any, statement string, arguments ...any) ([]Row, error) {
	rows, err := s.db.QueryContext(ctx, statement, arguments...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var all []Row
	for rows.Next() {
		var row Row
		if err := rows.Scan(fields(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// chunkTable is the name of a table that holds blobs in pieces.
type chunkTable string

const (
	partChunks chunkTable = "commprof_part_chunk"
	runChunks  chunkTable = "commprof_run_chunk"
)

func (table chunkTable) write(ctx context.Context, tx *sql.Tx, owner any, data []byte) error {
	for sequence, chunk := range slices.Collect(slices.Chunk(data, chunkSize)) {
		if _, err := tx.ExecContext(ctx, "INSERT INTO "+string(table)+" (owner, sequence, data) VALUES (?, ?, ?)", owner, sequence, chunk); err != nil {
			return err
		}
	}
	return nil
}

// read stops as soon as it is past the most that decoding accepts, and leaves the refusal to that.
func (table chunkTable) read(ctx context.Context, s *Store, owner any, most int) ([]byte, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	const leastWeight = 256 // empty chunks take memory too
	var chunks [][]byte
	var chunk []byte
	err := s.stream(ctx, []any{&chunk}, func() error {
		chunks = append(chunks, chunk)
		if most -= max(leastWeight, len(chunk)); most < 0 {
			cancel() // or the driver would read the rest
			return context.Canceled
		}
		return nil
	}, "SELECT data FROM "+string(table)+" WHERE owner = ? ORDER BY sequence", owner)
	if most < 0 {
		err = nil
	}
	return slices.Concat(chunks...), err
}

func (table chunkTable) remove(ctx context.Context, tx *sql.Tx, owner any) error {
	_, err := tx.ExecContext(ctx, "DELETE FROM "+string(table)+" WHERE owner = ?", owner)
	return err
}

// Error numbers of the server.
const (
	duplicateKey  = 1062
	commandDenied = 1142
	noSuchTable   = 1146
)

func isServerError(err error, number uint16) bool {
	serverError, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && serverError.Number == number
}

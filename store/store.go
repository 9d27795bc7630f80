// Package store keeps profiles on the accounting MySQL server. No other package speaks SQL.
package store

import (
	"database/sql"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"commprof/internal/config"
	"commprof/internal/trust"
)

// Store is a pool of connections.
type Store struct {
	db       *sql.DB
	database config.Database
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
	return &Store{db, database}, nil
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

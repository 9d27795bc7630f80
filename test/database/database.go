// Package database starts a throwaway database, and fills it with the records of an invented centre.
package database

import (
	"os"
	"path/filepath"
	"testing"

	"commprof/internal/config"
	"commprof/store"
	"commprof/test/mysqld"
)

// Cluster is the name in the settings and in the records.
const Cluster = "invented"

// Start runs a server on a socket until the test ends, and creates the tables.
// The settings reach it, and their Path is a file that says the same to a command.
func Start(tb testing.TB) (*config.Config, *store.Store) {
	tb.Helper()
	server := mysqld.Start(tb, "--skip-grant-tables")
	folder, socket := server.Folder, server.Socket
	path := filepath.Join(folder, "commprof.toml")
	check(tb, os.WriteFile(path,
		[]byte("cluster = '"+Cluster+"'\n[database]\naddress = '"+socket+"'\nname = 'test'\nserver_password_file = ''\n"+
			"[server]\nsocket = '"+filepath.Join(folder, "api")+"'\n"), 0o644))
	settings, err := config.Load(path)
	check(tb, err)
	db, err := store.Open(settings.Database, settings.Database.Server, 4)
	check(tb, err)
	tb.Cleanup(db.Close)
	_, _, err = db.Migrate(tb.Context())
	check(tb, err)
	return settings, db
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

//go:embed migrations/*.sql
var migrations embed.FS

const versionTable = "commprof_schema_version"

// ErrWrongSchema marks a schema that this program must not use, as opposed to a database that is away.
var ErrWrongSchema = errors.New("wrong database schema")

// ErrOldSchema is the ErrWrongSchema that Migrate mends.
var ErrOldSchema = fmt.Errorf("%w", ErrWrongSchema)

func migrationFiles() []string {
	files, _ := fs.Glob(migrations, "migrations/*.sql")
	return files
}

// SchemaVersion is the one that this program needs. Migrations are numbered from 1, without gaps.
func SchemaVersion() int { return len(migrationFiles()) }

func (s *Store) migrator() (*goose.Provider, error) {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return nil, err
	}
	return goose.NewProvider(goose.DialectMySQL, s.db, files, goose.WithTableName(versionTable), goose.WithDisableGlobalRegistry(true))
}

// versions returns the schema's version, 0 if there is none, and the one that this program needs.
func (s *Store) versions(ctx context.Context, migrator *goose.Provider) (found, needed int64, err error) {
	sources := migrator.ListSources()
	needed = sources[len(sources)-1].Version
	err = s.db.QueryRowContext(ctx, "SELECT COALESCE(MAX(version_id), 0) FROM "+versionTable).Scan(&found)
	if isServerError(err, noSuchTable) {
		err = nil
	}
	if found > needed {
		err = fmt.Errorf("%w: it has version %d, and this commprof knows up to %d; use a newer commprof", ErrWrongSchema, found, needed)
	}
	return found, needed, err
}

// Migrate brings the schema up to date, and returns its version before and after.
func (s *Store) Migrate(ctx context.Context) (from, to int64, err error) {
	migrator, err := s.migrator()
	if err != nil {
		return 0, 0, err
	}
	if from, to, err = s.versions(ctx, migrator); err == nil {
		_, err = migrator.Up(ctx)
	}
	if isServerError(err, commandDenied) {
		err = fmt.Errorf("%w; run `commprof setup`, or this release's grants.sql, and then try again", err)
	}
	return from, to, err
}

// CheckSchema returns an error unless the schema is up to date.
func (s *Store) CheckSchema(ctx context.Context) error {
	migrator, err := s.migrator()
	if err != nil {
		return err
	}
	found, needed, err := s.versions(ctx, migrator)
	if err == nil && found < needed {
		err = fmt.Errorf("%w: it has version %d and needs %d; run `commprof db migrate`", ErrOldSchema, found, needed)
	}
	return err
}

package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"regexp"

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

// inMigrations finds every match of an expression, oldest first.
func inMigrations(expression string) (matches [][]string) {
	for _, file := range migrationFiles() {
		text, _ := fs.ReadFile(migrations, file)
		matches = append(matches, regexp.MustCompile(expression).FindAllStringSubmatch(string(text), -1)...)
	}
	return matches
}

// SchemaVersion is the one that this program needs. Migrations are numbered from 1, without gaps.
func SchemaVersion() int { return len(migrationFiles()) }

// version returns the schema's, 0 if there is none, and an error if it is too new.
func (s *Store) version(ctx context.Context) (int, error) {
	found, err := scalar[int](ctx, s, "SELECT COALESCE(MAX(version_id), 0) FROM "+versionTable)
	if isServerError(err, noSuchTable) {
		err = nil
	} else if found > SchemaVersion() {
		err = fmt.Errorf("%w: it has version %d, and this commprof knows up to %d; use a newer commprof",
			ErrWrongSchema, found, SchemaVersion())
	}
	return found, err
}

// Migrate brings the schema up to date, and returns its version before and after.
func (s *Store) Migrate(ctx context.Context) (from, to int64, err error) {
	files, _ := fs.Sub(migrations, "migrations")
	migrator, err := goose.NewProvider(goose.DialectMySQL, s.db, files,
		goose.WithTableName(versionTable), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return 0, 0, err
	}
	found, err := s.version(ctx)
	if err == nil {
		_, err = migrator.Up(ctx)
	}
	if isServerError(err, commandDenied) {
		err = fmt.Errorf("%w; run `commprof setup`, and then try again", err)
	}
	return int64(found), int64(SchemaVersion()), err
}

// CheckSchema returns an error unless the schema is up to date.
func (s *Store) CheckSchema(ctx context.Context) error {
	found, err := s.version(ctx)
	if err == nil && found < SchemaVersion() {
		err = fmt.Errorf("%w: it has version %d and needs %d; run `commprof db migrate`", ErrOldSchema, found, SchemaVersion())
	}
	return err
}

// Package database does what the commands need that hold the server's own account, and so see everyone's jobs.
package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
	"time"

	"commprof/internal/config"
	"commprof/internal/words"
	"commprof/server"
	"commprof/store"
	"commprof/xdmod/feed"
)

// Migration is the schema's version before and after.
type Migration struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

func (m Migration) String() string {
	if m.From == m.To {
		return fmt.Sprintf("The schema is up to date, at version %d.\n", m.To)
	}
	return fmt.Sprintf("The schema went from version %d to %d.\n", m.From, m.To)
}

// Migrate creates the tables, or brings them up to date.
func Migrate(ctx context.Context, settings *config.Config) (m Migration, err error) {
	err = store.With(settings.Database, settings.Database.Server, func(db *store.Store) (err error) {
		m.From, m.To, err = db.Migrate(ctx)
		return err
	})
	return m, inSchema(settings, err)
}

// withRecords does some work on the cluster's tables, if they are up to date.
func withRecords(ctx context.Context, settings *config.Config, work func(*store.Store) error) error {
	if err := settings.RequireCluster(); err != nil {
		return err
	}
	if _, err := settings.Database.Server.Password(); errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("the database holds everyone's jobs, so only root and the server's user may do this (%w)", err)
	}
	return store.With(settings.Database, settings.Database.Server, func(db *store.Store) error {
		if err := db.CheckSchema(ctx); err != nil {
			return inSchema(settings, err)
		}
		return work(db)
	})
}

// Rebuild remakes the record of each run that ended at or after a time, and counts them. A server may run meanwhile.
func Rebuild(ctx context.Context, settings *config.Config, endFrom time.Time, log *slog.Logger) (count int, err error) {
	err = withRecords(ctx, settings, func(db *store.Store) (err error) {
		if count, err = server.Rebuild(ctx, settings, db, endFrom, log); err != nil {
			return fmt.Errorf("after %s: %w", words.Counted(count, "record"), err)
		}
		return nil
	})
	return count, err
}

// Export writes XDMoD's feed into a folder.
func Export(ctx context.Context, settings *config.Config, folder string) (result feed.Result, err error) {
	whole, err := filepath.Abs(folder)
	if err != nil {
		return result, err
	}
	err = withRecords(ctx, settings, func(db *store.Store) (err error) {
		if result, err = exportTo(folder, settings, db).Run(ctx); err == nil {
			err = db.NoteFeed(ctx, settings.Cluster, whole)
		}
		if _, isOfFile := errors.AsType[*fs.PathError](err); isOfFile {
			return err
		}
		return inSchema(settings, err)
	})
	return result, err
}

func exportTo(folder string, settings *config.Config, db *store.Store) feed.Export {
	return feed.Export{Source: db, Cluster: settings.Cluster, Resource: cmp.Or(settings.XDMoD.Resource, settings.Cluster), Folder: folder}
}

func inSchema(settings *config.Config, err error) error {
	if err != nil {
		return fmt.Errorf("schema %s at %s: %w", settings.Database.Name, settings.Database.Address, err)
	}
	return nil
}

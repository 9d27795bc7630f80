package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/spf13/cobra"

	"commprof/analysis/centre"
	"commprof/internal/config"
	"commprof/internal/monitor"
	"commprof/internal/words"
	"commprof/server"
	"commprof/store"
)

func databaseCommand(load loadConfig) *cobra.Command {
	group := &cobra.Command{
		Use: "db", Short: "Manage commprof's tables on the accounting database server", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	group.AddCommand(migrateCommand(load), rebuildCommand(load))
	return group
}

func migrateCommand(load loadConfig) *cobra.Command {
	var out output
	command := &cobra.Command{
		Use: "migrate", Short: "Create the tables, or bring them up to date", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			settings, err := load()
			if err != nil {
				return err
			}
			var from, to int64
			if err := store.With(settings.Database, settings.Database.Server, func(db *store.Store) (err error) {
				from, to, err = db.Migrate(command.Context())
				return err
			}); err != nil {
				return inSchema(settings, err)
			}
			text := fmt.Sprintf("The schema went from version %d to %d.\n", from, to)
			if from == to {
				text = fmt.Sprintf("The schema is up to date, at version %d.\n", to)
			}
			return out.printText(command, map[string]int64{"from": from, "to": to}, text)
		},
	}
	out.addFormat(command)
	return command
}

func rebuildCommand(load loadConfig) *cobra.Command {
	var out output
	var since string
	command := &cobra.Command{
		Use: "rebuild", Short: "Remake the records behind summaries from the stored profiles, with today's patterns and thresholds", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			period, err := centre.ParsePeriod(since, "", time.Now())
			if err != nil {
				return err
			}
			settings, db, err := openRecords(command.Context(), load)
			if err != nil {
				return err
			}
			defer db.Close()
			log := monitor.NewLog(command.ErrOrStderr(), settings.Log)
			count, err := server.NewRecorder(settings, db, log).Rebuild(command.Context(), period.From)
			if err != nil {
				return fmt.Errorf("after %s: %w", words.Counted(count, "record"), err)
			}
			return out.printText(command, map[string]int{"records": count}, "Rebuilt "+words.Counted(count, "record")+".\n")
		},
	}
	command.Flags().StringVar(&since, "since", "1970", "only the jobs that ended on or after this `DAY`, given as for a summary")
	out.addFormat(command)
	return command
}

// openRecords opens the cluster's database as the server does, if its schema is up to date.
func openRecords(ctx context.Context, load loadConfig) (*config.Config, *store.Store, error) {
	settings, err := load()
	if err == nil {
		err = settings.RequireCluster()
	}
	if err != nil {
		return nil, nil, err
	}
	db, err := store.Open(settings.Database, settings.Database.Server, 2)
	if errors.Is(err, fs.ErrPermission) {
		return nil, nil, fmt.Errorf("the database holds everyone's jobs, so only root and the server's user may do this (%w)", err)
	} else if err != nil {
		return nil, nil, err
	}
	if err := db.CheckSchema(ctx); err != nil {
		db.Close()
		return nil, nil, inSchema(settings, err)
	}
	return settings, db, nil
}

func inSchema(settings *config.Config, err error) error {
	return fmt.Errorf("schema %s at %s: %w", settings.Database.Name, settings.Database.Address, err)
}

package main

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"commprof/internal/store"
)

func databaseCommand(load loadConfig) *cobra.Command {
	group := &cobra.Command{
		Use: "db", Short: "Manage commprof's tables on the accounting database server", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	group.AddCommand(migrateCommand(load))
	return group
}

func migrateCommand(load loadConfig) *cobra.Command {
	var format string
	command := &cobra.Command{
		Use: "migrate", Short: "Create the tables, or bring them up to date", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if format != "text" && format != "json" {
				return fmt.Errorf("unknown format %q; the formats are text and json", format)
			}
			settings, err := load()
			if err != nil {
				return err
			}
			db, err := store.Open(settings.Database, settings.Database.Server, 2)
			if err != nil {
				return err
			}
			defer db.Close()
			from, to, err := db.Migrate(command.Context())
			out := command.OutOrStdout()
			switch {
			case err != nil:
				err = fmt.Errorf("schema %s at %s: %w", settings.Database.Name, settings.Database.Address, err)
			case format == "json":
				err = json.NewEncoder(out).Encode(map[string]int64{"from": from, "to": to})
			case from == to:
				_, err = fmt.Fprintf(out, "The schema is up to date, at version %d.\n", to)
			default:
				_, err = fmt.Fprintf(out, "The schema went from version %d to %d.\n", from, to)
			}
			return err
		},
	}
	command.Flags().StringVar(&format, "format", "text", "`FORMAT`: text or json")
	return command
}

package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"commprof/admin/database"
	"commprof/analysis/centre"
	"commprof/internal/config"
	"commprof/internal/monitor"
	"commprof/internal/words"
)

func databaseCommand(load loadConfig) *cobra.Command {
	group := &cobra.Command{
		Use: "db", Short: "Manage commprof's tables on the accounting database server", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	group.AddCommand(migrateCommand(load), rebuildCommand(load), deleteCommand(load))
	return group
}

// textWork returns a result for JSON, and the same as text.
type textWork func(*cobra.Command, *config.Config) (result any, text string, err error)

// textCommand takes no arguments, and answers in a few lines of text or as JSON.
func textCommand(load loadConfig, use, short string, work textWork) *cobra.Command {
	var out output
	command := &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			settings, err := load()
			if err != nil {
				return err
			}
			result, text, err := work(command, settings)
			if err != nil {
				return err
			}
			return out.printText(command, result, text)
		},
	}
	out.addFormat(command)
	return command
}

func migrateCommand(load loadConfig) *cobra.Command {
	const short = "Create the tables, or bring them up to date"
	return textCommand(load, "migrate", short, func(command *cobra.Command, settings *config.Config) (any, string, error) {
		migration, err := database.Migrate(command.Context(), settings)
		return migration, migration.String(), err
	})
}

func rebuildCommand(load loadConfig) *cobra.Command {
	const short = "Remake the records behind summaries from the stored profiles, with today's patterns and thresholds"
	var since string
	command := textCommand(load, "rebuild", short, func(command *cobra.Command, settings *config.Config) (any, string, error) {
		period, err := centre.ParsePeriod(since, "", time.Now())
		if err != nil {
			return nil, "", err
		}
		count, err := database.Rebuild(command.Context(), settings, period.From, monitor.NewLog(command.ErrOrStderr(), settings.Log))
		return map[string]int{"records": count}, "Rebuilt " + words.Counted(count, "record") + ".\n", err
	})
	command.Flags().StringVar(&since, "since", "1970", "only the jobs that ended on or after this `DAY`, given as for a summary")
	return command
}

func deleteCommand(load loadConfig) *cobra.Command {
	const short = "Delete jobs, or all of a user's, from every table and from XDMoD's feed"
	var choice database.Choice
	command := textCommand(load, "delete [JOBID...]", short, func(command *cobra.Command, settings *config.Config) (any, string, error) {
		// An empty variable in a script must not widen the choice.
		if choice.Jobs = command.Flags().Args(); command.Flags().Changed("user") && choice.User == "" {
			return nil, "", errors.New("--user needs a name or a numeric id")
		}
		result, err := database.Delete(command.Context(), settings, choice)
		return result, result.String(), err
	})
	command.Args = cobra.ArbitraryArgs
	command.Example = `  commprof db delete 1234                  lists what would go
  commprof db delete 1234 1240_7 --yes     all runs of a job or a whole array, and one task
  commprof db delete --user alice --yes`
	command.Flags().StringVarP(&choice.User, "user", "u", "",
		"all jobs of this `USER`, by name or numeric id, even if the account is gone; with JOBID, only that user's")
	command.Flags().BoolVarP(&choice.Confirmed, "yes", "y", false, "delete them; without it they are only listed")
	return command
}

package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"commprof/collector"
	"commprof/internal/config"
	"commprof/internal/monitor"
	"commprof/server"
	"commprof/server/api"
)

func collectorCommand(load loadConfig) *cobra.Command {
	return daemon("collector", "Run a compute node's daemon, which sends ranks' counters to the database", load,
		func(ctx context.Context, settings *config.Config, log *slog.Logger) error {
			return collector.Serve(ctx, settings, symbolsHelper(), log)
		})
}

func serverCommand(load loadConfig) *cobra.Command {
	return daemon("server", "Run the cluster's daemon, which merges, mails and answers queries", load, server.Run)
}

func relayCommand(load loadConfig) *cobra.Command {
	return daemon("relay", "Run a daemon that vouches for users on a host with neither MUNGE nor sackd", load, api.Relay)
}

// daemon runs in the foreground, logs to standard error, and stops cleanly on SIGTERM or SIGINT.
func daemon(name, summary string, load loadConfig, run func(context.Context, *config.Config, *slog.Logger) error) *cobra.Command {
	return &cobra.Command{
		Use: name, Short: summary, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			settings, err := load()
			if err != nil {
				return err
			}
			if err := settings.RequireCluster(); err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(command.Context(), syscall.SIGTERM, syscall.SIGINT)
			defer stop()
			defer context.AfterFunc(ctx, stop)() // a second signal ends it at once
			log := monitor.NewLog(os.Stderr, settings.Log)
			if err := run(ctx, settings, log); err != nil {
				return err
			}
			log.Info("stopped")
			return nil
		},
	}
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"commprof/admin/database"
	"commprof/internal/config"
	"commprof/xdmod"
)

func xdmodCommand(load loadConfig) *cobra.Command {
	group := &cobra.Command{
		Use: "xdmod", Short: "Show the centre's MPI figures in Open XDMoD", Args: cobra.NoArgs,
		Example: `  commprof xdmod install          once, as root on XDMoD's host
  commprof xdmod export -o DIR    daily, on the server's host
  commprof xdmod ingest -i DIR    daily, on XDMoD's host, after xdmod-ingestor`,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	group.AddCommand(xdmodExportCommand(load), installCommand(load), uninstallCommand(load), ingestCommand(load))
	return group
}

func xdmodExportCommand(load loadConfig) *cobra.Command {
	const short = "Write the feed: one JSON Lines file a day, up to and including today"
	var folder string
	command := textCommand(load, "export -o DIR", short, func(command *cobra.Command, settings *config.Config) (any, string, error) {
		if folder == "" {
			return nil, "", errors.New("name the feed's folder with -o DIR")
		}
		result, err := database.Export(command.Context(), settings, folder)
		var text strings.Builder
		for _, file := range result.Written {
			fmt.Fprintf(&text, "%s  jobs: %d\n", file.Name, file.Jobs)
		}
		fmt.Fprintf(&text, "Files in %s: %d written, %d unchanged.\n", folder, len(result.Written), result.Unchanged)
		return result, text.String(), err
	})
	command.Flags().StringVarP(&folder, "output", "o", "", "the `DIR` of the feed")
	return command
}

// siteCommand is a command that runs on XDMoD's host.
func siteCommand(load loadConfig, use, short string, work func(context.Context, xdmod.Site) (any, string, error)) *cobra.Command {
	var home string
	command := textCommand(load, use, short, func(command *cobra.Command, settings *config.Config) (any, string, error) {
		site, err := xdmod.Find(cmp.Or(home, settings.XDMoD.Home))
		if err != nil {
			return nil, "", err
		}
		ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		handOverLogs := site.WatchLogs()
		result, text, err := work(ctx, site)
		if err := handOverLogs(); err != nil {
			command.PrintErrln("XDMoD's account may be unable to write a new log:", err)
		}
		return result, text, err
	})
	command.Flags().StringVar(&home, "home", "",
		"the `PREFIX` of a source install of XDMoD (default: xdmod.home, else the RPM's folders, else /opt/xdmod)")
	return command
}

func installCommand(load loadConfig) *cobra.Command {
	const short = "Add the MPIComm realm to XDMoD, or bring it up to date"
	return siteCommand(load, "install", short, func(ctx context.Context, site xdmod.Site) (any, string, error) {
		text := "The MPIComm realm is installed in " + site.Config + ". `commprof xdmod ingest` fills it.\n" + site.EditsNote()
		return site, text, site.Install(ctx)
	})
}

func uninstallCommand(load loadConfig) *cobra.Command {
	const short = "Remove the MPIComm realm from XDMoD"
	var drop bool
	command := siteCommand(load, "uninstall", short, func(ctx context.Context, site xdmod.Site) (any, string, error) {
		note := site.EditsNote()
		result, err := site.Uninstall(ctx, drop)
		return result, result.String() + note, err
	})
	command.Flags().BoolVar(&drop, "drop-data", false, "also delete the realm's tables")
	return command
}

func ingestCommand(load loadConfig) *cobra.Command {
	const short = "Load the feed into XDMoD and aggregate it"
	var folder string
	var rebuild bool
	command := siteCommand(load, "ingest -i DIR", short, func(ctx context.Context, site xdmod.Site) (any, string, error) {
		if folder == "" {
			return nil, "", errors.New("name the feed's folder with -i DIR")
		}
		result, err := site.Ingest(ctx, folder, rebuild)
		return result, result.String(), err
	})
	command.Flags().StringVarP(&folder, "input", "i", "", "the `DIR` that the export wrote")
	command.Flags().BoolVar(&rebuild, "rebuild", false, "match and aggregate everything anew, as after XDMoD's jobs were truncated")
	return command
}

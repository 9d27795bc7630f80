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

// siteWork returns a result for JSON, and the same as text.
type siteWork func(context.Context, xdmod.Site) (result any, text string, err error)

// siteCommand is a command that runs on XDMoD's host.
func siteCommand(load loadConfig, use, short string, work siteWork) *cobra.Command {
	var home string
	var out output
	command := &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			settings, err := load()
			if err != nil {
				return err
			}
			site, err := xdmod.Find(cmp.Or(home, settings.XDMoD.Home))
			if err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			handOverLogs := site.WatchLogs()
			result, text, err := work(ctx, site)
			if err := handOverLogs(); err != nil {
				command.PrintErrln("XDMoD's account may be unable to write a new log:", err)
			}
			if err != nil {
				return err
			}
			return out.printText(command, result, text)
		},
	}
	command.Flags().StringVar(&home, "home", "", "the `PREFIX` of a source install of XDMoD (default: xdmod.home, else the RPM's folders, else /opt/xdmod)")
	out.addFormat(command)
	return command
}

func installCommand(load loadConfig) *cobra.Command {
	return siteCommand(load, "install", "Add the MPIComm realm to XDMoD, or bring it up to date", func(ctx context.Context, site xdmod.Site) (any, string, error) {
		return site, fmt.Sprintf("The MPIComm realm is installed in %s. `commprof xdmod ingest` fills it.\n", site.Config), site.Install(ctx)
	})
}

func uninstallCommand(load loadConfig) *cobra.Command {
	var drop bool
	command := siteCommand(load, "uninstall", "Remove the MPIComm realm from XDMoD", func(ctx context.Context, site xdmod.Site) (any, string, error) {
		installed, err := site.IsInstalled()
		if err != nil {
			return nil, "", err
		}
		data := "kept; --drop-data deletes it"
		if drop {
			data = "deleted"
		}
		text := fmt.Sprintf("The MPIComm realm is removed from %s. Its data is %s.\n", site.Config, data)
		if !installed {
			text = fmt.Sprintf("The MPIComm realm was not installed in %s. Any data of an earlier install is %s.\n", site.Config, data)
		}
		result := struct {
			xdmod.Site
			WasInstalled bool `json:"was_installed"`
			DataDropped  bool `json:"data_dropped"`
		}{site, installed, drop}
		return result, text, site.Uninstall(ctx, drop) // even so, for the access rules that a crash may have left
	})
	command.Flags().BoolVar(&drop, "drop-data", false, "also delete the realm's tables")
	return command
}

func ingestCommand(load loadConfig) *cobra.Command {
	var folder string
	var rebuild bool
	command := siteCommand(load, "ingest -i DIR", "Load the feed into XDMoD and aggregate it", func(ctx context.Context, site xdmod.Site) (any, string, error) {
		if folder == "" {
			return nil, "", errors.New("name the feed's folder with -i DIR")
		}
		result, err := site.Ingest(ctx, folder, rebuild)
		text := fmt.Sprintf("Files loaded: %d. Profiles whose job XDMoD knows: %d of %d.\n", len(result.Loaded), result.Matched, result.Profiles)
		if len(result.UnknownResources) > 0 {
			text += fmt.Sprintf("XDMoD has no resource %s. Set xdmod.resource to the name in its resources.json, export again, and ingest with --rebuild.\n",
				strings.Join(result.UnknownResources, " or "))
		}
		return result, text, err
	})
	command.Flags().StringVarP(&folder, "input", "i", "", "the `DIR` that the export wrote")
	command.Flags().BoolVar(&rebuild, "rebuild", false, "match and aggregate everything anew, as after XDMoD's jobs were truncated")
	return command
}

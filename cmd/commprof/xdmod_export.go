package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"commprof/xdmod/feed"
)

func xdmodExportCommand(load loadConfig) *cobra.Command {
	var folder string
	var out output
	command := &cobra.Command{
		Use: "export -o DIR", Short: "Write the feed: one JSON Lines file a day, up to and including today", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if folder == "" {
				return errors.New("name the feed's folder with -o DIR")
			}
			settings, db, err := openRecords(command.Context(), load)
			if err != nil {
				return err
			}
			defer db.Close()
			export := feed.Export{Source: db, Cluster: settings.Cluster, Resource: cmp.Or(settings.XDMoD.Resource, settings.Cluster), Folder: folder}
			result, err := export.Run(command.Context())
			if _, isOfFile := errors.AsType[*fs.PathError](err); err != nil && !isOfFile {
				return inSchema(settings, err)
			} else if err != nil {
				return err
			}
			var text strings.Builder
			for _, file := range result.Written {
				fmt.Fprintf(&text, "%s  jobs: %d\n", file.Name, file.Jobs)
			}
			fmt.Fprintf(&text, "Files in %s: %d written, %d unchanged.\n", folder, len(result.Written), result.Unchanged)
			return out.printText(command, result, text.String())
		},
	}
	command.Flags().StringVarP(&folder, "output", "o", "", "the `DIR` of the feed")
	out.addFormat(command)
	return command
}

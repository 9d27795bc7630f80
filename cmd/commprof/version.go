package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"commprof/analysis/centre"
	"commprof/analysis/summary"
	"commprof/internal/release"
	"commprof/probe/segment"
	"commprof/profile"
	"commprof/profile/trace"
	"commprof/store"
)

func versionCommand() *cobra.Command {
	var out output
	command := &cobra.Command{
		Use: "version", Short: "Show the release, its commit, and the versions of the formats that it writes", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			formats := map[string]int{}
			var text strings.Builder
			fmt.Fprintf(&text, "commprof %s\nCommit: %s\n\nFormats:\n", release.Version(), release.Commit())
			for _, f := range []struct {
				key, name string
				version   int
			}{
				{"profile", "profile and spool files", profile.FormatVersion},
				{"trace", "traces", trace.Format},
				{"database", "database schema", store.SchemaVersion()},
				{"segment", "ranks' segments", segment.Version},
				{"report", "a report's JSON", summary.Schema},
				{"summary", "a summary's JSON", centre.Schema},
			} {
				formats[f.key] = f.version
				fmt.Fprintf(&text, "  %-25s%d\n", f.name, f.version)
			}
			result := map[string]any{"version": release.Version(), "commit": release.Commit(), "formats": formats}
			return out.printText(command, result, text.String())
		},
	}
	out.addFormat(command)
	return command
}

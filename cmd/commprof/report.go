package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"commprof/internal/analysis/summary"
	"commprof/internal/api"
	"commprof/internal/local"
	"commprof/internal/profile"
	"commprof/report"
)

func reportCommand(load loadConfig) *cobra.Command {
	var formatName, output string
	command := &cobra.Command{
		Use:   "report JOBID|FILE|DIR",
		Short: "Show the report of one of your jobs, or of a saved profile",
		Example: `  commprof report 1234
  commprof report 1234 -o report.html
  commprof report profile.commprof --format json`,
		RunE: func(command *cobra.Command, arguments []string) (err error) {
			if len(arguments) != 1 {
				return errors.New("give one job id, profile file or folder, as in: commprof report 1234")
			}
			format := report.FormatOf(output)
			if command.Flags().Changed("format") {
				if format, err = report.ParseFormat(formatName); err != nil {
					return err
				}
			}
			found, err := findProfile(command.Context(), load, arguments[0])
			if err != nil {
				return err
			}
			content, err := report.Render(summary.Of(found), format)
			if err != nil {
				return err
			}
			return writeReport(content, format, output)
		},
	}
	command.Flags().StringVar(&formatName, "format", "", "`FORMAT`: text, json, html or pdf (default by the extension of -o, else text)")
	command.Flags().StringVarP(&output, "output", "o", "", "write to `FILE` instead of standard output")
	return command
}

// findProfile asks the server about a job id, even where a file or folder has that name, unless it holds a profile.
func findProfile(ctx context.Context, load loadConfig, name string) (*profile.Profile, error) {
	found, err := local.Load(name)
	if err == nil {
		return found, nil
	}
	if !api.IsJobID(name) {
		if errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("%q is not a job id, and there is no such file or folder", name)
		}
		return nil, err
	}
	settings, err := load()
	if err != nil {
		return nil, err
	}
	return api.Fetch(ctx, settings, name)
}

func writeReport(content []byte, format report.Format, path string) error {
	if path != "" && path != "-" {
		if isProfile(path) {
			return fmt.Errorf("%s is a profile, and the report would overwrite it", path)
		}
		return os.WriteFile(path, content, 0o666)
	}
	if _, err := unix.IoctlGetTermios(unix.Stdout, unix.TCGETS); err == nil && format == report.PDF {
		return errors.New("a terminal cannot show a PDF: add -o FILE")
	}
	_, err := os.Stdout.Write(content)
	return err
}

func isProfile(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	_, err := local.Load(path)
	return err == nil
}

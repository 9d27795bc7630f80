package main

import (
	"errors"

	"github.com/spf13/cobra"

	"commprof/analysis"
	"commprof/report"
)

func reportCommand(load loadConfig) *cobra.Command {
	var out output
	var full bool
	var run runFlag
	command := &cobra.Command{
		Use:   "report JOBID|FILE|DIR",
		Short: "Show the report of one of your jobs, or of a saved profile",
		Example: `  commprof report 1234
  commprof report 1234 --full
  commprof report 1234 -o report.html
  commprof report profile.commprof --format json`,
		RunE: func(command *cobra.Command, arguments []string) error {
			if len(arguments) != 1 {
				return errors.New("give one job id, profile file or folder, as in: commprof report 1234")
			}
			if err := out.check(); err != nil {
				return err
			}
			if full && out.format == report.Text {
				out.format = report.FullText
			}
			found, err := run.findProfile(command, load, arguments[0])
			if err != nil {
				return err
			}
			settings, err := load()
			if err != nil {
				return err
			}
			content, err := report.Render(analysis.Of(found, settings.Advice), out.format)
			if err != nil {
				return err
			}
			return out.path.write(command, content)
		},
	}
	out.addDrawn(command)
	command.Flags().BoolVar(&full, "full", false, "print every section as text, as the other formats always do")
	run.addTo(command)
	return command
}

package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"commprof/local/watch"
	"commprof/report"
	"commprof/report/view/top"
	"commprof/server/query"
)

func topCommand(load loadConfig) *cobra.Command {
	var out output
	var once bool
	command := &cobra.Command{
		Use:   "top JOBID",
		Short: "Watch a running job: where its ranks are now, and whether it hangs",
		Example: `  commprof top 1234
  commprof top 1234 --once
  commprof top 1234 --format json | jq .hung`,
		RunE: func(command *cobra.Command, arguments []string) error {
			if len(arguments) != 1 || !query.IsJobID(arguments[0]) {
				return errors.New("give one job id, as in: commprof top 1234")
			}
			settings, err := load()
			if err != nil {
				return err
			}
			view, width, err := watch.Job(command.Context(), settings, arguments[0], once || out.format == report.JSON)
			if err != nil {
				return err
			}
			return out.printText(command, view, strings.Join(top.Render(view, width, 0), "\n")+"\n")
		},
	}
	command.Flags().BoolVar(&once, "once", false, "print once and end, as when the output is not a terminal")
	out.addFormat(command)
	return command
}

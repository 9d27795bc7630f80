package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"commprof/analysis/centre"
	"commprof/report"
	"commprof/report/view/overview"
	"commprof/server/api"
)

type summaryFlags struct {
	output
	since, until, by string
	table            string
	top              int
}

func summaryCommand(load loadConfig) *cobra.Command {
	var given summaryFlags
	command := &cobra.Command{
		Use:   "summary",
		Short: "Sum up a period's jobs: your own, or for staff everyone's",
		Example: `  commprof summary
  commprof summary --since 7d --by account
  commprof summary --since 2026-03 --until 2026-03 -o march.html
  commprof summary --format csv --table nodes`,
		RunE: func(command *cobra.Command, arguments []string) error {
			if len(arguments) > 0 {
				return fmt.Errorf(`unexpected %q; put quotes around a value with spaces, as in --since "2 weeks"`, arguments[0])
			}
			query, err := given.query()
			if err != nil {
				return err
			}
			if err := given.checkOutput(); err != nil {
				return err
			}
			settings, err := load()
			if err != nil {
				return err
			}
			summary, err := api.FetchSummary(command.Context(), settings, query)
			if err != nil {
				return err
			}
			content, err := overview.Render(summary, given.format, given.top, cmp.Or(strings.ToLower(given.table), "groups"))
			if err != nil {
				return err
			}
			if given.format == report.CSV {
				command.PrintErr(overview.BesideCSV(summary))
			}
			return given.path.write(command, content)
		},
	}
	flags := command.Flags()
	flags.StringVar(&given.since, "since", "", "the first `DAY`, in UTC: a date, a month, or a span such as 7d (default: 30 days in all)")
	flags.StringVar(&given.until, "until", "", "the last `DAY`, which is included (default today)")
	flags.StringVar(&given.by, "by", string(centre.ByApplication),
		"`GROUP`: user, account, partition, application, library, pattern or finding")
	flags.StringVar(&given.table, "table", "", "the `TABLE` that CSV holds: "+overview.Tables+" (default groups)")
	flags.IntVar(&given.top, "top", 15, "show `N` rows of each table in text and HTML, or 0 for all")
	given.addFormatAndFile(command, report.Text, report.JSON, report.CSV, report.HTML)
	return command
}

func (f *summaryFlags) query() (query centre.Query, err error) {
	if query.Period, err = centre.ParsePeriod(f.since, f.until, time.Now()); err == nil {
		query.By, err = centre.ParseDimension(f.by)
	}
	return query, err
}

func (f *summaryFlags) checkOutput() error {
	switch err := f.check(); {
	case err != nil:
		return err
	case f.top < 0:
		return errors.New("--top takes a number of rows, or 0 for all")
	case f.table != "" && f.format != report.CSV:
		return errors.New("--table chooses what CSV holds; add --format csv")
	default:
		return nil
	}
}

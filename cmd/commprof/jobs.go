package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"commprof/analysis/centre"
	"commprof/internal/passwd"
	"commprof/report"
	"commprof/report/view/overview"
	"commprof/server/api"
)

type jobsFlags struct {
	output
	centre.JobFilter
	since, user string
}

func jobsCommand(load loadConfig) *cobra.Command {
	var given jobsFlags
	command := &cobra.Command{
		Use:   "jobs",
		Short: "List your profiled jobs, newest first",
		Example: `  commprof jobs
  commprof jobs --since 7d --limit 100
  commprof jobs --account physics          for its coordinators, and staff`,
		RunE: func(command *cobra.Command, arguments []string) error {
			if len(arguments) > 0 {
				return fmt.Errorf("unexpected %q; `commprof report JOBID` shows one job, and a value with spaces needs quotes",
					arguments[0])
			}
			if err := given.resolve(command.Context()); err != nil {
				return err
			}
			settings, err := load()
			if err != nil {
				return err
			}
			listing, err := api.FetchJobs(command.Context(), settings, given.JobFilter)
			if err != nil {
				return err
			}
			nameUsers(command.Context(), listing.Jobs)
			if given.format == report.JSON { // it holds the notes itself
				return given.printText(command, listing, "")
			}
			return given.printText(command, listing, overview.Jobs(listing.Jobs, given.JobFilter, time.Now()),
				overview.JobNotes(listing, given.JobFilter)...)
		},
	}
	flags := command.Flags()
	flags.StringVar(&given.since, "since", "", "only jobs that ran on or after this `DAY`, in UTC: a date, a month, or a span such as 7d")
	flags.IntVarP(&given.Limit, "limit", "n", 20, "show the newest `N`, or with 0 as many as a list can hold")
	flags.StringVarP(&given.user, "user", "u", "", "the jobs of this `USER`, if you may see them")
	flags.StringVarP(&given.Account, "account", "A", "", "the jobs of this Slurm `ACCOUNT` that you may see")
	flags.BoolVarP(&given.All, "all", "a", false, "all jobs that you may see")
	given.addFormat(command)
	return command
}

func (f *jobsFlags) resolve(ctx context.Context) error {
	if f.Limit = cmp.Or(f.Limit, centre.MostListed); f.Limit < 0 || f.Limit > centre.MostListed {
		return fmt.Errorf("--limit takes a number of jobs, up to %d", centre.MostListed)
	}
	if f.user != "" {
		uid, found := passwd.UID(ctx, f.user)
		if !found {
			return fmt.Errorf("--user %q: there is no such user; give one name or numeric id", f.user)
		}
		f.UID = &uid
	}
	period, err := centre.ParsePeriod(cmp.Or(f.since, "1970"), "", time.Now())
	f.Since = period.From
	return err
}

// nameUsers is for running jobs, which have no record yet to say.
func nameUsers(ctx context.Context, jobs []centre.ListedJob) {
	names := map[uint32]string{}
	for i, job := range jobs {
		if job.User == "" && names[job.UID] == "" {
			names[job.UID] = passwd.Name(ctx, job.UID)
		}
		jobs[i].User = cmp.Or(job.User, names[job.UID])
	}
}

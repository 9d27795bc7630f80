package main

import (
	"errors"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"commprof/admin/doctor"
	"commprof/report"
	"commprof/report/view/checks"
)

func doctorCommand(load loadConfig) *cobra.Command {
	var out output
	var withJob bool
	var job doctor.TestJob
	command := &cobra.Command{
		Use: "doctor [--job [-- SBATCH-OPTION...]]", Short: "Check each link from sbatch to the mail, and say how to mend it",
		Long: `Check each link from sbatch to the mail, and say how to mend it.

As root on the server's host it checks the whole cluster. Anywhere else it checks
that host. It exits with 1 if a check fails.`,
		Example: `  commprof doctor
  commprof doctor --job -- --partition=debug --mail-user=me@example.org`,
		RunE: func(command *cobra.Command, options []string) error {
			if len(options) > 0 && (!withJob || command.ArgsLenAtDash() != 0) {
				return errors.New("doctor takes only options for sbatch, as in: commprof doctor --job -- --partition=NAME")
			}
			settings, err := load()
			diagnosis, shown := doctor.Examine(command.Context(), settings, err), 0
			if withJob && err == nil {
				if out.format != report.JSON { // the job may take minutes
					_ = out.print(command, nil, checks.Document(diagnosis.Results))
					shown = len(diagnosis.Results)
				}
				ctx, stop := signal.NotifyContext(command.Context(), syscall.SIGTERM, syscall.SIGINT)
				defer stop()
				job.Settings, job.Options, job.Progress = settings, options, func(line string) { command.PrintErrln(line) }
				diagnosis.Add(job.Follow(ctx))
			}
			if err := out.print(command, diagnosis, checks.Document(diagnosis.Results[shown:])); err != nil || diagnosis.Healthy {
				return err
			}
			return errors.New("a check failed; its fix is above")
		},
	}
	command.Flags().BoolVar(&withJob, "job", false, "also submit a tiny job, and follow it to its mail")
	command.Flags().DurationVar(&job.Patience, "wait", 3*time.Minute, "how long to wait for that job's end, and then for its mail")
	out.addFormat(command)
	return command
}

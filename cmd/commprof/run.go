package main

import (
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"commprof/internal/options"
	"commprof/local"
)

func runCommand(load loadConfig) *cobra.Command {
	request := local.Request{Helper: symbolsHelper(), Log: os.Stderr}
	command := &cobra.Command{
		Use:   "run [-o DIR] [--with OPTIONS] -- COMMAND...",
		Short: "Profile a command, with no Slurm plugin, database or root",
		Long: `Run a command under the probe, and exit as it did. Its standard output stays its own.
The report goes to standard error, and to DIR as text, HTML and PDF beside the profile.`,
		Example: `  commprof run -- mpirun -n 4 ./app          on one node
  srun commprof run -o prof -- ./app         on several; then: commprof report prof`,
		DisableFlagsInUseLine: true,
		RunE: func(command *cobra.Command, words []string) error {
			if len(words) == 0 {
				return errors.New("give the command to profile, as in: commprof run -- mpirun -n 4 ./app")
			}
			settings, err := load()
			if err != nil {
				return err
			}
			request.Command, request.Settings = words, settings
			ending, err := local.Run(command.Context(), request)
			if err == nil {
				ending.Exit()
			}
			return err
		},
	}
	command.Flags().SetInterspersed(false)
	command.Flags().StringVarP(&request.Output, "output", "o", "", "write to `DIR` (default a new commprof-DATE-TIME)")
	command.Flags().StringVar(&request.Options, "with", "", "`OPTIONS`, a comma list of "+options.Valid)
	command.Flags().BoolFunc("quiet", "leave standard error to the command, for tune's logs", func(string) error {
		request.Log = io.Discard
		return nil
	})
	_ = command.Flags().MarkHidden("quiet")
	return command
}

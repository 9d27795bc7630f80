package main

import (
	"errors"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"commprof/internal/release"
	"commprof/internal/userfile"
	"commprof/local"
	"commprof/local/calibrate"
)

func calibrateCommand() *cobra.Command {
	var request calibrate.Request
	var out output
	var output destination
	command := &cobra.Command{
		Use:   "calibrate [-o FILE] -- LAUNCHER...",
		Short: "Measure a machine's network into a model for predict",
		Long: `Time messages for a few seconds, within a node and between nodes as far as the launcher's ranks reach, ` +
			`and write a model in TOML.
Use the MPI, binding and environment of real jobs. If the line ends in an MPI program, that is not run, but its library is measured.`,
		Example: `  commprof calibrate -o machine.toml -- srun -N 2 --ntasks-per-node 4
  commprof calibrate -- mpirun -n 2`,
		DisableFlagsInUseLine: true,
		RunE: func(command *cobra.Command, words []string) (err error) {
			if request.Launcher = words; len(words) == 0 {
				return errors.New("give the launcher, as in: commprof calibrate -o machine.toml -- mpirun -n 2")
			}
			if err := output.check(); err != nil {
				return err
			}
			if request.Libraries, err = release.LibraryFolder(); err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(command.Context(), syscall.SIGINT, syscall.SIGTERM)
			defer stop()
			timings, err := calibrate.Measure(ctx, request)
			if err != nil {
				return err
			}
			result, err := calibrate.Fit(timings, local.Shown(words), time.Now())
			if err != nil {
				return err
			}
			if !output.isFile() {
				return out.printText(command, result, result.TOML)
			}
			if err := output.stream(command, userfile.Public, userfile.Bytes([]byte(result.TOML))); err != nil {
				return err
			}
			return out.printText(command, result, result.Written(string(output)))
		},
	}
	command.Flags().SetInterspersed(false)
	command.Flags().StringVarP((*string)(&output), "output", "o", "", "write the model to `FILE` instead of standard output")
	command.Flags().StringVar(&request.Library, "library", "", "the MPI library's `FILE` (default the launcher's own)")
	out.addFormat(command)
	return command
}

package main

import (
	"errors"

	"github.com/spf13/cobra"

	"commprof/internal/release"
	"commprof/local/mpit"
)

func mpitCommand(load loadConfig) *cobra.Command {
	var request mpit.Request
	var out output
	command := &cobra.Command{
		Use:   "mpit [--library FILE] -- LAUNCHER...",
		Short: "List the MPI_T variables that an MPI library offers",
		Long: `Start MPI once, and list its performance and control variables, with the transport that it chooses.
If the line ends in a program, that program's MPI is listed, and the program is stopped as it starts MPI.`,
		Example: `  commprof mpit -- mpirun -n 2
  commprof mpit -- srun -n 1 ./app | grep eager`,
		DisableFlagsInUseLine: true,
		RunE: func(command *cobra.Command, words []string) (err error) {
			if request.Launcher = words; len(words) == 0 {
				return errors.New("give the launcher, as in: commprof mpit -- mpirun -n 2")
			}
			if request.Settings, err = load(); err != nil {
				return err
			}
			if request.Libraries, err = release.LibraryFolder(); err != nil {
				return err
			}
			listing, err := mpit.List(command.Context(), request)
			if err != nil {
				return err
			}
			return out.printText(command, listing, listing.Text())
		},
	}
	command.Flags().SetInterspersed(false)
	command.Flags().StringVar(&request.Library, "library", "", "the MPI library's `FILE` (default the launcher's own)")
	out.addFormat(command)
	return command
}

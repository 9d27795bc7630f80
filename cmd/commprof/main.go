// Command commprof profiles MPI jobs. Its subcommands parse, call and print.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"commprof/collector/symbols"
	"commprof/internal/config"
	"commprof/internal/local"
)

func main() {
	err := rootCommand().Execute()
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "commprof:", err)
	if failure, ok := errors.AsType[*local.StartError](err); ok {
		os.Exit(failure.Status)
	}
	os.Exit(1)
}

// loadConfig reads the configuration that --config or the environment names.
type loadConfig func() (*config.Config, error)

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "commprof",
		Short: "Find out where an MPI job loses its time",
		Example: `  sbatch --profile-comm job.sh          the report comes by mail
  commprof report 1234                  show it again
  commprof run -- mpirun -n 4 ./app     the same report without Slurm`,
		SilenceUsage: true, SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, command.CommandPath())
	})
	path := root.PersistentFlags().String("config", "", "configuration `FILE` (default $"+config.PathVariable+", else "+config.DefaultPath+")")
	load := func() (*config.Config, error) { return config.Load(cmp.Or(*path, os.Getenv(config.PathVariable))) }
	root.AddCommand(runCommand(load), reportCommand(load), collectorCommand(load), serverCommand(load), databaseCommand(load), symbolsCommand())
	return root
}

func symbolsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "symbols", Hidden: true, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return symbols.Serve(command.InOrStdin(), command.OutOrStdout())
		},
	}
}

// symbolsHelper starts this very program, even after an upgrade has replaced its file.
func symbolsHelper() symbols.Helper { return symbols.NewHelper("/proc/self/exe", "symbols") }

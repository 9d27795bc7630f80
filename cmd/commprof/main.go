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
	"commprof/internal/release"
	"commprof/local"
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
	if errors.Is(err, errSlower) {
		os.Exit(statusSlower)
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
		Version: release.Version(), SilenceUsage: true, SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, command.CommandPath())
	})
	path := root.PersistentFlags().String("config", "",
		"configuration `FILE` (default $"+config.PathVariable+", else "+config.DefaultPath+")")
	load := func() (*config.Config, error) { return config.Load(cmp.Or(*path, os.Getenv(config.PathVariable))) }
	addGroup(root, "Profile a job, and see the result:",
		runCommand(load), reportCommand(load), jobsCommand(load), topCommand(load),
		saveCommand(load), exportCommand(load), summaryCommand(load), mailCommand(load))
	addGroup(root, "Find out what would help:",
		patternCommand(load), placeCommand(load), predictCommand(load), calibrateCommand(),
		compareCommand(load), scaleCommand(load), tuneCommand(load), mpitCommand(load))
	addGroup(root, "For administrators:",
		setupCommand(path), doctorCommand(load), databaseCommand(load), serverCommand(load),
		collectorCommand(load), relayCommand(load), xdmodCommand(load))
	root.AddCommand(versionCommand(), manCommand(), symbolsCommand())
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
	}
	root.AddCommand(commands...)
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

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"commprof/local/tune"
	"commprof/report/view/trials"
	"commprof/slurm"
)

func tuneCommand(load loadConfig) *cobra.Command {
	request := tune.Request{Log: os.Stderr, Input: os.Stdin}
	var out output
	var budget string
	command := &cobra.Command{
		Use:   "tune [--budget TIME] [--format FORMAT] [-o FILE] -- LAUNCHER...",
		Short: "Find settings of Open MPI or MPICH that make a program faster",
		Long: `Run a program MANY TIMES, to find the eager limits and collective algorithms that suit it. A first, profiled run
picks what to vary. The best scenario is then confirmed in fresh runs, interleaved with the default, and printed as
lines to paste. Run it inside an allocation, on a short input that can be repeated. Ctrl-C stops it with what it has.`,
		Example: `  commprof tune -- srun ./app short.in
  commprof tune --budget 10m -o tuned.html -- mpirun -n 16 ./app`,
		DisableFlagsInUseLine: true,
		RunE: func(command *cobra.Command, words []string) (err error) {
			if request.Command = words; len(words) == 0 {
				return errors.New("give the line that starts the program, as in: commprof tune -- srun -n 4 ./app")
			}
			if request.Budget, err = parseBudget(budget); err != nil {
				return err
			}
			if err := out.check(); err != nil {
				return err
			}
			settings, err := load()
			if err != nil {
				return err
			}
			if request.Commprof, err = ownWords(command); err != nil {
				return err
			}
			if request.Slurm = slurm.For(settings); term.IsTerminal(unix.Stdin) {
				request.Input, request.Pause = nil, 5*time.Second
			}
			return tune.Run(command.Context(), request, func(result *trials.JSON) error { return printTuned(command, &out, result) })
		},
	}
	command.Flags().SetInterspersed(false)
	command.Flags().StringVar(&budget, "budget", "30m", "the most `TIME` for all runs together, such as 90s, 20m or 1:30:00")
	command.Flags().StringVar(&request.Folder, "folder", "",
		"keep the runs' output in `DIR`, which all nodes must see (default a new commprof-tune-DATE-TIME)")
	out.addDrawn(command)
	return command
}

// parseBudget also takes Slurm's [HOURS:]MINUTES:SECONDS. A bare number is seconds, the reading that cannot overspend.
func parseBudget(text string) (time.Duration, error) {
	written := text
	if clock := regexp.MustCompile(`^(?:(\d+):)?(\d+):(\d\d)$`).FindStringSubmatch(text); clock != nil {
		written = "0" + clock[1] + "h" + clock[2] + "m" + clock[3] + "s"
	} else if _, err := strconv.ParseFloat(text, 64); err == nil {
		written += "s"
	}
	budget, err := time.ParseDuration(regexp.MustCompile(`(m)in|\s`).ReplaceAllString(written, "$1"))
	if err != nil || budget <= 0 {
		return 0, fmt.Errorf("--budget takes a time above 0, such as 90s, 20m or 1:30:00, not %q", text)
	}
	return budget, nil
}

// ownWords run this program, with this configuration, from any folder.
func ownWords(command *cobra.Command) ([]string, error) {
	self, err := os.Executable()
	if settings := command.Flag("config").Value.String(); settings != "" && err == nil {
		settings, err = filepath.Abs(settings)
		return []string{self, "--config", settings}, err
	}
	return []string{self}, err
}

func printTuned(command *cobra.Command, out *output, result *trials.JSON) error {
	d := trials.Document(result)
	command.PrintErrln()
	if err := out.print(command, result, d); err != nil {
		return fmt.Errorf("%w; see %s instead", err, filepath.Join(result.Folder, "result.txt"))
	}
	if out.path.isFile() {
		command.PrintErrf("commprof: %s. See %s.\n", d.Verdict, out.path)
	}
	return nil
}

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"commprof/local"
	"commprof/local/tune"
	"commprof/report"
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
			ctx := untilSignalled(command.Context())
			var unfinished error
			err = tune.Run(ctx, request, func(result *tune.Result) error {
				if result.Outcome == tune.Unfinished {
					unfinished = errors.New("tune did not finish: " + result.Why)
				}
				return printTuned(command, &out, result)
			})
			if stop, wasStopped := errors.AsType[stopped](context.Cause(ctx)); wasStopped {
				if err != nil {
					fmt.Fprintln(os.Stderr, "commprof:", err)
				}
				local.Ending{Signal: stop.Signal}.Exit()
			}
			return errors.Join(err, unfinished)
		},
	}
	command.Flags().SetInterspersed(false)
	command.Flags().StringVar(&budget, "budget", "30m", "the most `TIME` for all runs together, such as 90s, 20m or 1:30:00")
	command.Flags().StringVar(&request.Folder, "folder", "", "keep the runs' output in `DIR`, which all nodes must see (default a new commprof-tune-DATE-TIME)")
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

// stopped is the cause of a context that a signal ended.
type stopped struct{ syscall.Signal }

func (s stopped) Error() string { return "it was stopped by " + unix.SignalName(s.Signal) }

// untilSignalled also outlives a reader of the output that the same Ctrl-C ended.
func untilSignalled(parent context.Context) context.Context {
	ctx, cancel := context.WithCancelCause(parent)
	signals := make(chan os.Signal, 1)
	for _, kind := range []os.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGHUP} {
		if kind != unix.SIGHUP || !signal.Ignored(kind) {
			signal.Notify(signals, kind)
		}
	}
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE)
	go func() { cancel(stopped{(<-signals).(syscall.Signal)}) }()
	return ctx
}

// printTuned keeps every form in the folder too, as getting another would take all the runs again.
func printTuned(command *cobra.Command, out *output, result *tune.Result) error {
	d := trials.Document(result)
	_, _ = fmt.Fprintln(command.ErrOrStderr())
	failures := []error{out.print(command, result, d)}
	if failures[0] != nil {
		failures[0] = fmt.Errorf("%w; see %s instead", failures[0], filepath.Join(result.Folder, "result.txt"))
	}
	for _, name := range []string{"result.txt", "result.json", "result.html", "result.pdf"} {
		content, err := report.Answer(result, d, report.FormatOf(name))
		if err == nil {
			err = os.WriteFile(filepath.Join(result.Folder, name), content, 0o666)
		}
		failures = append(failures, err)
	}
	if out.path.isFile() && failures[0] == nil {
		_, _ = fmt.Fprintf(command.ErrOrStderr(), "commprof: %s. See %s.\n", d.Verdict, out.path)
	}
	return errors.Join(failures...)
}

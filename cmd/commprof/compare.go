package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"commprof/analysis/compare"
	"commprof/report"
	"commprof/report/view/choice"
	"commprof/report/view/comparison"
)

// statusSlower is the exit status for errSlower. Errors have 1, and a crash of Go's has 2.
const statusSlower = 3

var errSlower = errors.New("too slow")

type compareFlags struct {
	output
	limit, noise *float64
	runs, worlds [2]int // of A and B; 0 if not chosen
}

func compareCommand(load loadConfig) *cobra.Command {
	var flags compareFlags
	command := &cobra.Command{
		Use:   "compare A B",
		Short: "Say what changed between two jobs, and how much time each change explains",
		Long: `Say what changed from A to B, and how much of the difference in time each change explains.
Each is a job id, a profile file or a folder.

The exit status is 3 if --fail-if-slower finds B too slow, 1 for an error, and else 0.`,
		Example: `  commprof compare 1234 1240
  commprof compare before after -o compare.html
  commprof compare baseline.commprof out --fail-if-slower 10%`,
		RunE: func(command *cobra.Command, arguments []string) error {
			if len(arguments) != 2 {
				return errors.New("give two job ids, profile files or folders, the earlier first, as in: commprof compare 1234 1240")
			}
			if err := flags.check(); err != nil {
				return err
			}
			var inputs [2]compare.Input
			for side, name := range arguments {
				var err error
				if inputs[side], err = flags.input(command, load, side, name); err != nil {
					return err
				}
			}
			result := compare.Of(compare.Pair[compare.Input]{A: inputs[0], B: inputs[1]}, compare.ToleranceOf(flags.noise, flags.limit))
			worded := comparison.JSONOf(result)
			err := flags.print(command, worded, comparison.Build(worded, flags.format != report.Text))
			if err != nil || flags.limit == nil {
				return err
			}
			return judge(command, result, *flags.limit)
		},
	}
	flags.addDrawn(command)
	define := command.Flags().Func
	define("fail-if-slower", "exit with status 3 if B is more than `PERCENT` slower than A, and beyond noise", setPercent(&flags.limit))
	define("noise", "like runs differ by up to `PERCENT` (default 5%, and more if they are short or were disturbed)",
		setPercent(&flags.noise))
	define("world", "take only the `N`th MPI program of each, counting from 1, or with N,M the Nth of A and the Mth of B",
		setEach(&flags.worlds))
	define("run", "take the `N`th run of each requeued job, or with N,M the Nth of A and the Mth of B (default the latest)",
		setEach(&flags.runs))
	return command
}

// setPercent insists on the sign, as 0.1 could mean 10% or 0.1%.
func setPercent(share **float64) func(string) error {
	return func(text string) error {
		number, hasSign := strings.CutSuffix(strings.TrimSpace(text), "%")
		percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
		if err != nil || !(percent >= 0) || math.IsInf(percent, 0) || !hasSign && percent != 0 {
			return errors.New("give a percentage with its sign, such as 10%")
		}
		*share = new(min(percent, 1e9) / 100)
		return nil
	}
}

func setEach(numbers *[2]int) func(string) error {
	return func(text string) error {
		a, b, isPair := strings.Cut(text, ",")
		if !isPair {
			b = a
		}
		for side, word := range []string{a, b} {
			if numbers[side], _ = strconv.Atoi(strings.TrimSpace(word)); numbers[side] < 1 {
				return errors.New("give a number from 1, or one for A and one for B, such as 1,2")
			}
		}
		return nil
	}
}

func (f *compareFlags) input(command *cobra.Command, load loadConfig, side int, name string) (compare.Input, error) {
	run, number := runFlag{run: f.runs[side]}, f.worlds[side]
	found, err := run.findProfile(command, load, name)
	if err != nil {
		return compare.Input{}, err
	}
	world, err := choice.WorldIfAny(found, number, name)
	if err != nil {
		return compare.Input{}, fmt.Errorf("%s: %w", name, err)
	}
	input := compare.Input{Name: name, Profile: found}
	if number > 0 {
		input.Narrow(world)
		input.Name += fmt.Sprint(", world ", number)
	}
	return input, nil
}

func judge(command *cobra.Command, c *compare.Comparison, limit float64) error {
	switch why := comparison.Judgement(c, limit); c.Judge(limit) {
	case compare.TooSlow:
		return fmt.Errorf("%w: %s", errSlower, why)
	case compare.ACutShort, compare.BCutShort, compare.BLacksMPI:
		return errors.New(why)
	case compare.PassesByNoise:
		command.PrintErrln(why)
	}
	return nil
}

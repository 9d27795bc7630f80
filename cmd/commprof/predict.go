package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"commprof/analysis/machine"
	"commprof/analysis/predict"
	"commprof/internal/units"
	"commprof/local/calibrate"
	"commprof/report/view/prediction"
)

// questionFlags describe the machine to predict for.
type questionFlags struct {
	predict.Question
	model, calibration string
}

func predictCommand(load loadConfig) *cobra.Command {
	choice := worldFlags{runFlag: runFlag{traces: true}}
	var flags questionFlags
	command := &cobra.Command{
		Use:   "predict JOBID|FILE|DIR",
		Short: "Predict a job's time on another network or machine",
		Long: `Replay a job's trace on a model of a machine. With no option, say what a faster network could save.
A job that ran without --profile-comm=trace gets a lower bound instead.

The presets are from nominal and assumed figures, and were not measured:
  ` + machine.PresetNames() + ".",
		Example: `  commprof predict 1234
  commprof predict 1234 --latency 2us --bandwidth 10GB/s
  commprof predict 1234 --model infiniband-hdr --ranks-per-node 64
  commprof predict 1234 --sweep -o surface.html`,
		RunE: func(command *cobra.Command, arguments []string) error {
			if err := choice.check(); err != nil {
				return err
			}
			notes, err := flags.complete(command, load)
			if err != nil {
				return err
			}
			world, about, err := choice.findMeasuredWorld(command, load, arguments[0])
			if err != nil {
				return err
			}
			result, err := predict.For(command.Context(), world, flags.Question)
			if err != nil {
				return prediction.Explained(err)
			}
			answer := prediction.Of(result, append(about, notes...)...)
			return choice.print(command, answer, prediction.Document(answer))
		},
	}
	flags.addTo(command)
	choice.addTo(command, "1234 --latency 2us")
	choice.addDrawn(command)
	return command
}

func (f *questionFlags) addTo(command *cobra.Command) {
	set := command.Flags()
	set.BoolVar(&f.Ideal, "ideal", false, "take a network that needs no time")
	set.Func("latency", "an empty message's one-way `TIME` at every level, such as 2us; a comma list makes a sweep",
		listFlag(&f.Latencies, units.ParseTime))
	set.Func("bandwidth", "the `RATE` at every level, such as 10GB/s or 100Gbit/s; a comma list makes a sweep",
		listFlag(&f.Bandwidths, units.ParseRate))
	set.BoolVar(&f.Sweep, "sweep", false, "predict for a grid of latencies and bandwidths")
	set.StringVar(&f.model, "model", "", "take the machine from a `FILE` in TOML, or from a preset of that name")
	set.StringVar(&f.calibration, "calibration", "",
		"the model's `FILE` for the machine that the job ran on (default the site's predict.calibration)")
	set.Func("cpu-speed", "take CPUs that are `RATIO` times as fast", func(text string) (err error) {
		if f.CPUSpeed, err = strconv.ParseFloat(strings.TrimSuffix(text, "x"), 64); err == nil &&
			f.CPUSpeed >= machine.SlowestCPU && f.CPUSpeed <= machine.FastestCPU {
			return nil
		}
		return errors.New("give a number from 0.001 to 1000000, such as 1.5")
	})
	set.Func("ranks-per-node", "put `N` ranks on each node (default where they ran)", func(text string) (err error) {
		if f.RanksPerNode, err = strconv.Atoi(text); err != nil || f.RanksPerNode < 1 {
			return errors.New("give a whole number, of at least 1")
		}
		return nil
	})
	set.BoolVar(&f.Cyclic, "cyclic", false, "with --ranks-per-node, deal the ranks to the nodes in turn")
}

func listFlag[T any](list *[]T, parse func(string) (T, error)) func(string) error {
	const most = 32
	return func(text string) error {
		for item := range strings.SplitSeq(text, ",") {
			value, err := parse(item)
			if err != nil {
				return err
			}
			if *list = append(*list, value); len(*list) > most {
				return fmt.Errorf("a sweep takes at most %d values", most)
			}
		}
		return nil
	}
}

// complete reads the models. A site's calibration that cannot be read is only noted, as a user cannot mend it.
func (f *questionFlags) complete(command *cobra.Command, load loadConfig) (notes []string, err error) {
	given := command.Flags().Changed
	switch {
	case f.Ideal && (given("latency") || given("bandwidth") || given("model") || f.Sweep):
		return nil, errors.New("--ideal is a network of its own, so it does not go with --latency, --bandwidth, --model or --sweep")
	case f.Cyclic && f.RanksPerNode == 0:
		return nil, errors.New("--cyclic needs --ranks-per-node")
	}
	if given("model") {
		if f.Model, err = calibrate.Find(f.model); err != nil {
			return nil, err
		}
	}
	if given("calibration") {
		if f.calibration != "" {
			f.Calibration, err = calibrate.Load(f.calibration)
		}
		return nil, err
	}
	settings, err := load()
	if err != nil || settings.Predict.Calibration == "" {
		return nil, err
	}
	if f.Calibration, err = calibrate.Load(settings.Predict.Calibration); err != nil {
		notes = append(notes, fmt.Sprintf("The site's calibration was left out: %v.", err))
	}
	return notes, nil
}

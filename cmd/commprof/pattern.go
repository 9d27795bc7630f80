package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"commprof/analysis/pattern"
	"commprof/analysis/traffic"
	"commprof/profile"
	"commprof/report/view/choice"
	"commprof/report/view/shape"
)

func patternCommand(load loadConfig) *cobra.Command {
	var flags worldFlags
	var ranks int
	command := &cobra.Command{
		Use:   "pattern JOBID|FILE|DIR",
		Short: "Name the pattern of a job's point-to-point traffic",
		Long:  "Name the pattern of a job's point-to-point traffic. FILE is a profile, or a CSV of from,to,bytes; - is standard input.",
		Example: `  commprof pattern 1234
  commprof pattern matrix.csv --format json`,
		RunE: func(command *cobra.Command, arguments []string) error {
			matrix, notes, err := flags.findMatrix(command, load, arguments[0])
			if err != nil {
				return err
			}
			if command.Flags().Changed("ranks") {
				if ranks < matrix.Ranks || ranks > profile.MaxWorldSize {
					return fmt.Errorf("--ranks must be from %d, which the matrix has, to %d", matrix.Ranks, profile.MaxWorldSize)
				}
				matrix.Widen(ranks)
			}
			result := shape.PatternOf(pattern.Recognise(matrix))
			return flags.printText(command, result, flags.soFar(result.Text()), notes...)
		},
	}
	flags.addTo(command, "1234")
	flags.addFormat(command)
	command.Flags().IntVar(&ranks, "ranks", 0, "the world has `N` ranks, where a CSV lacks the highest ones")
	return command
}

// findMatrix reads a file that is not a profile as CSV.
func (f *worldFlags) findMatrix(command *cobra.Command, load loadConfig, name string) (traffic.Matrix, []string, error) {
	// Telling the two apart uses up the start of a pipe, so that can only be CSV.
	if name == "-" {
		name = "/dev/stdin"
	} else if !isPipe(name) {
		world, notes, err := f.findWorld(command, load, name)
		if err == nil {
			return traffic.Of(world), append(notes, choice.MatrixGaps(world)...), nil
		}
		if !errors.Is(err, profile.ErrNotProfile) {
			return traffic.Matrix{}, nil, err
		}
	}
	if f.number > 1 {
		return traffic.Matrix{}, nil, fmt.Errorf("there is no world %d: a CSV holds only one", f.number)
	}
	file, err := os.Open(name)
	if err != nil {
		return traffic.Matrix{}, nil, err
	}
	defer func() { _ = file.Close() }()
	matrix, err := traffic.ReadCSV(file)
	if err != nil {
		return traffic.Matrix{}, nil, fmt.Errorf("%s: %w", name, err)
	}
	if !matrix.LacksRankZero() {
		return matrix, nil, nil
	}
	if lowered, isLowered := pattern.Lowered(matrix); isLowered {
		return lowered, []string{shape.RanksLowered}, nil
	}
	return matrix, []string{shape.RanksKept}, nil
}

func isPipe(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&os.ModeNamedPipe != 0
}

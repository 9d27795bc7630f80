package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"commprof/profile"
	"commprof/report/view/choice"
)

// worldFlags belong to the commands that analyse one world.
type worldFlags struct {
	output
	runFlag
	number int
	found  *profile.Profile // by findWorld
}

// addTo leaves --format to the command. The example is of its arguments.
func (f *worldFlags) addTo(command *cobra.Command, example string) {
	f.runFlag.addTo(command)
	command.Flags().IntVar(&f.number, "world", 0,
		"take the job's `N`th MPI program, counting from 1 (default the one with the most ranks, of those that send messages)")
	command.PreRunE = func(command *cobra.Command, arguments []string) error {
		if command.Flags().Changed("world") && f.number < 1 {
			return errors.New("--world counts from 1")
		}
		if len(arguments) != 1 {
			return fmt.Errorf("give one job id, file or folder, as in: %s %s", command.CommandPath(), example)
		}
		return nil
	}
}

// findWorld also returns what the reader should know about the choice.
func (f *worldFlags) findWorld(command *cobra.Command, load loadConfig, name string) (_ *profile.World, notes []string, err error) {
	if f.found, err = f.findProfile(command, load, name); err != nil {
		return nil, nil, err
	}
	return choice.World(f.found, f.number, name)
}

// findMeasuredWorld is for the commands that work through every rank, measured or not.
func (f *worldFlags) findMeasuredWorld(command *cobra.Command, load loadConfig, name string) (*profile.World, []string, error) {
	world, notes, err := f.findWorld(command, load, name)
	if err != nil {
		return nil, nil, err
	}
	return world, notes, choice.CheckMeasured(world)
}

func (f *worldFlags) isRunning() bool { return f.found != nil && !f.found.AsOf.IsZero() }

// soFar marks the first line of a text about a running job.
func (f *worldFlags) soFar(text string) string {
	if f.isRunning() {
		return strings.Replace(text, "\n", " [so far]\n", 1)
	}
	return text
}

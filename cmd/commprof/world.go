package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"commprof/profile"
	"commprof/report/view/choice"
)

// worldFlags belong to the commands that analyse one world, and answer in text or JSON.
type worldFlags struct {
	output
	runFlag
	number  int
	running bool // the job that findWorld found is
}

func (f *worldFlags) addTo(command *cobra.Command) {
	f.addFormat(command)
	f.addChoiceTo(command)
}

// addChoiceTo leaves --format to a command that has more formats.
func (f *worldFlags) addChoiceTo(command *cobra.Command) {
	f.runFlag.addTo(command)
	command.Flags().IntVar(&f.number, "world", 0,
		"take the job's `N`th MPI program, counting from 1 (default the one with the most ranks, of those that send messages)")
	command.PreRunE = func(command *cobra.Command, _ []string) error {
		if command.Flags().Changed("world") && f.number < 1 {
			return errors.New("--world counts from 1")
		}
		return nil
	}
}

// findWorld also returns what the reader should know about the choice, and about gaps in the world's matrix.
func (f *worldFlags) findWorld(command *cobra.Command, load loadConfig,
	arguments []string) (world *profile.World, notes []string, err error) {
	if len(arguments) != 1 {
		return nil, nil, fmt.Errorf("give one job id, file or folder, as in: %s 1234", command.CommandPath())
	}
	found, err := f.findProfile(command, load, arguments[0])
	if err == nil {
		world, notes, err = f.chooseWorld(found, arguments[0])
	}
	if err != nil {
		return nil, nil, err
	}
	return world, append(notes, choice.MatrixGaps(world)...), nil
}

// chooseWorld takes the name by which the user gave the profile.
func (f *worldFlags) chooseWorld(found *profile.Profile, name string) (world *profile.World, notes []string, err error) {
	f.running = !found.AsOf.IsZero()
	return choice.World(found, f.number, name)
}

// soFar marks the first line of a text about a running job.
func (f *worldFlags) soFar(text string) string {
	if f.running {
		return strings.Replace(text, "\n", " [so far]\n", 1)
	}
	return text
}

package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"commprof/internal/words"
	"commprof/profile"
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
	command.Flags().IntVar(&f.number, "world", 0, "take the job's `N`th MPI program, counting from 1 (default the one with the most ranks, of those that send messages)")
	command.PreRunE = func(command *cobra.Command, _ []string) error {
		if command.Flags().Changed("world") && f.number < 1 {
			return errors.New("--world counts from 1")
		}
		return nil
	}
}

// findWorld also returns what the reader should know about the choice, and about gaps in the world's matrix.
func (f *worldFlags) findWorld(command *cobra.Command, load loadConfig, arguments []string) (world *profile.World, notes []string, err error) {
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
	return world, append(notes, gapsInMatrix(world)...), nil
}

// chooseWorld takes the name by which the user gave the profile.
func (f *worldFlags) chooseWorld(found *profile.Profile, name string) (world *profile.World, notes []string, err error) {
	if f.running = !found.AsOf.IsZero(); f.running {
		notes = append(notes, "The job is still running, so these are its figures so far.")
	}
	switch worlds := found.Worlds; {
	case len(worlds) == 0:
		return nil, nil, fmt.Errorf("no MPI program was measured; `commprof report %s` says why", name)
	case f.number > len(worlds):
		return nil, nil, fmt.Errorf("there is no world %d: the profile has %d", f.number, len(worlds))
	case f.number > 0:
		world = worlds[f.number-1]
	default:
		world = slices.MaxFunc(worlds, func(a, b *profile.World) int {
			return cmp.Or(cmp.Compare(sends(a), sends(b)), cmp.Compare(a.Size, b.Size), cmp.Compare(a.Ranks[0].Run, b.Ranks[0].Run))
		})
		if len(worlds) > 1 {
			notes = append(notes, fmt.Sprintf("This is %q, world %d of %d and the largest. Choose another with --world N.",
				world.Program, 1+slices.Index(worlds, world), len(worlds)))
		}
	}
	return world, notes, nil
}

// soFar marks the first line of a text about a running job.
func (f *worldFlags) soFar(text string) string {
	if f.running {
		return strings.Replace(text, "\n", " [so far]\n", 1)
	}
	return text
}

// sends is 1 for a world with point-to-point messages, and else 0.
func sends(world *profile.World) int {
	return min(1, 1+slices.IndexFunc(world.Ranks, func(rank profile.Rank) bool { return len(rank.Peers) > 0 }))
}

func gapsInMatrix(world *profile.World) (notes []string) {
	if lost := world.Size - len(world.Ranks); lost > 0 {
		notes = append(notes, fmt.Sprintf("Not measured: what %d of the %d ranks sent.", lost, world.Size))
	}
	var elsewhere uint64
	for _, rank := range world.Ranks {
		for _, peer := range rank.Peers {
			if peer.To < 0 {
				elsewhere += peer.Bytes
			}
		}
	}
	if elsewhere > 0 {
		notes = append(notes, fmt.Sprintf("Not included: %s to other worlds, or to more peers than the probe can list.", words.Bytes(elsewhere)))
	}
	return notes
}

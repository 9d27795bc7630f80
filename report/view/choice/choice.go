// Package choice picks the one world that a command is about, and says what the reader should know of it.
package choice

import (
	"fmt"

	"commprof/analysis/program"
	"commprof/internal/words"
	"commprof/profile"
)

// Running is the first note on a job that has not ended.
const Running = "The job is still running, so these are its figures so far."

// World takes a number from 1, or 0 for the largest. The name is that by which the user gave the profile.
func World(found *profile.Profile, number int, name string) (world *profile.World, notes []string, err error) {
	switch count := len(found.Worlds); {
	case count == 0:
		return nil, nil, fmt.Errorf("no MPI program was measured; `commprof report %s` says why", name)
	case number > count:
		return nil, nil, fmt.Errorf("there is no world %d: the profile has %d", number, count)
	}
	if !found.AsOf.IsZero() {
		notes = append(notes, Running)
	}
	if number > 0 {
		return found.Worlds[number-1], notes, nil
	}
	largest := program.Largest(found.Worlds)
	if world = found.Worlds[largest]; len(found.Worlds) > 1 {
		notes = append(notes, fmt.Sprintf("This is %q, world %d of %d and the largest. Choose another with --world N.",
			world.Program, largest+1, len(found.Worlds)))
	}
	return world, notes, nil
}

// WorldIfAny is World for a command that can do with samples alone. It then gives no world, and no error.
func WorldIfAny(found *profile.Profile, number int, name string) (*profile.World, error) {
	if _, isSampled := profile.Find[profile.Samples](found); isSampled && number == 0 && len(found.Worlds) == 0 {
		return nil, nil
	}
	world, _, err := World(found, number, name)
	return world, err
}

// CheckMeasured refuses a world of which too little is known to work through all its ranks.
func CheckMeasured(world *profile.World) error {
	if !profile.IsMostlyUnmeasured(world.Size, len(world.Ranks)) {
		return nil
	}
	return fmt.Errorf("too little is known of %q: only %d of its %s were measured",
		world.Program, len(world.Ranks), words.Counted(world.Size, "rank"))
}

// MatrixGaps says what a world's matrix of traffic leaves out.
func MatrixGaps(world *profile.World) (notes []string) {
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
		notes = append(notes,
			fmt.Sprintf("Not included: %s to other worlds, or to more peers than the probe can list.", words.Bytes(elsewhere)))
	}
	return notes
}

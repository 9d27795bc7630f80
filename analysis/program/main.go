// Package program names a job's programs, and chooses the one that stands for the job.
package program

import (
	"cmp"
	"slices"

	"commprof/profile"
	"commprof/profile/withhold"
)

// Main returns the index of a job's main run: of the program that had the most rank time over all its runs, the run that had most.
// The first wins a tie. It is -1 if there are no worlds.
func Main(worlds []*profile.World) int {
	programs := map[string]float64{}
	names, seconds := make([]string, len(worlds)), make([]float64, len(worlds))
	for i, world := range worlds {
		names[i], seconds[i] = cmp.Or(withhold.Script(world.Command), world.Program), rankSeconds(world)
		programs[names[i]] += seconds[i]
	}
	main := -1
	for i, name := range names {
		if main < 0 || programs[name] > programs[names[main]] || name == names[main] && seconds[i] > seconds[main] {
			main = i
		}
	}
	return main
}

// rankSeconds takes missing ranks to have run as long as the longest.
func rankSeconds(world *profile.World) (seconds float64) {
	for _, rank := range world.Ranks {
		seconds = max(seconds, (rank.Run+rank.Paused).Seconds()*float64(world.Size))
	}
	return seconds
}

// Largest is Main among the worlds with the most ranks, of those that send messages if any does. It is for analyses of traffic.
func Largest(worlds []*profile.World) int {
	sends := func(world *profile.World) bool {
		return slices.ContainsFunc(world.Ranks, func(rank profile.Rank) bool { return len(rank.Peers) > 0 })
	}
	anySends := slices.ContainsFunc(worlds, sends)
	var largest []*profile.World
	for _, world := range worlds {
		switch {
		case anySends && !sends(world):
		case largest == nil || world.Size > largest[0].Size:
			largest = []*profile.World{world}
		case world.Size == largest[0].Size:
			largest = append(largest, world)
		}
	}
	if largest == nil {
		return -1
	}
	return slices.Index(worlds, largest[Main(largest)])
}

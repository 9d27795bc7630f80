package ranks

import (
	"os"

	"commprof/probe/segment"
)

// mostSearches allows for the list of locks changing while it is read, which can hide one.
const mostSearches = 3

// findProcesses learns which process each new rank is. The rank's own word would not do, as it may be in another PID namespace.
func (r *Source) findProcesses() {
	var holders segment.LockHolders
	for _, file := range r.open {
		if file.Process() != 0 || file.searches >= mostSearches || !file.Alive() {
			continue
		}
		if holders == nil {
			locks, _ := os.ReadFile("/proc/locks") // without it, ranks have only the usage that they read themselves
			holders = segment.ParseLocks(string(locks))
		}
		file.searches++
		file.FindProcess(holders)
	}
}

// Processes returns the living ranks, by the ids of their processes.
func (r *Source) Processes() map[int]int {
	ids := map[int]int{}
	for _, file := range r.open {
		if !file.died {
			ids[file.Process()] = int(file.Header.Rank)
		}
	}
	return ids
}

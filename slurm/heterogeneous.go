package slurm

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"commprof/profile"
)

// leaderOf reads a component's id, such as "123+1".
func leaderOf(job profile.Job) (leader uint32, isComponent bool) {
	before, _, found := strings.Cut(job.DisplayID, "+")
	id, err := strconv.ParseUint(before, 10, 32)
	return uint32(id), found && err == nil
}

// missingLeaders lists the leaders that were not asked for. Only a leader's id brings all components.
func missingLeaders(runs map[uint32][]profile.Job, asked []uint32) []uint32 {
	missing := map[uint32]bool{}
	for _, id := range asked {
		for _, run := range runs[id] {
			if leader, isComponent := leaderOf(run); isComponent && !slices.Contains(asked, leader) {
				missing[leader] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(missing))
}

// joinComponents replaces each run of a component by that of the whole job, since one MPI program can span them all.
// A component whose leader is not shown as started counts as not started.
func joinComponents(runs map[uint32][]profile.Job) {
	wholes := map[*profile.Job][]*profile.Job{} // the components, by their leader's run
	for _, id := range slices.Sorted(maps.Keys(runs)) {
		for i := range runs[id] {
			component := &runs[id][i]
			if leader, isComponent := leaderOf(*component); isComponent && !component.Start.IsZero() {
				if with := startedWith(*component, runs[leader]); with != nil {
					wholes[with] = append(wholes[with], component)
				} else {
					component.Start = time.Time{}
				}
			}
		}
	}
	for leader, components := range wholes {
		whole := join(*leader, components)
		for _, component := range components {
			*component = whole
		}
	}
}

// startedWith finds the leader's run. Components can start a moment apart, and a requeue starts them all again.
func startedWith(component profile.Job, leaders []profile.Job) (found *profile.Job) {
	nearest := time.Minute
	for i, run := range leaders {
		_, isComponent := leaderOf(run)
		if distance := run.Start.Sub(component.Start).Abs(); isComponent && run.UID == component.UID && distance < nearest {
			found, nearest = &leaders[i], distance
		}
	}
	return found
}

func join(whole profile.Job, components []*profile.Job) profile.Job {
	whole.DisplayID, whole.CPUs, whole.Steps, whole.Allocations = strconv.FormatUint(uint64(whole.ID), 10), 0, nil, nil
	var nodes []string
	steps := map[string]int{}
	for _, component := range components {
		whole.Components = append(whole.Components, profile.Component{ID: component.ID, DisplayID: component.DisplayID})
		whole.CPUs, whole.Suspended = whole.CPUs+component.CPUs, max(whole.Suspended, component.Suspended)
		whole.NodeMemory = max(whole.NodeMemory, component.NodeMemory)
		whole.Allocations = append(whole.Allocations, component.Allocations...)
		if !slices.Contains(nodes, component.Nodes) {
			nodes = append(nodes, component.Nodes)
		}
		if !whole.End.IsZero() && (component.End.IsZero() || component.End.After(whole.End)) {
			whole.End = component.End
		}
		for _, step := range component.Steps {
			if at, shared := steps[step.ID]; shared {
				whole.Steps[at].Nodes += "," + step.Nodes
				whole.Steps[at].NodeCount += step.NodeCount
			} else {
				steps[step.ID], whole.Steps = len(whole.Steps), append(whole.Steps, step)
			}
		}
	}
	whole.Nodes = strings.Join(nodes, ",")
	return whole
}

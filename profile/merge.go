package profile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Merge joins parts of one job. It takes the first part's Job and leaves the parts unchanged.
func Merge(parts ...*Profile) *Profile {
	merged := &Profile{}
	var worlds []*World
	seen := map[Gap]bool{}
	for i, part := range parts {
		if i == 0 {
			merged.Job, merged.AsOf, merged.Hangs = part.Job, part.AsOf, part.Hangs
		}
		merged.Steps = append(merged.Steps, part.Steps...)
		merged.Nodes = append(merged.Nodes, part.Nodes...)
		merged.Partial = append(merged.Partial, part.Partial...)
		worlds = append(worlds, part.Worlds...)
		for _, gap := range part.Gaps {
			if !seen[gap] {
				seen[gap] = true
				merged.Gaps = append(merged.Gaps, gap)
			}
		}
	}
	merged.Steps = latestSteps(merged.Steps)
	slices.SortStableFunc(merged.Nodes, func(a, b Node) int { return cmp.Or(cmp.Compare(a.Name, b.Name), a.Start.Compare(b.Start)) })
	for _, group := range identify(worlds) {
		merged.Worlds = append(merged.Worlds, group.join())
	}
	return merged
}

// latestSteps keeps one record for each step and node: the one that ended, if there is one.
func latestSteps(steps []Step) []Step {
	slices.SortStableFunc(steps, func(a, b Step) int {
		return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Node, b.Node))
	})
	var kept []Step
	for _, step := range steps {
		last := len(kept) - 1
		if last >= 0 && kept[last].ID == step.ID && kept[last].Node == step.Node && kept[last].Start.Equal(step.Start) {
			address := cmp.Or(kept[last].MailUser, step.MailUser)
			if step.Ended {
				kept[last] = step
			}
			kept[last].MailUser = address
		} else {
			kept = append(kept, step)
		}
	}
	return kept
}

func (g *group) join() *World {
	lowest := slices.MinFunc(g.parts, func(a, b *World) int { return cmp.Compare(a.Ranks[0].Rank, b.Ranks[0].Rank) })
	world := &World{
		Key: lowest.Key, Size: lowest.Size, Ambiguous: g.ambiguous, Start: g.parts[0].Start, End: g.end,
		Program: lowest.Program, Executable: lowest.Executable, Command: lowest.Command, Library: lowest.Library, Settings: lowest.Settings,
	}
	if len(g.parts) == 1 {
		world.Replay = lowest.Replay // more ranks would outdate it
	}
	cells, stacks := map[CellKey]int{}, map[string]int{}
	for _, part := range g.parts {
		world.Ranks = append(world.Ranks, part.Ranks...)
		world.Reduced = world.Reduced || part.Reduced
		world.Uses = Uses{world.Uses.GPU || part.Uses.GPU, world.Uses.NCCL || part.Uses.NCCL, world.Uses.OpenMP || part.Uses.OpenMP}
		world.Bindings = slices.Compact(slices.Sorted(slices.Values(append(world.Bindings, part.Bindings...))))
		world.Variables = mergeVariables(world.Variables, part.Variables)
		world.Events = mergeEvents(world.Events, part.Events)
		world.RegionEvents = mergeRegionEvents(world.RegionEvents, part.RegionEvents)
		for _, cell := range part.Cells {
			if at, found := cells[cell.CellKey]; found {
				world.Cells[at].add(cell)
			} else {
				cells[cell.CellKey] = len(world.Cells)
				world.Cells = append(world.Cells, cell)
			}
		}
		for _, stack := range part.Stacks {
			key := stack.key()
			if at, found := stacks[key]; found {
				world.Stacks[at].Samples += stack.Samples
				world.Stacks[at].Time += stack.Time
			} else {
				stacks[key] = len(world.Stacks)
				world.Stacks = append(world.Stacks, stack)
			}
		}
	}
	slices.SortFunc(world.Ranks, func(a, b Rank) int { return cmp.Compare(a.Rank, b.Rank) })
	return world
}

func (c *Cell) add(other Cell) {
	if c.Fastest == 0 || other.Fastest != 0 && other.Fastest < c.Fastest {
		c.Fastest = other.Fastest
	}
	c.Count += other.Count
	c.Started += other.Started
	c.Untimed += other.Untimed
	c.Bytes += other.Bytes
	c.Time += other.Time
	c.Floor += other.Floor
}

func (s Stack) key() string {
	fields := []string{s.Call}
	for _, frame := range s.Frames {
		fields = append(fields, frame.Module, strconv.FormatUint(frame.Offset, 16), frame.File, strconv.Itoa(frame.Line))
	}
	return strings.Join(fields, "\x00")
}

package profile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

func (all worlds) Merge(more []Section) Section {
	var merged worlds
	for _, group := range identify(concat(all, more)) {
		merged = append(merged, group.join())
	}
	return merged
}

func (g *group) join() *World {
	lowest := slices.MinFunc(g.parts, func(a, b *World) int { return cmp.Compare(a.Ranks[0].Rank, b.Ranks[0].Rank) })
	world := &World{
		Key: lowest.Key, Size: lowest.Size, Ambiguous: g.ambiguous, Start: g.parts[0].Start, End: g.end,
		Program: lowest.Program, Executable: lowest.Executable, Command: lowest.Command, Library: lowest.Library, Settings: lowest.Settings,
		Launch: lowest.Launch, Filtered: lowest.Filtered,
	}
	if len(g.parts) == 1 {
		world.Replay = lowest.Replay // more ranks would outdate it
	}
	for _, part := range g.parts {
		world.Ranks = append(world.Ranks, part.Ranks...)
		world.Reduced = world.Reduced || part.Reduced
		world.Uses = Uses{world.Uses.GPU || part.Uses.GPU, world.Uses.NCCL || part.Uses.NCCL, world.Uses.OpenMP || part.Uses.OpenMP}
		world.Bindings = slices.Compact(slices.Sorted(slices.Values(append(world.Bindings, part.Bindings...))))
	}
	world.Cells = sumCells(g.parts...)
	world.Stacks = sum(g.parts, func(w *World) []Stack { return w.Stacks }, (*Stack).key, (*Stack).add)
	world.Variables = sortedSum(g.parts, func(w *World) []Variable { return w.Variables }, (*Variable).key, (*Variable).add)
	world.Events = sortedSum(g.parts, func(w *World) []Event { return w.Events }, (*Event).key, (*Event).add)
	world.RegionEvents = sortedSum(g.parts, func(w *World) []RegionEvent { return w.RegionEvents }, (*RegionEvent).key, (*RegionEvent).add)
	slices.SortFunc(world.Ranks, func(a, b Rank) int { return cmp.Compare(a.Rank, b.Rank) })
	world.evenStops()
	return world
}

func sumCells(parts ...*World) []Cell {
	return sum(parts, func(w *World) []Cell { return w.Cells }, func(c *Cell) CellKey { return c.CellKey }, (*Cell).add)
}

func (c *Cell) add(other *Cell) {
	if c.Fastest == 0 || other.Fastest != 0 && other.Fastest < c.Fastest {
		c.Fastest = other.Fastest
	}
	c.Count += other.Count
	c.Started += other.Started
	c.Untimed += other.Untimed
	c.Bytes += other.Bytes
	c.Read += other.Read
	c.Time += other.Time
	c.Floor += other.Floor
}

func (s *Stack) key() string {
	fields := []string{s.Call}
	for _, frame := range s.Frames {
		fields = append(fields, frame.Module, strconv.FormatUint(frame.Offset, 16), frame.File, strconv.Itoa(frame.Line))
	}
	return strings.Join(fields, "\x00")
}

func (s *Stack) add(other *Stack) { s.Samples, s.Time = s.Samples+other.Samples, s.Time+other.Time }

func (e *RegionEvent) key() string            { return e.Region + "\x00" + e.Name }
func (e *RegionEvent) add(other *RegionEvent) { e.Total += other.Total }

func (v *Variable) key() string { return v.Name + " " + v.Class }
func (v *Variable) add(other *Variable) {
	v.Add(other.Spread)
	v.Reads, v.ReadSum = v.Reads+other.Reads, v.ReadSum+other.ReadSum
}

func (e *Event) key() string { return e.Name }
func (e *Event) add(other *Event) {
	e.Add(other.Spread)
	e.Seconds, e.Counted = e.Seconds+other.Seconds, min(e.Counted, other.Counted)
	e.Outside, e.OutsideRanks = e.Outside+other.Outside, e.OutsideRanks+other.OutsideRanks
}

// sum adds up the items of one of the parts' lists that have the same key. They stay in the order in which they first came.
func sum[Item any, Key comparable](parts []*World, list func(*World) []Item, key func(*Item) Key, add func(into, from *Item)) []Item {
	var sums []Item
	index := map[Key]int{}
	for _, part := range parts {
		items := list(part)
		for i := range items {
			k := key(&items[i])
			if at, found := index[k]; found {
				add(&sums[at], &items[i])
			} else {
				index[k], sums = len(sums), append(sums, items[i])
			}
		}
	}
	return sums
}

// sortedSum is sum in the order of the keys.
func sortedSum[Item any](parts []*World, list func(*World) []Item, key func(*Item) string, add func(into, from *Item)) []Item {
	sums := sum(parts, list, key, add)
	slices.SortFunc(sums, func(a, b Item) int { return cmp.Compare(key(&a), key(&b)) })
	return sums
}

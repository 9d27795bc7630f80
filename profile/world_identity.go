package profile

import (
	"slices"
	"time"
)

// clockSlack is how far two nodes' wall clocks may differ when lifetimes must tell worlds apart.
const clockSlack = time.Second

// group is the parts that make up one world.
type group struct {
	parts     []*World // by start
	ranks     map[int]bool
	end       time.Time
	ambiguous bool
}

// identify decides which parts belong to the same world. Ranks exchange no
// message for us, so it goes by the launcher's key and the size, and by
// lifetime where a launcher reuses its key.
func identify(parts []*World) []*group {
	parts = slices.Clone(parts)
	slices.SortStableFunc(parts, func(a, b *World) int { return a.Start.Compare(b.Start) })

	type launchKey struct {
		key  string
		size int
	}
	var groups []*group
	partial := map[launchKey][]*World{}
	var keys []launchKey
	for _, part := range parts {
		key := launchKey{part.Key, part.Size}
		if part.Ambiguous || len(part.Ranks) == part.Size {
			groups = append(groups, newGroup(part, part.Ambiguous))
			continue
		}
		if partial[key] == nil {
			keys = append(keys, key)
		}
		partial[key] = append(partial[key], part)
	}
	for _, key := range keys {
		groups = append(groups, separate(partial[key])...)
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return a.parts[0].Start.Compare(b.parts[0].Start) })
	return groups
}

// separate sorts parts with one key and size, in order of start, into worlds.
func separate(parts []*World) []*group {
	reused, concurrent := reuse(parts)
	keySuffices := !reused && parts[0].Key != ""

	var groups, open []*group
	for _, part := range parts {
		if concurrent {
			groups = append(groups, newGroup(part, true))
			continue
		}
		open = slices.DeleteFunc(open, func(g *group) bool {
			return len(g.ranks) == part.Size || !keySuffices && part.Start.After(g.end.Add(clockSlack))
		})
		if at := slices.IndexFunc(open, func(g *group) bool { return g.lacksAll(part.Ranks) }); at >= 0 {
			open[at].add(part)
		} else {
			fresh := newGroup(part, false)
			groups, open = append(groups, fresh), append(open, fresh)
		}
	}
	return groups
}

// reuse reports whether any rank number occurs twice, and whether two with one number lived at once.
func reuse(parts []*World) (reused, concurrent bool) {
	lastEnd := map[int]time.Time{}
	for _, part := range parts {
		for _, rank := range part.Ranks {
			end, seen := lastEnd[rank.Rank]
			reused = reused || seen
			concurrent = concurrent || seen && part.Start.Before(end)
			lastEnd[rank.Rank] = part.End
		}
	}
	return reused, concurrent
}

func newGroup(part *World, ambiguous bool) *group {
	g := &group{ranks: map[int]bool{}, ambiguous: ambiguous}
	g.add(part)
	return g
}

func (g *group) add(part *World) {
	g.parts = append(g.parts, part)
	for _, rank := range part.Ranks {
		g.ranks[rank.Rank] = true
	}
	if part.End.After(g.end) {
		g.end = part.End
	}
}

func (g *group) lacksAll(ranks []Rank) bool {
	return !slices.ContainsFunc(ranks, func(rank Rank) bool { return g.ranks[rank.Rank] })
}

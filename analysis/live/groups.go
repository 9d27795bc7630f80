package live

import (
	"cmp"
	"slices"

	"commprof/analysis/summary"
	"commprof/profile"
)

// Unknown is the activity of a rank whose node is silent, or has not told of it.
const Unknown profile.Activity = "unknown"

// Group is the ranks that do the same thing in the same place.
type Group struct {
	Activity     profile.Activity `json:"activity"`
	Call         string           `json:"call,omitempty"`
	Site         *summary.Place   `json:"site,omitempty"`
	Count        int              `json:"count"`
	Ranks        [][2]int         `json:"ranks"` // ranges: first and last
	LeastSeconds float64          `json:"least_seconds"`
	MostSeconds  float64          `json:"most_seconds"`
}

func (g *Group) add(first, last int, seconds float64) {
	if g.Count == 0 {
		g.LeastSeconds = seconds
	}
	g.Count, g.LeastSeconds, g.MostSeconds = g.Count+last-first+1, min(g.LeastSeconds, seconds), max(g.MostSeconds, seconds)
	if end := len(g.Ranks) - 1; end >= 0 && g.Ranks[end][1] == first-1 {
		g.Ranks[end][1] = last
	} else {
		g.Ranks = append(g.Ranks, [2]int{first, last})
	}
}

// groupsOf takes ascending members, and returns the largest group first.
func groupsOf(members []member, size int) []Group {
	type key struct {
		activity     profile.Activity
		call, module string
		offset       uint64
		line         summary.Place // of a script, which has no addresses
	}
	var groups []Group
	index := map[key]int{}
	// One node may have the site's name before another has.
	of := func(activity profile.Activity, place profile.Place) *Group {
		k := key{activity: activity, call: place.Call, module: place.Site.Module, offset: place.Site.Offset}
		if place.Site.Module == "" {
			k.line, k.offset = summary.PlaceOf(place.Site), 0
		}
		at, found := index[k]
		if !found {
			at, index[k], groups = len(groups), len(groups), append(groups, Group{Activity: activity, Call: place.Call})
		}
		if place.Site.Module != "" && !found || place.Site.Function != "" {
			groups[at].Site = new(summary.PlaceOf(place.Site))
		}
		return &groups[at]
	}
	next := 0
	for _, m := range members {
		if m.Rank > next {
			of(Unknown, profile.Place{}).add(next, m.Rank-1, 0)
		}
		next = m.Rank + 1
		switch {
		case m.from.silent:
			of(Unknown, profile.Place{}).add(m.Rank, m.Rank, 0)
		case m.Place > 0 && m.Place <= len(m.from.Places):
			of(m.Activity, m.from.Places[m.Place-1]).add(m.Rank, m.Rank, seconds(m.For))
		default:
			of(m.Activity, profile.Place{}).add(m.Rank, m.Rank, seconds(m.For))
		}
	}
	if next < size {
		of(Unknown, profile.Place{}).add(next, size-1, 0)
	}
	slices.SortStableFunc(groups, func(a, b Group) int { return cmp.Compare(b.Count, a.Count) })
	return groups
}

package replay

import (
	"cmp"
	"slices"
	"sort"
)

// arrival is a member's entry into a collective.
type arrival struct {
	moment
	latest float64 // on the model's clock, of this and the earlier ones, once they are sorted
}

// arrivals are sorted by their traced times, if a member needs that. Dealing them into as many equal spans first leaves little to compare.
type arrivals struct {
	entries, spare []arrival
	sorted         bool
	first, scale   float64 // which give a time's span
	ends           []int32 // of each span's entries
}

func (a *arrivals) span(traced float64) int {
	return max(0, int(lesser((traced-a.first)*a.scale, float64(len(a.entries)-1))))
}

func (a *arrivals) sort(last float64) {
	count := len(a.entries)
	a.first = last
	for i := range a.entries {
		a.first = lesser(a.first, a.entries[i].traced)
	}
	a.scale, a.sorted = float64(count)/(last-a.first+1), true
	a.ends, a.spare = slices.Grow(a.ends[:0], count)[:count], slices.Grow(a.spare[:0], count)[:count]
	clear(a.ends)
	for i := range a.entries {
		a.ends[a.span(a.entries[i].traced)]++
	}
	var start int32
	for span, length := range a.ends {
		a.ends[span], start = start, start+length
	}
	for _, entry := range a.entries {
		end := &a.ends[a.span(entry.traced)]
		a.spare[*end] = entry
		*end++
	}
	a.entries, a.spare, start = a.spare, a.entries, 0
	for _, end := range a.ends {
		if end-start > 1 {
			slices.SortFunc(a.entries[start:end], func(x, y arrival) int { return cmp.Compare(x.traced, y.traced) })
		}
		start = end
	}
	latest := 0.0
	for i := range a.entries {
		latest = max(latest, a.entries[i].at)
		a.entries[i].latest = latest
	}
}

// lastBy finds the member that really came last by a traced time, with the model's latest entry among those up to it.
func (g *gathering) lastBy(traced float64) moment {
	if g.latest.traced <= traced {
		return g.latest
	}
	if !g.sorted {
		g.sort(g.latest.traced)
	}
	from, span := 0, g.span(traced)
	if span > 0 {
		from = int(g.ends[span-1])
	}
	within := g.entries[from:g.ends[span]]
	last := &g.entries[max(0, from+sort.Search(len(within), func(i int) bool { return within[i].traced > traced })-1)]
	return moment{last.latest, last.traced, last.path}
}

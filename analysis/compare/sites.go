package compare

import (
	"cmp"
	"maps"
	"math"
	"path/filepath"
	"regexp"
	"slices"

	"commprof/analysis/summary"
	"commprof/profile"
)

// site is the calls to one MPI function from one function of the program, in both jobs.
type site struct {
	call, family string
	place        Pair[heaviest] // zero where a side has none
	costs        Pair[cost]
	several      bool // it stands for functions that could not be matched one to one
}

// heaviest is the place that takes most time.
type heaviest struct {
	summary.Place
	seconds float64
}

func (h *heaviest) offer(other heaviest) {
	if other.seconds > h.seconds || *h == (heaviest{}) {
		*h = other
	}
}

func (s *site) add(other site) {
	s.place.A.offer(other.place.A)
	s.place.B.offer(other.place.B)
	s.costs.A = s.costs.A.plus(other.costs.A, 1)
	s.costs.B = s.costs.B.plus(other.costs.B, 1)
}

func (s site) shown() summary.Place { return cmp.Or(s.place.B, s.place.A).Place }
func (s site) onlyInA() bool        { return s.place.B == heaviest{} }
func (s site) onlyInB() bool        { return s.place.A == heaviest{} }
func (s site) isLone() bool         { return s.onlyInA() || s.onlyInB() }

// address is the same in a binary and in its stripped copy.
type address struct {
	build  string
	offset uint64
}

func addressOf(s profile.Site) address {
	return address{cmp.Or(s.BuildID, filepath.Base(s.Module)), s.Offset}
}

// matchSites goes by function, as lines and addresses change with every build. Only code without names goes by address.
func matchSites(budgets Pair[budget]) (sites []site) {
	origins := Both(budgets, budget.origins)
	named := map[address]profile.Site{}
	for _, from := range slices.Concat(origins.A, origins.B) {
		if from.site.Function != "" && from.site.BuildID != "" {
			named[addressOf(from.site)] = from.site
		}
	}
	type key struct {
		call, function string
		address
	}
	byCall, index := map[string][]site{}, map[key]int{}
	enter := func(from origin) (*site, summary.Place) {
		if place := summary.PlaceOf(from.site); place.IsInMPI4Py() {
			from.site.Function = place.Function
		} else if from.site.Function == "" {
			from.site = cmp.Or(named[addressOf(from.site)], from.site)
		}
		from.site.Function = cloneSuffix.ReplaceAllString(from.site.Function, "")
		k := key{call: from.call, function: from.site.Function}
		if k.function == "" {
			k.address = addressOf(from.site)
		}
		if _, found := index[k]; !found {
			index[k], byCall[k.call] = len(byCall[k.call]), append(byCall[k.call], site{call: from.call, family: from.family})
		}
		return &byCall[k.call][index[k]], summary.PlaceOf(from.site)
	}
	for _, from := range origins.A {
		s, place := enter(from)
		s.place.A.offer(heaviest{place, budgets.A.costs[from].seconds})
		s.costs.A = s.costs.A.plus(budgets.A.costs[from], 1)
	}
	for _, from := range origins.B {
		s, place := enter(from)
		s.place.B.offer(heaviest{place, budgets.B.costs[from].seconds})
		s.costs.B = s.costs.B.plus(budgets.B.costs[from], 1)
	}
	for _, call := range slices.Sorted(maps.Keys(byCall)) {
		slices.SortStableFunc(byCall[call], func(a, b site) int {
			return cmp.Or(cmp.Compare(a.shown().Function, b.shown().Function), cmp.Compare(a.place.A.Function, b.place.A.Function))
		})
		sites = append(sites, joinMoved(byCall[call])...)
	}
	return sites
}

// cloneSuffix is what a compiler adds to the name of its own copy of a function.
var cloneSuffix = regexp.MustCompile(`(\.(constprop|isra|part|cold|lto_priv|llvm|_omp_fn)(\.\d+)?)+$|( \[clone [^]]*\])+$`)

func (b budget) origins() []origin {
	return slices.SortedFunc(maps.Keys(b.costs), func(x, y origin) int {
		return cmp.Or(cmp.Compare(x.call, y.call), cmp.Compare(x.site.Module, y.site.Module), cmp.Compare(x.site.Offset, y.site.Offset),
			cmp.Compare(x.site.Function, y.site.Function), cmp.Compare(x.site.Line, y.site.Line))
	})
}

// joinMoved makes one site of a call's sites that a build has renamed, inlined or stripped. Apart, they would be a loss and a gain.
func joinMoved(sites []site) []site {
	var counts Pair[float64]
	for _, s := range sites {
		counts.A, counts.B = counts.A+s.costs.A.count, counts.B+s.costs.B.count
	}
	gone, come := slices.ContainsFunc(sites, site.onlyInA), slices.ContainsFunc(sites, site.onlyInB)
	equal := func(a, b float64) bool { return math.Abs(a-b) < 0.01 }
	moved := site.isLone
	switch {
	case (gone || come) && equal(counts.A, counts.B):
		moved = func(s site) bool { return !equal(s.costs.A.count, s.costs.B.count) }
	case !gone || !come:
		return sites
	}
	joined, count := site{call: sites[0].call, family: sites[0].family}, 0
	sites = slices.DeleteFunc(sites, func(s site) bool {
		if moved(s) {
			joined.add(s)
			count++
		}
		return moved(s)
	})
	if joined.several = count > 2; count > 0 {
		sites = append(sites, joined)
	}
	return sites
}

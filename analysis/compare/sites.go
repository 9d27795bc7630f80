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
	place        Pair[summary.Place] // the heaviest of each side; zero where it has none
	costs        Pair[cost]
	heaviest     Pair[float64]
	several      bool // it stands for functions that could not be matched one to one
}

func (s *site) add(other site) {
	if other.heaviest.A > s.heaviest.A || s.place.A == (summary.Place{}) {
		s.place.A, s.heaviest.A = other.place.A, other.heaviest.A
	}
	if other.heaviest.B > s.heaviest.B || s.place.B == (summary.Place{}) {
		s.place.B, s.heaviest.B = other.place.B, other.heaviest.B
	}
	s.costs.A.add(other.costs.A, 1)
	s.costs.B.add(other.costs.B, 1)
}

func (s site) shown() summary.Place { return cmp.Or(s.place.B, s.place.A) }
func (s site) onlyInA() bool        { return s.place.B == summary.Place{} }
func (s site) onlyInB() bool        { return s.place.A == summary.Place{} }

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
	named := map[address]profile.Site{}
	for _, from := range slices.Concat(origins(budgets.A), origins(budgets.B)) {
		if from.site.Function != "" && from.site.BuildID != "" {
			named[addressOf(from.site)] = from.site
		}
	}
	type key struct {
		function string
		address
	}
	clone := regexp.MustCompile(`(\.(constprop|isra|part|cold|lto_priv|llvm|_omp_fn)(\.\d+)?)+$|( \[clone [^]]*\])+$`)
	byCall := map[string]map[key]*site{}
	enter := func(from origin) (*site, summary.Place) {
		if from.site.Function == "" {
			from.site = cmp.Or(named[addressOf(from.site)], from.site)
		}
		from.site.Function = clone.ReplaceAllString(from.site.Function, "")
		k := key{function: from.site.Function}
		if k.function == "" {
			k.address = addressOf(from.site)
		}
		if byCall[from.call] == nil {
			byCall[from.call] = map[key]*site{}
		}
		if byCall[from.call][k] == nil {
			byCall[from.call][k] = &site{call: from.call, family: from.family}
		}
		return byCall[from.call][k], summary.PlaceOf(from.site)
	}
	for _, from := range origins(budgets.A) {
		s, place := enter(from)
		c := budgets.A.costs[from]
		s.add(site{place: Pair[summary.Place]{A: place}, costs: Pair[cost]{A: c}, heaviest: Pair[float64]{A: c.seconds}})
	}
	for _, from := range origins(budgets.B) {
		s, place := enter(from)
		c := budgets.B.costs[from]
		s.add(site{place: Pair[summary.Place]{B: place}, costs: Pair[cost]{B: c}, heaviest: Pair[float64]{B: c.seconds}})
	}
	for _, call := range slices.Sorted(maps.Keys(byCall)) {
		var ofCall []site
		for _, s := range byCall[call] {
			ofCall = append(ofCall, *s)
		}
		slices.SortFunc(ofCall, func(a, b site) int {
			return cmp.Or(cmp.Compare(a.shown().Function, b.shown().Function), cmp.Compare(a.place.A.Function, b.place.A.Function))
		})
		sites = append(sites, joinMoved(ofCall)...)
	}
	return sites
}

func origins(b budget) []origin {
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
	moved := func(s site) bool { return s.onlyInA() || s.onlyInB() }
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

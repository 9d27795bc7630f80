package replay

import (
	"cmp"
	"slices"
	"time"
	"unsafe"

	"commprof/profile"
	"commprof/profile/trace"
)

// mostListed keeps the lists short enough to store.
const mostListed = 30

// site sums a place over ranks.
type site struct {
	*trace.Place
	number int32
	kept   tally
	waits  [len(waitKinds)]tally
}

type tally struct {
	count uint64
	time  float64
}

func (t *tally) add(count uint64, time float64) { t.count, t.time = t.count+count, t.time+time }

type sites struct {
	all     []*site
	byPlace map[trace.Place]*site
	memory  int
}

func (s *simulation) siteOf(r *rank, place *trace.Place) *site {
	if known := r.sites[place]; known != nil {
		return known
	}
	return s.sites.learn(r, place)
}

func (s *sites) learn(r *rank, place *trace.Place) *site {
	key := trace.Place{Call: place.Call, Site: place.Site}
	found := s.byPlace[key]
	if found == nil {
		found = &site{Place: place, number: int32(len(s.all))}
		s.all, s.byPlace[key] = append(s.all, found), found
		s.memory += int(unsafe.Sizeof(*found) + 3*unsafe.Sizeof(key))
	}
	if r.sites == nil {
		r.sites = map[*trace.Place]*site{}
	}
	r.sites[place] = found
	s.memory += int(unsafe.Sizeof(key)) + 8*pointerSize
	return found
}

func (s *sites) unmodelled() []profile.Unmodelled {
	var calls []profile.Unmodelled
	at := map[string]int{}
	for _, site := range s.all {
		if site.kept.count == 0 || profile.TraitsOf(site.Call).EndsMPI {
			continue
		}
		if _, seen := at[site.Call]; !seen {
			at[site.Call], calls = len(calls), append(calls, profile.Unmodelled{Call: site.Call})
		}
		calls[at[site.Call]].Count += site.kept.count
		calls[at[site.Call]].Time += duration(site.kept.time)
	}
	return shortened(calls, func(call profile.Unmodelled) time.Duration { return call.Time },
		func(sum *profile.Unmodelled, call profile.Unmodelled) {
			sum.Count, sum.Time = sum.Count+call.Count, sum.Time+call.Time
		},
		profile.Unmodelled{Call: profile.OtherCalls})
}

// shortened sorts a list, longest first. What is too much to store is offered to each of the sums, and those that take any end the list.
func shortened[T comparable](list []T, length func(T) time.Duration, add func(sum *T, item T), sums ...T) []T {
	slices.SortStableFunc(list, func(a, b T) int { return cmp.Compare(length(b), length(a)) })
	cut := min(len(list), mostListed)
	listed := slices.Clone(list[:cut])
	for _, empty := range sums {
		sum := empty
		for _, item := range list[cut:] {
			add(&sum, item)
		}
		if sum != empty {
			listed = append(listed, sum)
		}
	}
	return listed
}

package top

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"commprof/analysis/live"
	"commprof/internal/words"
	"commprof/profile"
	"commprof/report/document"
)

func (s *screen) world(world live.World, name string) {
	s.line("")
	s.say("%s: %s on %s, %s in MPI, %s lately", name, words.Counted(world.Ranks, "rank"), words.Counted(world.Nodes, "node"),
		words.Percent(world.MPIShare), words.Percent(world.MPIShareLately))
	s.verdict(world)
	s.now(world.Now)
	s.timeline(world)
	s.calls(world)
	s.stragglers(world.Stragglers)
}

func (s *screen) verdict(world live.World) {
	count := func(activity profile.Activity) (ranks int) {
		for _, group := range world.Now {
			if group.Activity == activity {
				ranks += group.Count
			}
		}
		return ranks
	}
	waiters := words.Counted(world.LongWaiters, "rank")
	switch {
	case world.Hung && world.LongWaiters < world.Ranks:
		s.say("PROBABLY HUNG: for %s, all that are left have waited in MPI, perhaps for a rank that is gone. See the job's output.", span(world.HungSeconds))
	case world.Hung:
		s.say("PROBABLY HUNG: every rank has waited in MPI for %s or more. Look for a send and a receive that do not match, "+
			"or a collective that some ranks skip.", span(world.HungSeconds))
	case world.LongWaiters == 0:
	case count(profile.Computing) > 0:
		s.say("Long waits on %s. It is no deadlock: work goes on outside MPI on %s.", waiters, words.Counted(count(profile.Computing), "rank"))
	case count(live.Unknown) > 0:
		s.say("Long waits on %s, perhaps for the %s of which nothing is known.", waiters, words.Counted(count(live.Unknown), "rank"))
	}
}

// now keeps the smallest groups in sight too, as the odd rank out is often the cause.
func (s *screen) now(groups []live.Group) {
	shown, most := groups, s.rows+2
	if len(groups) > most {
		shown = slices.Concat(groups[:most-most/2], groups[len(groups)-most/2:])
	}
	rows := [][]string{{"Now", "ranks", "for", "at", "which"}}
	for _, group := range shown {
		length := span(group.MostSeconds)
		if least := span(group.LeastSeconds); group.Activity == live.Unknown {
			length = ""
		} else if least != length && group.LeastSeconds < 0.9*group.MostSeconds {
			length = "up to " + length
		} else {
			length = least
		}
		rows = append(rows, []string{"  " + activity(group), words.Grouped(uint64(group.Count)), length, where(group), ranges(group.Ranks)})
	}
	// The site goes first, once too little of it would be left to read.
	const at, leastSite, leastRanks = 3, 14, 7
	sides := "lrrll"
	if widths, excess := s.measure(rows); excess > max(0, widths[at]-leastSite)+max(0, widths[at+1]-leastRanks) {
		for i := range rows {
			rows[i] = slices.Delete(rows[i], at, at+1)
		}
		sides = "lrrl"
	}
	s.table(sides, rows)
	s.more(len(groups)-len(shown), "place")
}

func activity(group live.Group) string {
	switch group.Activity {
	case profile.InCall:
		return document.Name(group.Call)
	case profile.Polling:
		return "polling " + document.Name(group.Call)
	case profile.Computing:
		return "outside MPI"
	case profile.Finished:
		return "done with MPI"
	case profile.Died:
		return "died"
	default:
		return "not known"
	}
}

func where(group live.Group) string {
	switch site := group.Site; {
	case site == nil:
		return ""
	case site.File == "":
		return document.Name(site.Function)
	default:
		return document.Name(fmt.Sprintf("%s:%d in %s", filepath.Base(site.File), site.Line, site.Function))
	}
}

func ranges(ranks [][2]int) string {
	const most = 8
	var texts []string
	for _, r := range first(ranks, most) {
		if r[0] == r[1] {
			texts = append(texts, fmt.Sprint(r[0]))
		} else {
			texts = append(texts, fmt.Sprintf("%d-%d", r[0], r[1]))
		}
	}
	if len(ranks) > most {
		texts = append(texts, "...")
	}
	return strings.Join(texts, ",")
}

// timeline draws a bar for each column. A bar's top says how much of its last line it fills.
func (s *screen) timeline(world live.World) {
	const margin, tops = len("  100% |"), " .:#"
	if len(world.Timeline) == 0 {
		return
	}
	height, columns := min(max(s.rows, 2), 4), min(s.width-margin, 100)
	s.line("")
	s.line("Share of time in MPI")
	for level := height - 1; level >= 0; level-- {
		bars := make([]byte, columns)
		for i := range bars {
			from := i * len(world.Timeline) / columns
			share, seen := mean(world.Timeline[from:max(from+1, (i+1)*len(world.Timeline)/columns)])
			if bars[i] = tops[int(min(max(share*float64(height)-float64(level), 0), 1)*float64(len(tops)-1)+0.5)]; !seen && level == 0 {
				bars[i] = '?'
			}
		}
		s.line("  %3d%% |%s", 100*(level+1)/height, bars)
	}
	s.line("%*s%-*s%s", margin, "", columns-len(span(world.Seconds)), "MPI_Init", span(world.Seconds))
}

func mean(points []*float64) (share float64, seen bool) {
	count := 0.0
	for _, point := range points {
		if point != nil {
			share, count = share+*point, count+1
		}
	}
	return share / max(count, 1), count > 0
}

func (s *screen) calls(world live.World) {
	if len(world.Calls) == 0 {
		return
	}
	rows := [][]string{{"Top calls", "of all time", "calls"}}
	if world.CountedRanks < world.SeenRanks {
		rows[0][0] += ", estimated from " + words.Counted(world.CountedRanks, "rank")
	}
	for _, call := range first(world.Calls, min(s.rows, 6)) {
		rows = append(rows, []string{"  " + document.Name(call.Name), words.Percent(call.Share), words.Grouped(call.Count)})
	}
	s.table("lrr", rows)
}

func (s *screen) stragglers(stragglers []live.Straggler) {
	if len(stragglers) == 0 {
		return
	}
	rows := [][]string{{"Stragglers", "outside MPI", "lately"}}
	for _, straggler := range first(stragglers, min(s.rows, 5)) {
		rows = append(rows, []string{
			fmt.Sprintf("  rank %d on %s", straggler.Rank, document.Name(straggler.Node)), words.Percent(straggler.Outside), words.Percent(straggler.OutsideLately),
		})
	}
	s.table("lrr", append(rows, []string{"  the median rank", words.Percent(stragglers[0].Median), words.Percent(stragglers[0].MedianLately)}))
}

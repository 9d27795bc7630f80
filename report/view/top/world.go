package top

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"commprof/analysis/live"
	"commprof/internal/words"
	"commprof/profile"
	"commprof/report/document"
	"commprof/report/view/job"
)

func (s *screen) world(world live.World, name string) {
	s.Gap()
	s.say("%s: %s on %s, %s in MPI, %s lately", name, words.Counted(world.Ranks, "rank"), words.Counted(world.Nodes, "node"),
		words.Percent(world.MPIShare), words.Percent(world.MPIShareLately))
	s.verdict(world)
	s.now(world.Now)
	s.timeline(world)
	s.calls(world)
	s.stragglers(world.Stragglers)
}

func (s *screen) verdict(world live.World) {
	count := map[profile.Activity]int{}
	for _, group := range world.Now {
		count[group.Activity] += group.Count
	}
	waiters := words.Counted(world.LongWaiters, "rank")
	switch {
	case world.Hung && world.LongWaiters < world.Ranks:
		s.say("PROBABLY HUNG: for %s, all that are left have waited in MPI, perhaps for a rank that is gone. See the job's output.",
			span(world.HungSeconds))
	case world.Hung:
		s.say("PROBABLY HUNG: every rank has waited in MPI for %s or more. Look for a send and a receive that do not match, "+
			"or a collective that some ranks skip.", span(world.HungSeconds))
	case world.LongWaiters == 0:
	case count[profile.Computing] > 0:
		s.say("Long waits on %s. It is no deadlock: work goes on outside MPI on %s.",
			waiters, words.Counted(count[profile.Computing], "rank"))
	case count[live.Unknown] > 0:
		s.say("Long waits on %s, perhaps for the %s of which nothing is known.", waiters, words.Counted(count[live.Unknown], "rank"))
	}
}

// now keeps the smallest groups in sight too, as the odd rank out is often the cause.
func (s *screen) now(groups []live.Group) {
	shown, most := groups, s.rows+2
	if len(groups) > most {
		shown = slices.Concat(groups[:most-most/2], groups[len(groups)-most/2:])
	}
	table := document.Table{Columns: append(document.Headings(1, "Now", "ranks", "for"), document.Headings(2, "at", "which")...)}
	for _, group := range shown {
		length, site := document.OnlyIf(group.Activity != live.Unknown, span(group.LeastSeconds)), ""
		if longest := span(group.MostSeconds); longest != length && group.LeastSeconds < 0.9*group.MostSeconds {
			length = "up to " + longest
		}
		if group.Site != nil {
			site = job.Where(*group.Site)
		}
		table.AddText(activity(group), words.Grouped(uint64(group.Count)), length, site, ranges(group.Ranks))
	}
	// On a narrower screen too little of the site would be left to read.
	const at, roomForSite = 3, 59
	if s.width < roomForSite {
		table.Drop(at)
	}
	s.table(table)
	s.more(len(groups)-len(shown), "place")
}

func activity(group live.Group) string {
	return cmp.Or(map[profile.Activity]string{
		profile.InCall:    document.Name(group.Call),
		profile.Polling:   "polling " + document.Name(group.Call),
		profile.Computing: "outside MPI",
		profile.Stopped:   "stopped",
		profile.Finished:  "done with MPI",
		profile.Died:      "died",
	}[group.Activity], "not known")
}

func ranges(ranks [][2]int) string {
	const most = 8
	var texts []string
	for _, r := range document.First(ranks, most) {
		texts = append(texts, fmt.Sprint(r[0])+document.OnlyIf(r[1] > r[0], fmt.Sprint("-", r[1])))
	}
	return strings.Join(texts, ",") + document.OnlyIf(len(ranks) > most, ",...")
}

// timeline draws a bar for each column. A bar's top says how much of its last line it fills.
func (s *screen) timeline(world live.World) {
	const margin, tops = len("  100% |"), " .:#"
	if len(world.Timeline) == 0 || s.isCrowded {
		return
	}
	height, columns := min(max(s.rows, 2), 4), make([]document.Mean, min(s.width-margin, 100))
	for i := range columns {
		from, to := i*len(world.Timeline)/len(columns), (i+1)*len(world.Timeline)/len(columns)
		document.Binned(columns[i:i+1], world.Timeline[from:], max(1, to-from), 1)
	}
	s.Gap()
	s.Line("Share of time in MPI")
	for level := height - 1; level >= 0; level-- {
		bars := make([]byte, len(columns))
		for i, column := range columns {
			share, seen := column.Value()
			filled := min(max(share*float64(height)-float64(level), 0), 1)
			if bars[i] = tops[int(filled*float64(len(tops)-1)+0.5)]; !seen && level == 0 {
				bars[i] = '?'
			}
		}
		s.Line(fmt.Sprintf("  %3d%% |%s", 100*(level+1)/height, bars))
	}
	s.Line(fmt.Sprintf("%*s%-*s%s", margin, "", len(columns)-len(span(world.Seconds)), "MPI_Init", span(world.Seconds)))
}

func (s *screen) calls(world live.World) {
	if len(world.Calls) == 0 {
		return
	}
	estimated := document.OnlyIf(world.CountedRanks < world.SeenRanks, ", estimated from "+words.Counted(world.CountedRanks, "rank"))
	table := document.Table{Columns: document.Headings(1, "Top calls"+estimated, "of all time", "calls")}
	for _, call := range document.First(world.Calls, min(s.rows, 6)) {
		table.AddText(document.Name(call.Name), words.Percent(call.Share), words.Grouped(call.Count))
	}
	s.table(table)
}

func (s *screen) stragglers(stragglers []live.Straggler) {
	if len(stragglers) == 0 {
		return
	}
	table := document.Table{Columns: document.Headings(1, "Stragglers", "outside MPI", "lately")}
	for _, r := range document.First(stragglers, min(s.rows, 5)) {
		table.AddText(fmt.Sprintf("rank %d on %s", r.Rank, document.Name(r.Node)), words.Percent(r.Outside), words.Percent(r.OutsideLately))
	}
	table.AddText("the median rank", words.Percent(stragglers[0].Median), words.Percent(stragglers[0].MedianLately))
	s.table(table)
}

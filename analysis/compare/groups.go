package compare

import (
	"cmp"
	"slices"
	"strings"

	"commprof/analysis/summary"
	"commprof/profile"
)

// run is a world, as summed up and as measured.
type run struct {
	*summary.World
	measured *profile.World
}

// job is one side's runs.
type job struct {
	name   string
	report *summary.Report
	runs   group
}

func jobOf(input Input) job {
	j := job{name: input.Name, report: summary.Of(input.Profile)}
	for i, world := range input.Profile.Worlds {
		j.runs = append(j.runs, run{&j.report.Worlds[i], world})
	}
	return j
}

func (j job) side() Side {
	killed, _ := j.lostRanks()
	// A script can be ended between two runs, where no rank is killed.
	ended := slices.ContainsFunc([]string{"TIMEOUT", "CANCELLED", "NODE_FAIL", "PREEMPTED"}, func(state string) bool {
		return strings.HasPrefix(j.report.Job.State, state)
	})
	return Side{Name: j.name, Job: j.report.Job, Seconds: j.runs.seconds(), Runs: len(j.runs), CutShort: killed > 0 || ended || j.report.Running}
}

func (j job) lostRanks() (killed, missing int) {
	for _, r := range j.runs {
		killed, missing = killed+r.KilledRanks, missing+r.Ranks-r.MeasuredRanks
	}
	return killed, missing
}

// group is some runs: but for a job's own list, those of one program on one number of ranks.
type group []run

func (g group) mean(of func(run) float64) (mean float64) {
	for _, r := range g {
		mean += of(r) / float64(len(g))
	}
	return mean
}

func (g group) seconds() (sum float64) {
	for _, r := range g {
		sum += r.Seconds
	}
	return sum
}

// typical is the run of median length.
func (g group) typical() run {
	return slices.SortedStableFunc(slices.Values(g), func(a, b run) int { return cmp.Compare(a.Seconds, b.Seconds) })[len(g)/2]
}

// groups returns the longest first.
func (j job) groups() (groups []group) {
	type kind struct {
		program string
		ranks   int
	}
	index := map[kind]int{}
	for _, r := range j.runs {
		at, found := index[kind{r.Program, r.Ranks}]
		if !found {
			at, index[kind{r.Program, r.Ranks}], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], r)
	}
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(b.seconds(), a.seconds()) })
	return groups
}

// matchGroups goes by program and size, and then by program. If that leaves one on each side, it takes them for a renamed program.
// A group without a partner is paired with nil.
func matchGroups(left Pair[[]group]) (pairs []Pair[group]) {
	take := func(alike func(a, b run) bool) {
		left.A = slices.DeleteFunc(left.A, func(a group) bool {
			at := slices.IndexFunc(left.B, func(b group) bool { return alike(a[0], b[0]) })
			if at >= 0 {
				pairs = append(pairs, Pair[group]{a, left.B[at]})
				left.B = slices.Delete(left.B, at, at+1)
			}
			return at >= 0
		})
	}
	take(func(a, b run) bool { return a.Program == b.Program && a.Ranks == b.Ranks })
	take(func(a, b run) bool { return a.Program == b.Program })
	if len(left.A) == 1 && len(left.B) == 1 {
		take(func(_, _ run) bool { return true })
	}
	for _, a := range left.A {
		pairs = append(pairs, Pair[group]{A: a})
	}
	for _, b := range left.B {
		pairs = append(pairs, Pair[group]{B: b})
	}
	slices.SortStableFunc(pairs, func(x, y Pair[group]) int {
		return cmp.Compare(y.A.seconds()+y.B.seconds(), x.A.seconds()+x.B.seconds())
	})
	return pairs
}

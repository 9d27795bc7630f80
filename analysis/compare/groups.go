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

// job is one side, with its runs.
type job struct {
	Side
	runs       group
	leastNoise float64
}

func jobOf(input Input) job {
	report := summary.Of(input.Profile)
	j := job{Side: Side{Name: input.Name, Job: report.Job, Runs: len(report.Worlds), Running: report.Running, Complete: report.Complete}}
	if j.leastNoise = leastNoise; !input.isNarrowed {
		j.Time = &report.Time
	}
	for i, world := range input.Profile.Worlds {
		r := run{&report.Worlds[i], world}
		j.runs, j.Seconds = append(j.runs, r), j.Seconds+r.Seconds
		j.KilledRanks, j.MissingRanks = j.KilledRanks+r.KilledRanks, j.MissingRanks+r.Ranks-r.MeasuredRanks
	}
	// A script can be ended between two runs, where no rank is killed.
	ended := slices.ContainsFunc([]string{"TIMEOUT", "CANCELLED", "NODE_FAIL", "PREEMPTED"}, func(state string) bool {
		return strings.HasPrefix(j.Job.State, state)
	})
	j.CutShort = j.KilledRanks > 0 || ended || j.Running
	return j
}

// whole takes the job from its start to its end. With no ranks to tell, only its state says whether it did all its work.
func (j job) whole() job {
	j.Seconds, j.runs = j.Job.Seconds(), nil
	j.CutShort = j.CutShort || j.Job.State == "FAILED" || j.Job.State == "OUT_OF_MEMORY"
	if j.Job.ID != 0 {
		j.leastNoise = leastJobNoise
	}
	return j
}

// group is some runs: but for a job's own list, those of one program on one number of ranks.
type group []run

func (g group) sum(of func(run) float64) (sum float64) {
	for _, r := range g {
		sum += of(r)
	}
	return sum
}

func (g group) seconds() float64 { return g.sum(func(r run) float64 { return r.Seconds }) }

// typical is the run of median length.
func (g group) typical() run {
	return slices.SortedStableFunc(slices.Values(g), func(a, b run) int { return cmp.Compare(a.Seconds, b.Seconds) })[len(g)/2]
}

// groups returns the longest first.
func (j job) groups() (groups []group) {
	for _, r := range j.runs {
		if at := slices.IndexFunc(groups, func(g group) bool { return g[0].isLike(r) }); at >= 0 {
			groups[at] = append(groups[at], r)
		} else {
			groups = append(groups, group{r})
		}
	}
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(b.seconds(), a.seconds()) })
	return groups
}

func (r run) isLike(other run) bool { return r.Program == other.Program && r.Ranks == other.Ranks }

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
	take(run.isLike)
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

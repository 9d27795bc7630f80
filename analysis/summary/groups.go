package summary

import (
	"cmp"
	"slices"

	"commprof/analysis/ledger"
	"commprof/profile"
)

// Group is the runs of one program on one number of ranks.
type Group struct {
	Totals
	Shown  *World // stands for them all
	Blamed bool   // a finding names the shown run; otherwise it is the longest
}

// Totals sums some runs.
type Totals struct {
	ledger.RankTime
	Runs                         int
	JobShares                    ledger.Buckets // of the job's core time
	Lengths                      profile.Spread
	InitSeconds, FinalizeSeconds float64
	Sampled                      bool // some polls' time is an estimate
}

func (t *Totals) add(world *World) {
	t.Add(world.RankTime)
	t.JobShares.Add(world.JobShares, 1)
	t.Lengths.Add(profile.SpreadOf(t.Runs, world.Seconds))
	t.Runs++
	t.InitSeconds += world.InitSeconds
	if world.FinalizeSeconds != nil {
		t.FinalizeSeconds += *world.FinalizeSeconds
	}
	t.Sampled = t.Sampled || slices.ContainsFunc(world.Calls, func(call Call) bool { return call.Untimed > 0 })
}

// Totals sums the runs that are in none of the groups: with none, all the job's.
func (r *Report) Totals(without ...Group) (sum Totals) {
	for i := range r.Worlds {
		if world := &r.Worlds[i]; !slices.ContainsFunc(without, func(g Group) bool { return g.Shown.kind() == world.kind() }) {
			sum.add(world)
		}
	}
	return sum
}

type kindOfRun struct {
	program string
	ranks   int
}

func (w *World) kind() kindOfRun { return kindOfRun{w.Program, w.Ranks} }

// Groups returns that of the main run first, and then the others by their time.
func (r *Report) Groups() []Group {
	if len(r.Worlds) == 0 {
		return nil
	}
	var groups tally[kindOfRun, Group]
	main := &r.Worlds[r.Main]
	groups.at(main.kind(), Group{Shown: main})
	for i := range r.Worlds {
		world := &r.Worlds[i]
		g := groups.at(world.kind(), Group{Shown: world})
		if g.add(world); world.Seconds > g.Shown.Seconds {
			g.Shown = world
		}
	}
	for _, finding := range slices.Backward(r.Findings) {
		if finding.World >= 0 && finding.World < len(r.Worlds) {
			world := &r.Worlds[finding.World]
			g := groups.at(world.kind(), Group{})
			g.Shown, g.Blamed = world, true
		}
	}
	slices.SortStableFunc(groups.items[1:], func(a, b Group) int { return cmp.Compare(b.JobShares.Sum(), a.JobShares.Sum()) })
	return groups.items
}

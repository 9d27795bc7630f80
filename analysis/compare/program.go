package compare

import (
	"cmp"
	"math"
	"slices"

	"commprof/analysis/summary"
	"commprof/profile"
)

// Program is one that both jobs ran. Where a job ran it several times, figures are the mean run's, and the
// changes, efficiencies, regions, matrix and timeline those of the run of median length.
type Program struct {
	Name         Pair[string]             `json:"program"`
	Ranks        Pair[int]                `json:"ranks"`
	Runs         Pair[int]                `json:"runs"`
	Seconds      Pair[float64]            `json:"seconds"`
	NoiseSeconds float64                  `json:"noise_seconds"`
	Outside      Pair[float64]            `json:"outside_seconds"` // of the mean rank
	InitSeconds  Pair[float64]            `json:"init_seconds"`    // not within Seconds
	Efficiency   Pair[summary.Efficiency] `json:"efficiency"`
	Changes      []Change                 `json:"-"`
	Withheld     bool                     `json:"withheld_not_compared"` // some withheld values may differ too
	Calls        []Row                    `json:"calls"`                 // the largest difference first, as in the next two
	Sites        []Row                    `json:"sites"`
	Regions      []Region                 `json:"regions"`
	Traffic      Pair[summary.Traffic]    `json:"traffic"`
	Matrix       []Edge                   `json:"matrix"`   // the pairs that differ; null if ranks cannot be paired
	Timeline     Pair[*summary.Timeline]  `json:"timeline"` // each from MPI_Init's return, in steps of one length
}

// Row is a call, or a call from one function.
type Row struct {
	Call string `json:"call"`
	*summary.Place
	Former    string        `json:"former_function,omitempty"` // its name in A, if that differs
	Several   bool          `json:"several,omitempty"`         // it sums places that could not be matched, and names the heaviest
	Count     Pair[float64] `json:"count"`                     // summed over ranks, as is the next
	BytesSent Pair[float64] `json:"bytes_sent"`
	Timing
}

// Region is a part of the program that it marked.
type Region struct {
	Name string `json:"name"`
	Timing
	outside Pair[float64]
}

// Timing is the mean rank's time in something.
type Timing struct {
	Seconds     Pair[float64] `json:"seconds"`
	WithinNoise bool          `json:"within_noise"`
}

func timingOf(seconds Pair[float64], noise float64) Timing {
	return Timing{seconds, math.Abs(Growth(seconds)) <= noise}
}

func (t Timing) order(other Timing) int {
	return cmp.Compare(math.Abs(Growth(other.Seconds)), math.Abs(Growth(t.Seconds)))
}

// match is the runs of one program in both jobs.
type match struct {
	groups  Pair[group]
	typical Pair[run]
	budgets Pair[budget]
	sites   []site
	changes changeList
}

func matchOf(groups Pair[group]) match {
	m := match{groups: groups, typical: Both(groups, group.typical), budgets: Both(groups, budgetOf)}
	m.sites, m.changes = matchSites(m.budgets), changesOf(m.typical)
	return m
}

func (m match) program(noise float64) Program {
	mean := func(of func(run) float64) Pair[float64] {
		return Both(m.groups, func(g group) float64 { return g.sum(of) / float64(len(g)) })
	}
	a, b := m.typical.A, m.typical.B
	p := Program{
		Name:         Pair[string]{a.Program, b.Program},
		Ranks:        Pair[int]{a.Ranks, b.Ranks},
		Runs:         Pair[int]{len(m.groups.A), len(m.groups.B)},
		Seconds:      mean(func(r run) float64 { return r.Seconds }),
		InitSeconds:  mean(func(r run) float64 { return r.InitSeconds }),
		Outside:      Pair[float64]{m.budgets.A.mean, m.budgets.B.mean},
		Efficiency:   Pair[summary.Efficiency]{a.Efficiency, b.Efficiency},
		NoiseSeconds: noise, Changes: m.changes.all, Withheld: m.changes.unsure, Regions: regionsOf(m.typical, noise),
		Traffic: Both(m.typical, trafficOf), Matrix: matrixOf(m.typical), Timeline: aligned(m.typical),
	}
	p.Calls, p.Sites = rowsOf(m.sites, noise)
	return p
}

func rowsOf(sites []site, noise float64) (calls, places []Row) {
	row := func(s site) Row {
		a, b := s.costs.A, s.costs.B
		return Row{
			Call: s.call, Count: Pair[float64]{a.count, b.count}, BytesSent: Pair[float64]{a.bytes, b.bytes},
			Timing: timingOf(Pair[float64]{a.seconds, b.seconds}, noise),
		}
	}
	calls, places = []Row{}, []Row{}
	var whole site
	for i, s := range sites {
		if s.family == profile.FamilyLifecycle {
			continue
		}
		place := row(s)
		if place.Place, place.Several = new(s.shown()), s.several; s.place.A.Function != place.Function {
			place.Former = s.place.A.Function
		}
		places, whole.call = append(places, place), s.call
		if whole.add(s); i == len(sites)-1 || sites[i+1].call != s.call {
			calls, whole = append(calls, row(whole)), site{}
		}
	}
	for _, rows := range [][]Row{calls, places} {
		slices.SortStableFunc(rows, func(a, b Row) int { return a.order(b.Timing) })
	}
	return calls, places
}

func regionsOf(runs Pair[run], noise float64) []Region {
	byName := Both(runs, func(r run) map[string]summary.Figures {
		figures := map[string]summary.Figures{}
		for _, region := range r.Regions {
			figures[region.Name] = region.Figures
		}
		return figures
	})
	regions := []Region{}
	for _, name := range keysOf(byName.A, byName.B) {
		a, b := byName.A[name], byName.B[name]
		regions = append(regions, Region{
			name, timingOf(Pair[float64]{runs.A.perRank(a.RankSeconds), runs.B.perRank(b.RankSeconds)}, noise),
			Pair[float64]{runs.A.perRank(a.RankSeconds - a.MPISeconds), runs.B.perRank(b.RankSeconds - b.MPISeconds)},
		})
	}
	slices.SortStableFunc(regions, func(a, b Region) int { return a.order(b.Timing) })
	return regions
}

// aligned gives both timelines the longer of their steps.
func aligned(runs Pair[run]) Pair[*summary.Timeline] {
	none := &summary.Timeline{}
	step := max(cmp.Or(runs.A.Timeline, none).StepSeconds, cmp.Or(runs.B.Timeline, none).StepSeconds)
	return Both(runs, func(r run) *summary.Timeline {
		if r.Timeline == nil {
			return nil
		}
		by := max(1, int(math.Round(step/r.Timeline.StepSeconds)))
		coarse := &summary.Timeline{StepSeconds: step, InMPI: coarser(r.Timeline.InMPI, by), Counters: map[string][]*float64{}}
		for _, row := range r.Timeline.Rows {
			row.InMPI = coarser(row.InMPI, by)
			coarse.Rows = append(coarse.Rows, row)
		}
		for name, series := range r.Timeline.Counters {
			coarse.Counters[name] = coarser(series, by)
		}
		return coarse
	})
}

func coarser(values []*float64, by int) (means []*float64) {
	for chunk := range slices.Chunk(values, by) {
		var sum, seen float64
		for _, value := range chunk {
			if value != nil {
				sum, seen = sum+*value, seen+1
			}
		}
		if means = append(means, nil); seen > 0 {
			means[len(means)-1] = new(sum / seen)
		}
	}
	return means
}

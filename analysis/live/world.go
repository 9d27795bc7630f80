package live

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"commprof/analysis/ledger"
	"commprof/internal/stats"
	"commprof/profile"
)

// World is one MPI_COMM_WORLD. Shares are of the seen ranks' time since MPI_Init.
type World struct {
	Program        string    `json:"program"`
	Step           string    `json:"step,omitempty"` // Slurm's, where srun launched it
	Start          time.Time `json:"start"`
	FirstNode      string    `json:"first_node"` // of the lowest rank seen
	Ranks          int       `json:"ranks"`
	SeenRanks      int       `json:"seen_ranks"`
	Nodes          int       `json:"nodes"`
	Seconds        float64   `json:"seconds"`
	MPIShare       float64   `json:"mpi_share"`
	MPIShareLately float64   `json:"mpi_share_lately"` // between the last two pulses

	Hung        bool    `json:"hung"`
	HungSeconds float64 `json:"hung_seconds,omitempty"` // for which every rank has waited
	LongWaiters int     `json:"long_waiters"`           // ranks that have waited for as long as a hang takes

	Now          []Group     `json:"now"`
	StepSeconds  float64     `json:"step_seconds"`
	Timeline     []*float64  `json:"timeline"`      // the share in MPI in each step; null where no one was looking
	Calls        []Call      `json:"calls"`         // the longest first
	CountedRanks int         `json:"counted_ranks"` // from which Calls are scaled up, if fewer than SeenRanks
	Stragglers   []Straggler `json:"stragglers"`
}

// Call is one MPI function's use so far.
type Call struct {
	Name    string  `json:"name"`
	Count   uint64  `json:"count"`
	Seconds float64 `json:"seconds"`
	Share   float64 `json:"share"`
}

// Straggler is a rank that spends far more of its time outside MPI than most, and so is waited for.
type Straggler struct {
	Rank          int     `json:"rank"`
	Node          string  `json:"node"`
	Outside       float64 `json:"outside_share"`
	OutsideLately float64 `json:"outside_share_lately"`
	Median        float64 `json:"median_share"`
	MedianLately  float64 `json:"median_share_lately"`
}

// member is a rank, and the share that it came in.
type member struct {
	profile.RankPulse
	from *share
}

func (m member) spent() ledger.RankTime {
	return ledger.RankTime{RankSeconds: seconds(m.Run), MPISeconds: seconds(m.MPI)}
}

const timelinePoints = 128

// stepOf reads the keys of srun's launches: "pmix:slurm.pmix.JOB.STEP:", "pmi:JOB.STEP" and "slurm:JOB.STEP".
func stepOf(key string) string {
	for _, prefix := range []string{"pmix:slurm.pmix.", "pmi:", "slurm:"} {
		var job, step uint32
		if _, err := fmt.Sscanf(key, prefix+"%d.%d", &job, &step); err == nil {
			return fmt.Sprint(step)
		}
	}
	return ""
}

func worldOf(shares []share, hungAfter time.Duration, suspended bool) World {
	var members []member
	var timelines []profile.RankTimeline
	for i, s := range shares {
		for _, rank := range s.Ranks {
			members, timelines = append(members, member{rank, &shares[i]}), append(timelines, s.Timeline)
		}
	}
	slices.SortFunc(members, func(a, b member) int { return cmp.Compare(a.Rank, b.Rank) })
	world := World{
		Program: members[0].from.Program, Ranks: shares[0].Size, SeenRanks: len(members), Nodes: len(shares), Stragglers: []Straggler{},
	}
	world.Step, world.Start, world.FirstNode = stepOf(shares[0].Key), members[0].from.Start, members[0].from.node
	var spent ledger.RankTime
	var lately float64
	for _, m := range members {
		spent.Add(m.spent())
		world.Seconds, lately = max(world.Seconds, seconds(m.Run)), lately+float64(m.Lately)/100
	}
	world.MPIShare, world.MPIShareLately = spent.Shares().MPI(), stats.ShareOf(lately, float64(len(members)))

	mean := profile.MeanTimeline(timelines, timelinePoints)
	world.StepSeconds, world.Timeline = mean.Step.Seconds(), make([]*float64, len(mean.InMPI))
	for i, point := range mean.InMPI {
		if point != profile.UnseenShare {
			world.Timeline[i] = new(float64(point) / profile.FullShare)
		}
	}
	world.Now = groupsOf(members, world.Ranks)
	world.addCalls(shares)
	if !suspended {
		world.judge(members, hungAfter)
	}
	if !world.Hung {
		world.Stragglers = stragglersOf(members)
	}
	return world
}

func seconds(milliseconds int64) float64 { return float64(milliseconds) / 1000 }

// judge calls a world hung only if no rank can be at work: one that computes, or is not heard from, may yet free the rest.
func (w *World) judge(members []member, hungAfter time.Duration) {
	gone, shortest := 0, w.Seconds+hungAfter.Seconds()
	var oldest time.Duration
	for _, m := range members {
		oldest = max(oldest, m.from.age)
	}
	for _, m := range members {
		long := seconds(m.For) >= hungAfter.Seconds()
		switch {
		case m.from.silent:
		case !m.from.end.IsZero() && seconds(m.For) < oldest.Seconds(): // it may have freed the rest since their pulses
		case m.Activity == profile.Finished || m.Activity == profile.Died || m.Activity == profile.Stopped:
			gone++
		case long && (m.Activity == profile.InCall || m.Activity == profile.Polling):
			w.LongWaiters, shortest = w.LongWaiters+1, min(shortest, seconds(m.For))
		}
	}
	if w.Hung = w.LongWaiters > 0 && w.LongWaiters+gone == w.Ranks; w.Hung {
		w.HungSeconds = shortest
	}
}

// addCalls lets the ranks that were counted stand for the rest of their node.
func (w *World) addCalls(shares []share) {
	w.Calls = []Call{}
	index := map[string]int{}
	var all, standFor float64
	for _, s := range shares {
		if s.Counted <= 0 {
			continue
		}
		w.CountedRanks, standFor = w.CountedRanks+s.Counted, standFor+float64(len(s.Ranks))
		scale := float64(len(s.Ranks)) / float64(s.Counted)
		for _, total := range s.Calls {
			at, found := index[total.Call]
			if !found {
				at, index[total.Call], w.Calls = len(w.Calls), len(w.Calls), append(w.Calls, Call{Name: total.Call})
			}
			w.Calls[at].Count += uint64(float64(total.Count) * scale)
			w.Calls[at].Seconds += total.Time.Seconds() * scale
			all += total.Time.Seconds() * scale
		}
	}
	for i := range w.Calls {
		call, scale := &w.Calls[i], float64(w.SeenRanks)/standFor
		call.Share = w.MPIShare * stats.ShareOf(call.Seconds, all)
		call.Count, call.Seconds = uint64(float64(call.Count)*scale), call.Seconds*scale
	}
	slices.SortFunc(w.Calls, func(a, b Call) int { return cmp.Or(cmp.Compare(b.Seconds, a.Seconds), cmp.Compare(a.Name, b.Name)) })
}

// stragglersOf looks at the whole run and at the last moments, as a node can turn slow late in a long job.
func stragglersOf(members []member) []Straggler {
	const leastExcess, most = 0.1, 20
	all := []Straggler{}
	var whole, lately []float64
	for _, m := range members {
		// The time between a waiting rank's polls is not work.
		if !m.from.silent && (m.Activity == profile.Computing || m.Activity == profile.InCall) {
			s := Straggler{
				Rank: m.Rank, Node: m.from.node, Outside: 1 - m.spent().Shares().MPI(),
				OutsideLately: 1 - stats.ShareOf(float64(m.Lately), 100),
			}
			all, whole, lately = append(all, s), append(whole, s.Outside), append(lately, s.OutsideLately)
		}
	}
	median, medianLately := stats.LowMedian(whole), stats.LowMedian(lately)
	for i := range all {
		all[i].Median, all[i].MedianLately = median, medianLately
	}
	excess := func(s Straggler) float64 { return max(s.Outside-s.Median, s.OutsideLately-s.MedianLately) }
	all = slices.DeleteFunc(all, func(s Straggler) bool { return excess(s) < leastExcess })
	slices.SortStableFunc(all, func(a, b Straggler) int { return cmp.Compare(excess(b), excess(a)) })
	return all[:min(len(all), most)]
}

package compare

import (
	"cmp"
	"slices"

	"commprof/analysis/ledger"
	"commprof/internal/stats"
	"commprof/profile"
)

// finalize stands for the time between a rank's end and the last rank's.
const finalize = "MPI_Finalize"

// load is the ranks' time outside MPI.
type load struct{ median, mean, most float64 }

func loadOf(r run) load {
	outside := make([]float64, max(1, len(r.PerRank)))
	for i, rank := range r.PerRank {
		outside[i] = rank.Outside()
	}
	return load{stats.LowMedian(outside), stats.Mean(outside), slices.Max(outside)}
}

// cost is the use of one call, from one place or from several.
type cost struct {
	count, bytes float64 // summed over ranks
	seconds      float64 // of the mean rank
	forLoad      float64 // within seconds: what ranks wait because the busiest has more to do
	waiting      float64 // within seconds: all waiting, as the ledger has it
}

func (c cost) plus(other cost, weight float64) cost {
	return cost{
		c.count + weight*other.count, c.bytes + weight*other.bytes,
		c.seconds + weight*other.seconds, c.forLoad + weight*other.forLoad, c.waiting + weight*other.waiting,
	}
}

// own is what would be left with an even load.
func (c cost) own() float64 { return c.seconds - c.forLoad }

// origin is a call from one address.
type origin struct {
	call, family string
	site         profile.Site
}

// budget divides the time of a group's mean run. It is the busiest rank's time outside MPI, the pauses, and each origin's own cost.
type budget struct {
	load
	paused float64
	costs  map[origin]cost
}

func budgetOf(g group) budget {
	b, weight := budget{costs: map[origin]cost{}}, 1/float64(len(g))
	for _, r := range g {
		l := loadOf(r)
		b.load = load{b.median + weight*l.median, b.mean + weight*l.mean, b.most + weight*l.most}
		b.paused += weight * r.perRank(r.PausedSeconds)
		for from, c := range costsOf(r, l) {
			b.costs[from] = b.costs[from].plus(c, weight)
		}
	}
	return b
}

func (r run) perRank(total float64) float64 { return total / float64(max(1, r.MeasuredRanks)) }

// costsOf adds up to the run's time, less the mean rank's time outside MPI and paused.
func costsOf(r run, l load) map[origin]cost {
	cells := slices.DeleteFunc(slices.Clone(r.Ledger.Cells), func(cell ledger.Cell) bool { return cell.Family == profile.FamilyLifecycle })
	// Waiting for the load is shared among a call's sites by how much they wait.
	claim := func(cell ledger.Cell) float64 {
		if cell.Wait != nil {
			return *cell.Wait + cell.Time.Seconds()/100
		}
		return cell.Time.Seconds()
	}
	var all float64
	claims := map[string]float64{}
	for _, cell := range cells {
		all, claims[cell.Call] = all+cell.Time.Seconds(), claims[cell.Call]+claim(cell)
	}
	forLoad := waitsForLoad(r, cells, l)
	costs := map[origin]cost{{call: finalize, family: profile.FamilyLifecycle}: {
		seconds: r.Seconds - r.perRank(r.RankSeconds+r.PausedSeconds), forLoad: forLoad[finalize],
	}}
	for _, cell := range cells {
		own := cost{
			count: float64(cell.Count), bytes: float64(cell.Bytes),
			seconds: r.perRank(r.MPISeconds) * stats.ShareOf(cell.Time.Seconds(), all), // threads in MPI at once add up to more
			forLoad: forLoad[cell.Call] * stats.ShareOf(claim(cell), claims[cell.Call]),
		}
		if cell.Wait != nil {
			own.waiting = own.seconds * stats.ShareOf(*cell.Wait, cell.Time.Seconds())
		}
		from := origin{cell.Call, cell.Family, cell.Site}
		costs[from] = costs[from].plus(own, 1)
	}
	return costs
}

// waitsForLoad lays the gap between the busiest and the mean rank on the calls in which the mean rank spends longer than the busiest.
func waitsForLoad(r run, cells []ledger.Cell, l load) map[string]float64 {
	longer := map[string]float64{}
	if len(r.measured.Ranks) == 0 {
		return longer
	}
	busiest := slices.MaxFunc(r.measured.Ranks, func(a, b profile.Rank) int { return cmp.Compare(a.Run-a.MPI, b.Run-b.MPI) })
	for _, cell := range cells {
		longer[cell.Call] += r.perRank(cell.Time.Seconds())
	}
	for _, total := range busiest.Calls {
		longer[total.Call] = max(0, longer[total.Call]-total.Time.Seconds())
	}
	longer[finalize] = max(0, busiest.Run.Seconds()-r.perRank(r.RankSeconds))
	var all float64
	for _, seconds := range longer {
		all += seconds
	}
	for call, seconds := range longer {
		longer[call] = (l.most - l.mean) * stats.ShareOf(seconds, all)
	}
	return longer
}

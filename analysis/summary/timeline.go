package summary

import (
	"maps"
	"math"
	"slices"
	"time"

	"commprof/profile"
)

// Timeline follows a run in at most 512 equal steps, from MPI_Init's return. Values are null where no one was looking.
type Timeline struct {
	StepSeconds float64               `json:"step_seconds"`
	InMPI       []*float64            `json:"in_mpi"`   // the mean rank's share of each step
	Rows        []TimelineRow         `json:"rows"`     // at most 64
	Counters    map[string][]*float64 `json:"counters"` // a second, over the run's nodes: see profile's Series constants
}

// TimelineRow is the share of time in MPI of one rank, or the mean of a block of ranks.
type TimelineRow struct {
	FirstRank int        `json:"first_rank"`
	LastRank  int        `json:"last_rank"`
	InMPI     []*float64 `json:"in_mpi"`
}

const mostRows = 64

// means collects a mean for each step.
type means struct{ sums, weights []float64 }

func newMeans(steps int) means { return means{make([]float64, steps), make([]float64, steps)} }

func (m means) add(step int, value, weight float64) {
	m.sums[step] += value * weight
	m.weights[step] += weight
}

func (m means) values() []*float64 {
	values, numbers := make([]*float64, len(m.sums)), make([]float64, len(m.sums))
	for step, weight := range m.weights {
		if weight > 0 {
			numbers[step] = math.Round(1000*m.sums[step]/weight) / 1000
			values[step] = &numbers[step]
		}
	}
	return values
}

func timelineOf(world *profile.World, nodes map[string][]profile.Node) *Timeline {
	var step, length time.Duration
	for _, rank := range world.Ranks {
		if points := len(rank.Timeline.InMPI); points > 0 {
			step, length = max(step, rank.Timeline.Step), max(length, time.Duration(points)*rank.Timeline.Step)
		}
	}
	if length < 3*profile.FinestStep {
		return nil
	}
	steps := int((length + step - 1) / step)
	timeline := &Timeline{StepSeconds: step.Seconds(), Counters: countersOf(world, nodes, step, steps)}

	rows := min(mostRows, 4*len(world.Ranks)) // a size that is forged must not buy rows
	all, perRow := newMeans(steps), (world.Size+rows-1)/rows
	ranks := world.Ranks
	for first := 0; first < world.Size; first += perRow {
		row := newMeans(steps)
		for ; len(ranks) > 0 && ranks[0].Rank < first+perRow; ranks = ranks[1:] {
			own := ranks[0].Timeline
			for i, share := range own.InMPI {
				if share <= profile.FullShare {
					row.add(int(time.Duration(i)*own.Step/step), float64(share)/profile.FullShare, own.Step.Seconds())
				}
			}
		}
		for i := range steps {
			all.sums[i], all.weights[i] = all.sums[i]+row.sums[i], all.weights[i]+row.weights[i]
		}
		timeline.Rows = append(timeline.Rows, TimelineRow{first, min(first+perRow, world.Size) - 1, row.values()})
	}
	timeline.InMPI = all.values()
	return timeline
}

// countersOf lines each node up by its own clock, at the moment when its first rank left MPI_Init.
func countersOf(world *profile.World, nodes map[string][]profile.Node, step time.Duration, steps int) map[string][]*float64 {
	begins := map[string]time.Time{}
	for _, rank := range world.Ranks {
		if rank.Stopped > 0 { // the nodes' time ran on, and the ranks' did not
			return map[string][]*float64{}
		}
		if begin, seen := begins[rank.Node]; !seen || rank.Begin.Before(begin) {
			begins[rank.Node] = rank.Begin
		}
	}
	sums := map[string]means{}
	for _, name := range slices.Sorted(maps.Keys(begins)) {
		for _, node := range nodes[name] {
			offset := begins[name].Sub(node.Start)
			if offset > node.Span || offset < -time.Duration(steps)*step {
				continue
			}
			for series, growth := range node.Timeline.Series {
				if sums[series].sums == nil {
					sums[series] = newMeans(steps)
				}
				for i := range steps {
					from := offset + time.Duration(i)*step
					if rate, seen := rateBetween(growth, node, from, from+step); seen {
						sums[series].sums[i] += rate
						sums[series].weights[i]++
					}
				}
			}
		}
	}
	counters := map[string][]*float64{}
	for series, sum := range sums {
		// A sum over only some of the nodes would pass for a lull.
		for i, seenBy := range sum.weights {
			if sum.weights[i] = 0; int(seenBy) >= len(begins) {
				sum.weights[i] = 1
			}
		}
		counters[series] = sum.values()
	}
	return counters
}

func rateBetween(growth []float32, node profile.Node, from, to time.Duration) (rate float64, seen bool) {
	step := node.Timeline.Step
	var sum, seconds float64
	for i := max(0, from) / max(1, step); int(i) < len(growth) && i*step < to; i++ {
		start, end := i*step, min((i+1)*step, node.Span)
		if overlap := min(to, end) - max(from, start); growth[i] >= 0 && overlap > 0 {
			sum, seconds = sum+float64(growth[i])*float64(overlap)/float64(end-start), seconds+overlap.Seconds()
		}
	}
	return sum / seconds, seconds > 0
}

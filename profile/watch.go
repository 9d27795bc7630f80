package profile

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"
)

// Watch is the time for which one node's processes were followed.
type Watch struct {
	Node       string    `json:"node"`
	Start      time.Time `json:"start"` // by its own clock
	End        time.Time `json:"end"`
	IsPart     bool      `json:"part,omitempty"` // of one rank under its own commprof run, beside others
	Method     Method    `json:"method"`
	HasGPUs    bool      `json:"gpus,omitempty"`        // a process at work had been given some
	Samples    uint64    `json:"samples"`               // of running and of waiting threads
	PeakMemory uint64    `json:"peak_memory,omitempty"` // of all the processes at once
	// Timeline has a series for each State, and those below. It starts at Origin, so that two can be summed without blurring.
	Timeline NodeTimeline `json:"timeline"`
}

// Series of a watch, besides the states. All but the last are seconds of the clock.
const (
	SeriesWatched = "watched"
	SeriesStopped = "stopped" // within the watched time, the job stood still
	SeriesLate    = "late"    // likewise, the sampler was held up, and so knows only who ran
	SeriesInUse   = "in_use"  // the states' time of those threads that do a fair part of the work
)

// OneCore is as many cores as count as one, with the little that a program's helpers and the other end of a pipe add.
const OneCore = 1.3

// WatchPoints bounds a watch's timeline.
const WatchPoints = 128

// longestWatch is more than any job lasts.
const longestWatch = 365 * 24 * time.Hour

// Method says how running threads were sampled.
type Method string

// The methods.
const (
	ByCgroup  Method = "cgroup"
	ByThread  Method = "thread"
	Unsampled Method = "none" // so all time on a CPU is in StateCompute, and has no frames
)

// Origin is the start of the timeline's first step.
func (w Watch) Origin() time.Time { return w.Start.Truncate(w.Timeline.Step) }

// Add spreads some seconds evenly between two times, of which neither is before Start.
func (w *Watch) Add(series string, from, to time.Time, seconds float64) {
	if w.Timeline.Series == nil {
		w.Timeline = NodeTimeline{Step: FinestStep, Series: map[string][]float32{}}
	}
	for to.Sub(w.Origin()) >= WatchPoints*w.Timeline.Step {
		*w = w.inSteps(2 * w.Timeline.Step)
	}
	origin, step, points := w.Origin(), w.Timeline.Step, w.Timeline.Series[series]
	first := max(0, from.Sub(origin))
	last := max(first+1, to.Sub(origin))
	for at := first / step; at*step < last; at++ {
		for len(points) <= int(at) {
			points = append(points, 0)
		}
		points[at] += float32(seconds * float64(min(last, (at+1)*step)-max(first, at*step)) / float64(last-first))
	}
	w.Timeline.Series[series] = points
}

// Within returns a copy in which no series has more than so many points, or two.
func (w Watch) Within(points int) Watch {
	step := max(w.Timeline.Step, FinestStep)
	for w.End.Sub(w.Start.Truncate(step)) >= time.Duration(max(points, 2))*step {
		step *= 2
	}
	return w.inSteps(step)
}

func (w Watch) inSteps(step time.Duration) Watch {
	coarse := w
	coarse.Timeline = NodeTimeline{Step: step, Series: map[string][]float32{}}
	coarse.addTimeline(w)
	return coarse
}

// addTimeline takes one that starts no earlier, in steps that are no longer.
func (w Watch) addTimeline(other Watch) {
	shift := other.Origin().Sub(w.Origin())
	for name, series := range other.Timeline.Series {
		points := w.Timeline.Series[name]
		for i, seconds := range series {
			at := int(max(0, shift+time.Duration(i)*other.Timeline.Step) / w.Timeline.Step)
			for len(points) <= at {
				points = append(points, 0)
			}
			points[at] += seconds
		}
		w.Timeline.Series[name] = points
	}
}

// joinWatches leaves each node one, unless its clock was set by years.
func joinWatches(watches []Watch) (joined []Watch) {
	watches = slices.SortedStableFunc(slices.Values(watches), func(a, b Watch) int {
		return cmp.Or(cmp.Compare(a.Node, b.Node), a.Start.Compare(b.Start))
	})
	for _, watch := range watches {
		last := len(joined) - 1
		if last < 0 || joined[last].Node != watch.Node || watch.End.Sub(joined[last].Start) > longestWatch {
			joined = append(joined, watch)
			continue
		}
		sum := joined[last].inSteps(max(joined[last].Timeline.Step, watch.Timeline.Step, FinestStep))
		if (sum.IsPart || watch.IsPart) && watch.Start.Before(sum.End) {
			watch.PeakMemory += sum.PeakMemory
		}
		if sum.IsPart = sum.IsPart && watch.IsPart; watch.End.After(sum.End) {
			sum.End = watch.End
		}
		if watch.Samples > sum.Samples && watch.Method != Unsampled || sum.Method == Unsampled {
			sum.Method = watch.Method
		}
		sum.Samples, sum.PeakMemory = sum.Samples+watch.Samples, max(sum.PeakMemory, watch.PeakMemory)
		sum.HasGPUs = sum.HasGPUs || watch.HasGPUs
		joined[last] = sum.Within(WatchPoints)
		joined[last].addTimeline(watch)
	}
	return joined
}

func (w Watch) validate() error {
	step, span := w.Timeline.Step, w.End.Sub(w.Start)
	if span < 0 || span > longestWatch || step < 0 || step > longestWatch {
		return errors.New("a watch lasts for a time that cannot be")
	}
	for _, series := range w.Timeline.Series {
		isTooLong := step < FinestStep || len(series) > min(WatchPoints, int(w.End.Sub(w.Origin())/step)+1)
		if isTooLong || slices.ContainsFunc(series, func(seconds float32) bool { return !(seconds >= 0 && seconds < math.MaxInt64) }) {
			return errors.New("a watch has a timeline that cannot be")
		}
	}
	return nil
}

// watchEnds holds how far each node's samples reach.
type watchEnds map[string]time.Time

// areBefore reports whether samples reach further, and then takes them in. A node's next watch starts where its last has ended.
func (e watchEnds) areBefore(samples Samples) (isNew bool) {
	for _, watch := range samples.Watches {
		if !watch.Start.Before(e[watch.Node]) {
			e[watch.Node], isNew = watch.End, true
		}
	}
	return isNew
}

// Nodes are those that were watched.
func (s Samples) Nodes() map[string]bool {
	nodes := map[string]bool{}
	for _, watch := range s.Watches {
		nodes[watch.Node] = true
	}
	return nodes
}

// HasGPUs reports whether any of the job's processes had been given some.
func (p *Profile) HasGPUs() bool {
	samples, _ := Find[Samples](p)
	return slices.ContainsFunc(samples.Watches, func(watch Watch) bool { return watch.HasGPUs }) ||
		slices.ContainsFunc(p.Worlds, func(world *World) bool { return world.Uses.GPU })
}

package compare

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"

	"commprof/analysis/summary"
	"commprof/profile"
)

// Hotspot is the compute time of all threads in one function, without what that calls.
type Hotspot struct {
	summary.Place        // with its heaviest line: in B, if B ran it
	Library       string `json:"library,omitempty"`
	Timing
}

// function is what stays the same when a program is edited, rebuilt, renamed or moved.
type function struct {
	name, home string
	offset     uint64 // without a name
}

func functionOf(frame profile.Frame) function {
	f := function{name: frame.Function, home: cmp.Or(frame.Module.Library, filepath.Base(cmp.Or(frame.Module.Path, frame.File)))}
	if f.name == "" {
		f.offset, f.home = frame.Offset, filepath.Base(frame.Module.Path)
	} else if frame.Module.Kind == profile.ModuleProgram {
		f.home = ""
	}
	return f
}

// computing is a job's compute time by function. It goes by the stacks, as a report's list of hot spots is cut off.
type computing struct {
	seconds     map[function]float64
	heaviest    map[function]profile.Frame
	order       []function
	all, framed float64
	period      float64 // the seconds for which one sample stands
}

func computingOf(input Input) computing {
	s, _ := profile.Find[profile.Samples](input.Profile)
	c := computing{seconds: map[function]float64{}, heaviest: map[function]profile.Frame{}, period: s.SecondsPerSample()}
	lines := map[profile.Frame]float64{}
	for _, stack := range s.Stacks {
		if stack.State != profile.StateCompute {
			continue
		}
		c.all += stack.Seconds
		if frames := s.FramesOf(stack); len(frames) > 0 {
			f := functionOf(frames[0])
			if _, isKnown := c.seconds[f]; !isKnown {
				c.order = append(c.order, f)
			}
			c.framed, c.seconds[f], lines[frames[0]] = c.framed+stack.Seconds, c.seconds[f]+stack.Seconds, lines[frames[0]]+stack.Seconds
			if best, has := c.heaviest[f]; !has || lines[frames[0]] > lines[best] {
				c.heaviest[f] = frames[0]
			}
		}
	}
	return c
}

// variance is that of a function's seconds. The kernel has counted the total, so chance only divides it.
func (c computing) variance(f function) float64 {
	return c.period * c.seconds[f] * max(0, 1-c.seconds[f]/c.all)
}

// hotspotsOf gives the largest change first. It gives none unless most of each job's computing has a function.
func hotspotsOf(inputs Pair[Input], tolerance Tolerance) []Hotspot {
	const most, deviations, leastShare = 50, 3, 0.005
	spots, jobs := []Hotspot{}, Both(inputs, computingOf)
	if jobs.A.framed <= jobs.A.all/2 || jobs.B.framed <= jobs.B.all/2 {
		return spots
	}
	for i, f := range slices.Concat(jobs.B.order, jobs.A.order) {
		frame, isInB := jobs.B.heaviest[f]
		if !isInB {
			frame = jobs.A.heaviest[f]
		} else if i >= len(jobs.B.order) {
			continue
		}
		seconds := Pair[float64]{jobs.A.seconds[f], jobs.B.seconds[f]}
		chance := deviations * math.Sqrt(jobs.A.variance(f)+jobs.B.variance(f))
		site := profile.Site{Module: frame.Module.Path, Offset: frame.Offset, Function: frame.Function, File: frame.File, Line: frame.Line}
		spots = append(spots, Hotspot{
			summary.PlaceOf(site), frame.Module.Library, timingOf(seconds, max(tolerance.Share*seconds.A+chance, leastShare*jobs.A.all)),
		})
	}
	slices.SortStableFunc(spots, func(a, b Hotspot) int { return a.order(b.Timing) })
	return spots[:min(len(spots), most)]
}

package profile

import (
	"cmp"
	"slices"
	"time"
)

// Stop is a time in which a rank stood still. From counts from MPI_Init's return, on a clock that ran on through earlier stops.
type Stop struct {
	From   time.Duration `json:"from_ns"`
	Length time.Duration `json:"ns"`
}

// StopStagger is how much later than another a rank may stop when its job is suspended. Slurm asks with SIGTSTP, which
// some launchers keep from their ranks, and forces the rest two seconds later.
const StopStagger = 3 * time.Second

// Overruns gives the time for which each rank ran on while the one that was stopped for longest stood still.
func (w *World) Overruns() []time.Duration {
	overruns := make([]time.Duration, len(w.Ranks))
	if len(w.Ranks) == 0 {
		return nil
	}
	most := slices.MaxFunc(w.Ranks, func(a, b Rank) int { return cmp.Compare(a.Stopped, b.Stopped) })
	for i, rank := range w.Ranks {
		overruns[i] = max(0, min(most.Stopped-rank.Stopped, rank.Run+rank.Paused-most.Run-most.Paused))
	}
	return overruns
}

// evenStops counts as stopped the time for which a rank that was stopped late waited for the others. It changes no part's memory.
func (w *World) evenStops() {
	lost := map[string]time.Duration{}
	for i, overrun := range w.Overruns() {
		if rank := &w.Ranks[i]; overrun > 0 && overrun <= StopStagger*time.Duration(rank.Stops) {
			rank.dropWaiting(min(overrun, rank.MPI), lost)
		}
	}
	if len(lost) == 0 {
		return
	}
	waited := map[string]float64{}
	for _, cell := range w.Cells {
		waited[cell.Call] += float64(cell.Time - cell.Floor)
	}
	for i := range w.Cells {
		if cell := &w.Cells[i]; waited[cell.Call] > 0 {
			cell.Time -= time.Duration(float64(cell.Time-cell.Floor) * min(1, float64(lost[cell.Call])/waited[cell.Call]))
		}
	}
}

// dropWaiting takes some time out of the rank's longest calls, and adds to what each call has lost.
func (r *Rank) dropWaiting(span time.Duration, lost map[string]time.Duration) {
	r.Run, r.MPI, r.Stopped, r.Usage.Span = r.Run-span, r.MPI-span, r.Stopped+span, max(min(1, r.Usage.Span), r.Usage.Span-span)
	spun := min(span, r.Usage.MainCPU)
	r.Usage.CPU, r.Usage.MainCPU, r.Watched = r.Usage.CPU-spun, r.Usage.MainCPU-spun, max(0, r.Watched-span)
	r.Usage.SystemCPU, r.LastCallTime = min(r.Usage.SystemCPU, r.Usage.CPU), min(r.LastCallTime, r.MPI)
	if r.Visits = slices.Clone(r.Visits); len(r.Visits) > 0 {
		visit := &r.Visits[0]
		for i := range r.Visits {
			if r.Visits[i].MPI > visit.MPI {
				visit = &r.Visits[i]
			}
		}
		if visit.MPI >= span {
			visit.Time, visit.MPI = visit.Time-span, visit.MPI-span
		}
	}
	r.Calls = slices.Clone(r.Calls)
	var calls []*CallTotal
	for i := range r.Calls {
		if TraitsOf(r.Calls[i].Call).Family != FamilyLifecycle {
			calls = append(calls, &r.Calls[i])
		}
	}
	slices.SortStableFunc(calls, func(a, b *CallTotal) int { return cmp.Compare(b.Time, a.Time) })
	for _, call := range calls {
		taken := min(span, call.Time)
		call.Time, span, lost[call.Call] = call.Time-taken, span-taken, lost[call.Call]+taken
	}
}

// LongestStops gives the length of each of a world's stops on the traced rank that stood still for longest in it. It is nil unless
// they all had the same number.
func (w *World) LongestStops() (longest []time.Duration) {
	for i, rank := range w.Ranks {
		if rank.Trace == nil || i > 0 && len(rank.Trace.Stops) != len(longest) {
			return nil
		}
		if i == 0 {
			longest = make([]time.Duration, len(rank.Trace.Stops))
		}
		for at, stop := range rank.Trace.Stops {
			longest[at] = max(longest[at], stop.Length)
		}
	}
	return longest
}

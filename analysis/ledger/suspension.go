package ledger

import (
	"time"

	"commprof/profile"
)

// Suspension goes by accounting. Without that, or while it may lag, ranks may have been seen to stop.
func Suspension(p *profile.Profile) time.Duration {
	longest := p.Job.Suspended
	if p.Job.CPUs > 0 && p.AsOf.IsZero() {
		return longest
	}
	for _, world := range p.Worlds {
		for _, rank := range world.Ranks {
			longest = max(longest, rank.Stopped)
		}
	}
	return longest
}

// RunIn is RunOf, with what the job's suspension may have left in the run's times.
func RunIn(job profile.Job, world *profile.World) *Run {
	r, suspended := RunOf(world), job.Suspended
	// A job that is cancelled while suspended ends in accounting when it was suspended, and its ranks live on until then.
	if job.State == "CANCELLED" {
		suspended += max(0, r.life-job.Elapsed()-job.Suspended-profile.StopStagger)
	}
	r.doubt(suspended)
	return r
}

// doubt finds what the job's suspension may have left in the run's times. It can hide only where no one was watching, and the
// rank had no CPU. A rank that ran on while another was stopped has that time in its waiting.
func (r *Run) doubt(suspended time.Duration) {
	const rounding = 2 * time.Second // of accounting's two times
	unseen, stops := max(0, suspended-r.stopped), 0
	for i, overrun := range r.world.Overruns() {
		rank := &r.world.Ranks[i]
		missing := suspended - rank.Stopped - profile.StopStagger*time.Duration(rank.Stops)
		hidden := min(missing, rank.Run+rank.Paused-rank.Watched)
		if used := rank.Usage; used.Span > 0 {
			hidden = min(hidden, rank.Run+rank.Paused-used.MainCPU-used.MainQueued)
		}
		r.Unplaced, stops = max(r.Unplaced, hidden.Seconds(), overrun.Seconds()), max(stops, rank.Stops)
	}
	r.StopsDiffer = suspended == 0 && r.HasUnplacedStop()
	// No one can watch a rank until MPI has started.
	if unseen -= profile.StopStagger * time.Duration(stops); unseen >= rounding && r.Init > max(1, unseen.Seconds()/2) {
		r.StartupInDoubt, r.Startup = true, 0
	}
}

// HasUnplacedStop reports whether enough of a suspension may be left in the ranks' times to make up a finding, or hide one.
func (r *Run) HasUnplacedStop() bool { return r.Unplaced > max(1, r.Length/25) }

package ledger

import (
	"slices"
	"time"

	"commprof/profile"
)

// CanBeJudged is the one rule for whether a run's ranks can be held against each other. It is false without all of them: those
// that are missing may be the very ones that the rest wait for.
func (r *Run) CanBeJudged() bool {
	return r.hasAllRanks() && r.Length > 0 && !PausesDiffer(r.world) && !SnapshotsDiffer(r.world) && !r.HasUnplacedStop()
}

// CanBeJudged reports whether no use of MPI was missed, and runs that can be judged have at least half of all runs' core time.
// A job without MPI is judged by its samples, which do not show its GPUs.
func (j *Job) CanBeJudged() bool {
	if len(j.Runs) == 0 {
		return j.Sampled && !j.sight.UnseenMPI && !j.HasGPUs
	}
	var judged float64
	for _, r := range j.Runs {
		if r.CanBeJudged() {
			judged += r.CoreSeconds()
		}
	}
	return !j.sight.UnseenMPI && judged > 0 && judged >= j.RunCoreSeconds()/2
}

// longestLaunch is the seconds that starting a job and its steps may take, on a busy node.
const longestLaunch = 5

// IsLittleButLaunch reports whether starting and ending took most of the job's time.
func (j *Job) IsLittleButLaunch() bool { return j.Elapsed < 1.5*j.Launching }

// MayBeAllLaunch reports whether they can have.
func (j *Job) MayBeAllLaunch() bool { return j.Elapsed < longestLaunch }

// IsMostlyUnseen keeps a job from being called healthy on the strength of a small part of it. Without samples, only MPI programs are seen.
func (j *Job) IsMostlyUnseen() bool {
	if j.Sampled {
		return j.Shares.Unknown > 0.5 && (len(j.Runs) == 0 || j.Shares.Unknown*j.Elapsed >= longestLaunch)
	}
	return len(j.Runs) > 0 && j.Elapsed-j.SecondsWithMPI >= max(longestLaunch, j.SecondsWithMPI)
}

// HasEarlyDeath reports whether a rank was killed well before the run's end. It then had less time to work, which is no imbalance.
func (r *Run) HasEarlyDeath() bool {
	return slices.ContainsFunc(r.world.Ranks, func(rank profile.Rank) bool { return rank.Killed() && rank.Run.Seconds() < 0.9*r.Length })
}

// PausesDiffer reports whether some ranks were paused for materially longer than others.
func PausesDiffer(world *profile.World) bool {
	var paused profile.Spread
	var longest time.Duration
	for _, rank := range world.Ranks {
		paused.Add(profile.SpreadOf(rank.Rank, rank.Paused.Seconds()))
		longest = max(longest, rank.Run)
	}
	return paused.Max-paused.Min > longest.Seconds()/20
}

// SnapshotsDiffer reports whether some ranks' figures end at a snapshot, and so cover another time than the others'.
func SnapshotsDiffer(world *profile.World) bool {
	var longest time.Duration
	for _, rank := range world.Ranks {
		longest = max(longest, rank.Run+rank.Paused)
	}
	return slices.ContainsFunc(world.Ranks, func(rank profile.Rank) bool {
		return rank.Ongoing && rank.Run+rank.Paused < longest-longest/25
	})
}

package summary

import (
	"slices"

	"commprof/analysis/ledger"
	"commprof/profile"
	"commprof/profile/reason"
)

// blindSpots lists what a program did that lies outside the probe's sight.
func blindSpots(world *profile.World) (gaps []profile.Gap) {
	note := func(why reason.Reason, happened bool) {
		if happened {
			gaps = append(gaps, profile.Gap{Reason: why})
		}
	}
	anyRank := func(holds func(profile.Rank) bool) bool { return slices.ContainsFunc(world.Ranks, holds) }
	note(reason.NCCL, world.Uses.NCCL)
	note(reason.OpenMP, world.Uses.OpenMP)
	note(reason.Paused, anyRank(func(rank profile.Rank) bool { return rank.Paused > 0 }))
	note(reason.NoTimeline, !world.Reduced && anyRank(func(rank profile.Rank) bool {
		return rank.Run > 20*profile.FinestStep && len(rank.Timeline.InMPI) == 0
	}))
	note(reason.SnapshotsDiffer, ledger.SnapshotsDiffer(world))
	note(reason.PausesDiffer, ledger.PausesDiffer(world))
	note(reason.KilledCounters, anyRank(profile.Rank.Killed))
	for _, event := range world.Events {
		note(reason.TooFewSamples, outsideOf(event) == nil)
		if event.Ranks < len(world.Ranks) {
			gaps = append(gaps, profile.Gap{Reason: reason.EventOnSomeRanks, Name: event.Name})
		}
	}
	return gaps
}

// replayGaps says why a trace that was asked for shows nothing, where no one else has.
func replayGaps(p *profile.Profile) (gaps []profile.Gap) {
	replayed := false
	for _, world := range p.Worlds {
		if replayed = replayed || world.Replay != nil; world.Replay != nil && world.Replay.Failure != "" {
			gaps = append(gaps, profile.Gap{Reason: reason.ReplayFailed, Name: world.Program, Failure: &world.Replay.ReplayFailure})
		}
	}
	switch {
	case replayed, !wantsTrace(p), p.HasGapAbout(reason.Trace):
		return gaps
	case !p.AsOf.IsZero():
		return []profile.Gap{{Reason: reason.ReplayAwaited}}
	default:
		return []profile.Gap{{Reason: reason.TraceMissing}}
	}
}

// stopGaps names the longest suspension that may be left in a run's times, and in a start-up's.
func stopGaps(p *profile.Profile, account *ledger.Job) []profile.Gap {
	var inRun, inStartup profile.Gap
	for i, run := range account.Runs {
		if run.HasUnplacedStop() && run.Unplaced > inRun.Elapsed {
			inRun = profile.Gap{Reason: reason.StopUnplaced, Name: p.Worlds[i].Program, Elapsed: run.Unplaced}
			if run.StopsDiffer {
				inRun.Reason = reason.StopsDiffer
			}
		}
		if run.StartupInDoubt {
			inStartup = profile.Gap{Reason: reason.StopInStartup, Name: p.Worlds[i].Program}
		}
	}
	return slices.DeleteFunc([]profile.Gap{inRun, inStartup}, func(gap profile.Gap) bool { return gap == profile.Gap{} })
}

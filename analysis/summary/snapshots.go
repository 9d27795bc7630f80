package summary

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"commprof/internal/words"
	"commprof/profile"
)

// SnapshotsDiffer reports whether some ranks' figures end at a snapshot, and so cover another time than the others'.
func SnapshotsDiffer(world *profile.World) bool {
	if !slices.ContainsFunc(world.Ranks, func(rank profile.Rank) bool { return rank.Ongoing }) {
		return false
	}
	var longest time.Duration
	for _, rank := range world.Ranks {
		longest = max(longest, rank.Run+rank.Paused)
	}
	return slices.ContainsFunc(world.Ranks, func(rank profile.Rank) bool {
		return rank.Ongoing && rank.Run+rank.Paused < longest-longest/25
	})
}

// snapshotGaps says what lies after the snapshots: the rest of a running job, or of a dead node's run.
func snapshotGaps(p *profile.Profile) []profile.Gap {
	var oldest time.Time
	for _, partial := range p.Partial {
		if oldest.IsZero() || partial.Taken.Before(oldest) {
			oldest = partial.Taken
		}
	}
	when := words.Time(oldest.Sub(p.Job.Start).Seconds()) + " into the job"
	switch {
	case !p.AsOf.IsZero():
		why := "It is still running. The figures cover the programs that have ended."
		if len(p.Partial) > 0 {
			why = fmt.Sprintf("It is still running. The figures are from snapshots taken %s or later, which is up to %s ago.",
				when, words.Time(max(1, p.AsOf.Sub(oldest).Round(time.Second).Seconds())))
		}
		return []profile.Gap{{What: "The rest of the job", Why: why, LostRanks: true}}
	case len(p.Partial) == 1:
		node := p.Partial[0].Node
		return []profile.Gap{{
			What: "The end of the run on " + node, LostRanks: true,
			Why: node + " stopped reporting; its figures are from its last snapshot, " + when + ", and so are partial.",
		}}
	case len(p.Partial) > 1:
		const named = 8
		nodes := strings.Join(p.PartialNodes()[:min(named, len(p.Partial))], ", ")
		if rest := len(p.Partial) - named; rest > 0 {
			nodes += fmt.Sprintf(" and %d more", rest)
		}
		return []profile.Gap{{
			What: "The end of the run on " + words.Counted(len(p.Partial), "node"), LostRanks: true,
			Why: nodes + " stopped reporting; their figures are from their last snapshots, " + when + " or later, and so are partial.",
		}}
	default:
		return nil
	}
}

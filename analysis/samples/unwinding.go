package samples

import (
	"commprof/internal/stats"
	"commprof/profile"
)

// Unwinding says how far the stacks of the compute time could be followed. What its three shares leave, stopped early.
type Unwinding struct {
	OwnShare       float64 `json:"own_share"`       // reached the user's own code
	InferredShare  float64 `json:"inferred_share"`  // did so by frames from a neighbouring sample
	UnsampledShare float64 `json:"unsampled_share"` // has no frames
	Stops          []Stop  `json:"stops"`
}

// Stop is where some stacks ended before they reached the user's own code.
type Stop struct {
	Module string      `json:"module"` // the usual name or the file's; empty if it is unknown
	Cut    profile.Cut `json:"cut"`    // empty for whole stacks, such as those of a library's own threads
	Share  float64     `json:"share"`
}

func unwindingOf(all compute) *Unwinding {
	if all.seconds == 0 {
		return nil
	}
	share := func(counts func(stack) bool) float64 {
		return stats.ShareOf(secondsOf(all.stacks, counts), all.seconds)
	}
	return &Unwinding{
		OwnShare:       share(func(s stack) bool { return s.Own >= 0 && !s.isInferred(s.Own) }),
		InferredShare:  share(func(s stack) bool { return s.Own >= 0 && s.isInferred(s.Own) }),
		UnsampledShare: share(func(s stack) bool { return len(s.frames) == 0 }),
		Stops: listOf(groupBy(all.stacks, stopOf), mostWithin, func(g group[Stop]) Stop {
			return Stop{g.key.Module, g.key.Cut, stats.ShareOf(g.seconds, all.seconds)}
		}),
	}
}

// stopOf names the library of a whole stack, as every one of those ends in the C library.
func stopOf(s stack) (Stop, bool) {
	if s.Own >= 0 || len(s.frames) == 0 {
		return Stop{}, false
	}
	last := max(0, len(s.frames)-s.Inferred-1)
	if s.Cut == "" || s.Cut == profile.CutFolded {
		last = max(0, s.Library)
	}
	return Stop{Module: nameOf(s.frames[last].Module), Cut: s.Cut}, true
}

package summary

import (
	"commprof/internal/stats"
	"commprof/profile"
)

// Event is a processor or kernel event. The range is of each rank's count, over all its threads.
type Event struct {
	Total float64 `json:"total"` // with time in MPI
	Range
	Outside      *float64 `json:"estimated_outside_mpi"` // null if too few calls were sampled
	Multiplexed  bool     `json:"multiplexed"`           // it shared a counter, so the counts are scaled estimates
	CountedShare float64  `json:"counted_share"`         // the least share of the time that it had one
	Ranks        int      `json:"ranks"`
}

// Rates are derived from events. Each is null if its events were not counted.
type Rates struct {
	IPC                 *float64 `json:"ipc"` // instructions a cycle, which spinning in MPI inflates
	IPCOutside          *float64 `json:"estimated_ipc_outside_mpi"`
	Flops               *float64 `json:"flops"`                       // of all ranks, a second of the run
	FlopsOutside        *float64 `json:"estimated_flops_outside_mpi"` // likewise, a second outside MPI
	DoublePrecisionOnly bool     `json:"double_precision_only,omitempty"`
	MissesOutside       *float64 `json:"estimated_misses_per_1000_instructions_outside_mpi"` // of the last-level cache
}

func eventsOf(recorded []profile.Event) map[string]Event {
	events := map[string]Event{}
	for _, raw := range recorded {
		events[raw.Name] = Event{
			Total: raw.Sum, Range: rangeOf(raw.Spread), Outside: outsideOf(raw),
			Multiplexed: raw.Counted < 1, CountedShare: raw.Counted, Ranks: raw.Ranks,
		}
	}
	return events
}

// outsideOf lets the ranks that have an estimate stand for the rest, if they are nearly all.
func outsideOf(event profile.Event) *float64 {
	if event.OutsideRanks*10 < event.Ranks*9 {
		return nil
	}
	return stats.Ratio(event.Outside*float64(event.Ranks), float64(event.OutsideRanks))
}

// ratesOf uses only events that every measured rank has, so that no rate mixes two sets of ranks.
func ratesOf(world *profile.World) Rates {
	events := map[profile.Meaning]profile.Event{}
	for _, event := range world.Events {
		if event.Ranks == len(world.Ranks) {
			events[profile.MeaningOf(event.Name)] = event
		}
	}
	outsideRatio := func(part, whole profile.Meaning, scale float64) *float64 {
		above, below := outsideOf(events[part]), outsideOf(events[whole])
		if above == nil || below == nil {
			return nil
		}
		return stats.Ratio(*above*scale, *below)
	}
	rates := Rates{
		IPCOutside:    outsideRatio(profile.Instructions, profile.Cycles, 1),
		MissesOutside: outsideRatio(profile.LastLevelMisses, profile.Instructions, 1000),
	}
	if instructions, counted := events[profile.Instructions]; counted {
		rates.IPC = stats.Ratio(instructions.Sum, events[profile.Cycles].Sum)
	}

	flops, counted := events[profile.Flops]
	if !counted {
		flops, counted = events[profile.DoubleFlops]
		rates.DoublePrecisionOnly = counted
	}
	var outsideShare float64
	for _, rank := range world.Ranks {
		outsideShare += stats.ShareOf(float64(rank.Run-rank.MPI), float64(rank.Run)) / float64(len(world.Ranks))
	}
	whole := flops.Seconds / float64(len(world.Ranks))
	if counted {
		rates.Flops = stats.Ratio(flops.Sum, whole)
	}
	if estimate := outsideOf(flops); estimate != nil {
		rates.FlopsOutside = stats.Ratio(*estimate, whole*outsideShare)
	}
	return rates
}

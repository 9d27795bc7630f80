package summary

import (
	"fmt"
	"slices"

	"commprof/profile"
)

// blindSpots lists what the job did that lies outside the probe's sight.
func blindSpots(p *profile.Profile) []profile.Gap {
	var gaps []profile.Gap
	note := func(happened bool, what, why string) {
		if happened {
			gaps = append(gaps, profile.Gap{What: what, Why: why})
		}
	}
	for _, world := range p.Worlds {
		anyRank := func(holds func(profile.Rank) bool) bool { return slices.ContainsFunc(world.Ranks, holds) }
		note(world.Uses.NCCL, "NCCL and RCCL communication",
			"It bypasses MPI, so its time counts as computing and its bytes are not in the matrix. Nsight Systems or rocprof can show it.")
		note(world.Uses.GPU, "Work on the GPUs",
			"GPUs were allocated. Time outside MPI includes waiting for them, and time in MPI may too. Nsight Systems or rocprof can show it.")
		note(world.Uses.OpenMP, "Idle time of OpenMP threads",
			"Efficiencies compare whole ranks, so serial parts and imbalance among a rank's threads count as computing. An OpenMP profiler can show them.")
		note(anyRank(func(rank profile.Rank) bool { return rank.Paused > 0 }), "Calls while MPI_Pcontrol had paused profiling",
			"They are left out of the calls, the matrix and the efficiencies. Counters and the timeline run on.")
		note(!world.Reduced && anyRank(func(rank profile.Rank) bool { return rank.Run > 20*profile.FinestStep && len(rank.Timeline.InMPI) == 0 }),
			"Some ranks' timelines", "Their node's collector was not running while they ran.")
		note(SnapshotsDiffer(world), "Load balance", "Some ranks' figures end earlier than others', so they cannot be compared, and there is no advice.")
		note(PausesDiffer(world), "Load balance",
			"The ranks were paused for different lengths of time, so their times cannot be compared, and there is no advice. Pause all ranks together.")
		note(anyRank(func(rank profile.Rank) bool { return rank.Killed() && rank.Usage.Span > 0 }), "The last of the killed ranks' counters",
			"Their CPU time and memory are from a few seconds before the end. Their I/O, MPI_T and processor counters are from one of their last MPI calls.")
		for _, event := range world.Events {
			note(outsideOf(event) == nil, "Processor counters outside MPI", "Too few calls were sampled to tell. A longer run will have them.")
			note(event.Ranks < len(world.Ranks), fmt.Sprintf("The event %s on some ranks", event.Name), "Its total covers the others.")
		}
	}
	return append(gaps, traceGaps(p)...)
}

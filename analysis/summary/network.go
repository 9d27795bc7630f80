package summary

import (
	"slices"

	"commprof/analysis/ledger"
	"commprof/internal/stats"
	"commprof/profile"
)

// notable is a share of the time that is worth telling.
const notable = 0.05

// FasterNetwork is what the replayed traces say that an infinitely fast network would do.
type FasterNetwork struct {
	Runs                          int // that were replayed
	MeasuredSeconds, SavedSeconds float64
	Cut                           *World // the first whose trace covers only its start
	TooLittle                     bool   // of the only run is covered to tell anything

	Unmodelled      string  // the chief call that kept its time, if such calls have much; the saving may then be more
	UnmodelledShare float64 // theirs of the job's core time
	Comparison      Comparison
	Caveat          Caveat
}

// Comparison holds the saving against the time of transfer.
type Comparison int

// The comparisons.
const (
	NotCompared      Comparison = iota
	MoreThanTransfer            // as other ranks wait while it lasts
	LessThanTransfer            // as the ranks would wait for others instead
	WaitingStays
)

// Caveat is a reason why a large saving is not the network's.
type Caveat int

// The caveats.
const (
	NoCaveat Caveat = iota
	SharedCores
	OneNode
)

// FasterNetwork returns nil unless a trace was replayed. Its comparisons weigh each run by its ranks.
func (r *Report) FasterNetwork() *FasterNetwork {
	var (
		answer                  FasterNetwork
		all                     ledger.RankTime
		chief                   Unmodelled
		span, saved, unmodelled float64
		spread, crowded         bool
	)
	for i := range r.Worlds {
		world := &r.Worlds[i]
		replay := world.Replay()
		if replay == nil {
			continue
		}
		all.Add(world.RankTime)
		answer.Runs++
		answer.MeasuredSeconds += replay.MeasuredSeconds
		answer.SavedSeconds += replay.MeasuredSeconds - replay.IdealSeconds
		answer.UnmodelledShare += stats.ShareOf(replay.NotModelledSeconds*world.Ledger.Cores, r.Ledger.Held)
		span, saved = span+replay.RankSeconds, saved+replay.RankSeconds*(1-replay.Transfer)
		unmodelled += replay.NotModelledSeconds
		if replay.Prefix && answer.Cut == nil {
			answer.Cut = world
		}
		if len(replay.NotModelled) > 0 && replay.NotModelled[0].Seconds > chief.Seconds {
			chief = replay.NotModelled[0]
		}
		spread, crowded = spread || world.Nodes > 1, crowded || world.QueuedShare() > 2*notable
	}
	if answer.Runs == 0 {
		return nil
	}
	// A start that ended otherwise than at the size limit may be unlike the rest.
	cut := answer.Cut
	answer.TooLittle = len(r.Worlds) == 1 && cut != nil && cut.Trace.End != profile.TraceCapped && cut.Trace.CoveredShare < 2*notable

	saving := stats.ShareOf(saved, span)
	if stats.ShareOf(unmodelled, span) >= notable {
		answer.Unmodelled = chief.Call
	} else if all.WaitSource == ledger.Traced && !crowded {
		answer.Comparison = compareSaving(saving, all.Shares())
	}
	if saving >= notable && crowded {
		answer.Caveat = SharedCores
	} else if saving >= notable && !spread {
		answer.Caveat = OneNode
	}
	return &answer
}

func compareSaving(saving float64, shares ledger.Buckets) Comparison {
	switch {
	case saving > shares.MPITransfer+notable:
		return MoreThanTransfer
	case saving < shares.MPITransfer-notable:
		return LessThanTransfer
	case shares.MPIWait > 2*notable:
		return WaitingStays
	default:
		return NotCompared
	}
}

// WorthTracing reports whether a job that asked for no trace is not healthy, and communicates for a fifth of its runs' time.
func (r *Report) WorthTracing() bool {
	const much = 0.2
	if r.TraceWanted || r.Running || !r.Complete || r.Health == Healthy {
		return false
	}
	shares := r.Time.Shares
	return stats.ShareOf(shares.MPI(), 1-shares.Unused-shares.Unknown-shares.MPIStartup) >= much &&
		slices.ContainsFunc(r.Worlds, func(world World) bool { return world.Ranks > 1 })
}

package live

import (
	"slices"
	"time"

	"commprof/profile"
)

// Departed is one node's share of a world after all its ranks there have ended. It comes from the node's part of the
// profile, which is spooled and so outlasts the faults that lose a pulse.
type Departed struct {
	node  string
	end   time.Time
	pulse profile.Pulse
}

// DepartedIn keeps what the view needs of a node's part.
func DepartedIn(node string, part *profile.Profile) (departed []Departed) {
	for _, world := range part.Worlds {
		pulse := profile.Pulse{Key: world.Key, Size: world.Size, Program: world.Program, Start: world.Start, Counted: len(world.Ranks)}
		var timelines []profile.RankTimeline
		for _, rank := range world.Ranks {
			last := profile.RankPulse{Rank: rank.Rank, Activity: profile.Died, Run: rank.Run.Milliseconds(), MPI: rank.MPI.Milliseconds()}
			if rank.Finished {
				last.Activity = profile.Finished
			}
			pulse.Ranks, timelines = append(pulse.Ranks, last), append(timelines, rank.Timeline)
			for _, call := range rank.Calls {
				if traits := profile.TraitsOf(call.Call); traits.StartsMPI || traits.EndsMPI {
					continue // as in a pulse
				}
				at := slices.IndexFunc(pulse.Calls, func(total profile.CallTotal) bool { return total.Call == call.Call })
				if at < 0 {
					at, pulse.Calls = len(pulse.Calls), append(pulse.Calls, profile.CallTotal{Call: call.Call})
				}
				pulse.Calls[at].Count += call.Count
				pulse.Calls[at].Time += call.Time
			}
		}
		pulse.Timeline = profile.MeanTimeline(timelines, timelinePoints)
		departed = append(departed, Departed{node, world.End, pulse})
	}
	return departed
}

// outdates reports whether a pulse is of these same ranks, from when they still ran.
func (d Departed) outdates(pulse profile.Pulse) bool {
	return pulse.Key == d.pulse.Key && pulse.Size == d.pulse.Size && !pulse.Start.Before(d.pulse.Start) && !pulse.Start.After(d.end) &&
		slices.ContainsFunc(d.pulse.Ranks, func(rank profile.RankPulse) bool { return rank.Rank == pulse.Ranks[0].Rank })
}

func (d Departed) share(now time.Time) share {
	s := share{Pulse: d.pulse, node: d.node, end: d.end}
	s.Ranks = slices.Clone(s.Ranks)
	for i := range s.Ranks {
		s.Ranks[i].For = max(0, now.Sub(d.end)).Milliseconds()
	}
	return s
}

// Doubt is a world with ranks of which no current pulse tells. They may have ended.
type Doubt struct {
	start   time.Time
	current map[string]bool // nodes
}

// Doubts takes pulses as Of does.
func Doubts(pulses []profile.Snapshot, settings Settings) (doubts []Doubt) {
	shares, _ := sharesOf(pulses, nil, settings)
	for _, world := range byWorld(shares) {
		doubt, known := Doubt{world[0].Start, map[string]bool{}}, 0
		for _, s := range world {
			if !s.silent {
				doubt.current[s.node], known = true, known+len(s.Ranks)
			}
		}
		if known < world[0].Size {
			doubts = append(doubts, doubt)
		}
	}
	return doubts
}

// Concerns reports whether a node's part that dates from a certain time may settle the doubt.
func (d Doubt) Concerns(node string, at time.Time) bool {
	const slack = 5 * time.Minute // for a slow launch, and the nodes' clocks
	return !d.current[node] && at.Sub(d.start).Abs() < slack
}

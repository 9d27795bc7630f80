package summary

import (
	"cmp"
	"slices"
	"strings"

	"commprof/analysis/ledger"
	"commprof/profile"
)

// Region is a part of the program that it marked, with the regions inside it.
type Region struct {
	Name   string `json:"name"`   // "solve/halo" for halo within solve
	Visits uint64 `json:"visits"` // summed over ranks
	Ranks  int    `json:"ranks"`  // that entered it
	Figures
	PAPI map[string]RegionEvent `json:"papi"`
}

// RegionEvent is an event's count in a region.
type RegionEvent struct {
	Total float64 `json:"estimated_total"`
}

// mostRegions bounds the work where ranks name their regions differently. The profile keeps them all.
const mostRegions = 256

func regionsOf(world *profile.World, run *ledger.Run) []Region {
	var spent tally[string, profile.Visit]
	for _, rank := range world.Ranks {
		for _, visit := range rank.Visits {
			// An outer region is never lighter than one within it, so none is kept without its parents.
			for path := visit.Region; ; path = path[:strings.LastIndex(path, profile.RegionSeparator)] {
				spent.at(path, profile.Visit{Region: path}).Time += visit.Time
				if !strings.Contains(path, profile.RegionSeparator) {
					break
				}
			}
		}
	}
	kept := spent.descending(func(total profile.Visit) float64 { return total.Time.Seconds() })[:min(len(spent.items), mostRegions)]
	slices.SortFunc(kept, func(a, b profile.Visit) int {
		return slices.Compare(strings.Split(a.Region, profile.RegionSeparator), strings.Split(b.Region, profile.RegionSeparator))
	})
	regions := []Region{}
	for _, total := range kept {
		regions = append(regions, regionOf(world, total.Region, run))
	}
	return regions
}

// regionOf cuts the world down to one region. Its efficiencies are over the ranks that entered it.
func regionOf(world *profile.World, path string, run *ledger.Run) Region {
	region := Region{Name: path, PAPI: map[string]RegionEvent{}}
	var ranks []profile.Rank
	for _, whole := range world.Ranks {
		rank, entered := profile.Rank{Rank: whole.Rank, Node: whole.Node}, false
		for _, visit := range whole.Visits {
			if profile.Within(visit.Region, path) {
				rank.Run, rank.MPI, rank.Peers, entered = rank.Run+visit.Time, rank.MPI+visit.MPI, append(rank.Peers, visit.Peers...), true
			}
			if visit.Region == path {
				region.Visits += visit.Count
			}
		}
		if entered {
			rank.Run = min(rank.Run, whole.Run)
			rank.MPI, rank.Peers = min(rank.MPI, rank.Run), joinPeers(rank.Peers)
			ranks = append(ranks, rank)
		}
	}
	cells := slices.DeleteFunc(slices.Clone(run.Cells), func(cell ledger.Cell) bool { return !profile.Within(cell.Region, path) })
	region.Ranks, region.Figures = len(ranks), figuresOf(ranks, cells, ledger.RankTimeOf(ranks, cells))
	for _, event := range world.RegionEvents {
		if profile.Within(event.Region, path) {
			region.PAPI[event.Name] = RegionEvent{region.PAPI[event.Name].Total + event.Total}
		}
	}
	return region
}

func joinPeers(peers []profile.Peer) []profile.Peer {
	slices.SortFunc(peers, func(a, b profile.Peer) int { return cmp.Compare(a.To, b.To) })
	joined := peers[:0]
	for _, peer := range peers {
		if last := len(joined) - 1; last >= 0 && joined[last].To == peer.To {
			joined[last].Messages, joined[last].Bytes = joined[last].Messages+peer.Messages, joined[last].Bytes+peer.Bytes
		} else {
			joined = append(joined, peer)
		}
	}
	return joined
}

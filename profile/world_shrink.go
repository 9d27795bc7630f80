package profile

import (
	"slices"

	"commprof/profile/reason"
)

func (all worlds) Shrink(level Level, why Gap) (Section, []Gap) {
	untraced := (&Profile{Worlds: all}).WithoutTraces(why)
	shrunk := make(worlds, len(all))
	for i, world := range untraced.Worlds {
		shrunk[i] = world.reduced(level)
	}
	lost := map[Level]reason.Subject{DropStacks: reason.Stacks, DropPeers: reason.Peers, DropSites: reason.Sites}[level]
	return shrunk, append(untraced.Gaps, why.About(lost))
}

func (w World) reduced(level Level) *World {
	w.Stacks, w.Ranks, w.Reduced = nil, slices.Clone(w.Ranks), true
	for i := range w.Ranks {
		rank := &w.Ranks[i]
		rank.Timeline = RankTimeline{}
		if level >= DropPeers && len(rank.Peers) > 0 {
			all := Peer{To: PeerOther}
			for _, peer := range rank.Peers {
				all.Messages, all.Bytes = all.Messages+peer.Messages, all.Bytes+peer.Bytes
			}
			rank.Peers = []Peer{all}
		}
		if level >= DropPeers {
			rank.Visits = nil
		}
	}
	if level < DropPeers {
		return &w
	}
	w.Cells, w.RegionEvents = slices.Clone(w.Cells), nil
	for i := range w.Cells {
		cell := &w.Cells[i]
		if cell.Region = ""; level >= DropSites {
			cell.CellKey = CellKey{Call: cell.Call, Family: cell.Family}
		}
	}
	w.Cells = sumCells(&w)
	return &w
}

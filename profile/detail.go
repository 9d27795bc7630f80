package profile

import "slices"

// Levels of detail that Reduced can drop, in the order in which they go. Each call's totals always stay.
const (
	DropStacks   = 1 + iota // and timelines
	DropPeers               // and regions
	DropSites               // and sizes and communicators
	MostDropping = DropSites
)

// Reduced returns a copy without traces and the detail up to a level, and with a gap that says what went, and why.
func (p *Profile) Reduced(level int, why string) *Profile {
	if len(p.Worlds) == 0 {
		return p
	}
	p = p.WithoutTraces(why)
	reduced := *p
	reduced.Worlds = make([]*World, len(p.Worlds))
	for i, world := range p.Worlds {
		reduced.Worlds[i] = world.reduced(level)
	}
	what := map[int]string{
		DropStacks: "Call stacks and timelines",
		DropPeers:  "Call stacks, timelines, regions and messages' destinations",
		DropSites:  "Call stacks, timelines, regions, messages' destinations, call sites and sizes",
	}[level]
	reduced.Gaps = append(slices.Clone(p.Gaps), Gap{What: what + " of some or all ranks", Why: why + " Each call's totals are still exact."})
	return &reduced
}

func (w World) reduced(level int) *World {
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
	cells, index := w.Cells, map[CellKey]int{}
	w.Cells, w.RegionEvents = nil, nil
	for _, cell := range cells {
		if cell.Region = ""; level >= DropSites {
			cell.CellKey = CellKey{Call: cell.Call, Family: cell.Family}
		}
		if at, found := index[cell.CellKey]; found {
			w.Cells[at].add(cell)
		} else {
			index[cell.CellKey], w.Cells = len(w.Cells), append(w.Cells, cell)
		}
	}
	return &w
}

package profile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"commprof/profile/reason"
)

// worlds is the section that the probe's segments fill.
type worlds []*World

func (worlds) Kind() Kind { return Kind{"worlds", 1} }

func (all worlds) Weight() (weight int64) {
	for _, w := range all {
		weight += int64(unsafe.Sizeof(*w)) + weigh(w.Ranks) + weigh(w.Cells) + weigh(w.Stacks) + weigh(w.Variables) + weigh(w.RegionEvents)
		for _, rank := range w.Ranks {
			weight += weigh(rank.Calls) + weigh(rank.Peers) + weigh(rank.Visits) + weigh(rank.Timeline.InMPI)
			for _, visit := range rank.Visits {
				weight += int64(len(visit.Region)) + weigh(visit.Peers)
			}
		}
		for i := range w.Cells {
			weight += int64(len(w.Cells[i].Region))
		}
		for _, event := range w.RegionEvents {
			weight += int64(len(event.Region))
		}
		for _, stack := range w.Stacks {
			weight += weigh(stack.Frames)
		}
		for _, site := range w.Sites() {
			weight += int64(len(site.Module) + len(site.BuildID) + len(site.Function) + len(site.File))
		}
	}
	return weight
}

func (all worlds) Validate() error {
	for _, world := range all {
		if err := world.Validate(); err != nil {
			return err
		}
	}
	return nil
}

// Validate checks what merging and analysis rely on.
func (w *World) Validate() error {
	if w == nil || len(w.Ranks) == 0 {
		return errors.New("a world has no ranks")
	}
	if w.Size > MaxWorldSize {
		return fmt.Errorf("a world has %d ranks, and the limit is %d", w.Size, MaxWorldSize)
	}
	for _, event := range w.Events {
		if !areCounts(event.Sum, event.Min, event.Max, event.Outside, event.Seconds) {
			return fmt.Errorf("the event %q has figures that no counter gives", event.Name)
		}
	}
	previous := -1
	for _, rank := range w.Ranks {
		if rank.Rank <= previous || rank.Rank >= w.Size {
			return fmt.Errorf("rank %d is out of place in a world of %d", rank.Rank, w.Size)
		}
		if rank.MPI < 0 || rank.MPI > rank.Run {
			return fmt.Errorf("rank %d spent %v of %v in MPI", rank.Rank, rank.MPI, rank.Run)
		}
		previous = rank.Rank
		if err := cmp.Or(w.checkPeers(rank.Rank, rank.Peers), checkStep(rank.Timeline.Step, len(rank.Timeline.InMPI))); err != nil {
			return err
		}
		for _, visit := range rank.Visits {
			if err := w.checkPeers(rank.Rank, visit.Peers); err != nil {
				return err
			}
		}
	}
	return nil
}

// areCounts reports whether any sum or ratio of the values is a number. An estimate may be a little below zero.
func areCounts(values ...float64) bool {
	return !slices.ContainsFunc(values, func(value float64) bool {
		return value != 0 && !(math.Abs(value) > 1e-50 && math.Abs(value) < 1e50)
	})
}

func (w *World) checkPeers(rank int, peers []Peer) error {
	for _, peer := range peers {
		if peer.To < PeerOutside || peer.To >= w.Size {
			return fmt.Errorf("rank %d sent to rank %d in a world of %d", rank, peer.To, w.Size)
		}
	}
	return nil
}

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

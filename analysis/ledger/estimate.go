package ledger

import (
	"time"

	"commprof/profile"
)

// SlowLink is the slowest that a kind of link is taken to be. That is what shows the waits of a rank that never once had its
// message in time.
type SlowLink struct{ Latency, BytesPerSecond float64 }

// SlowestLink returns that of a run on some nodes.
func SlowestLink(nodes int) SlowLink {
	if nodes > 1 {
		return SlowLink{100e-6, 100e6}
	}
	return SlowLink{20e-6, 1e9}
}

func (l SlowLink) seconds(bytes float64) float64 { return l.Latency + bytes/l.BytesPerSecond }

// behaviour is how a call can wait.
type behaviour int

const (
	unknownWait behaviour = iota // polls and file I/O: their time says nothing of other ranks
	neverWaits
	oneWaits      // for a partner, with a message of known size
	oneWaitsBlind // for requests or transfers of unknown size
	allWait       // for the last of a group to arrive
)

func behaviourOf(cell *profile.Cell) behaviour {
	traits := profile.TraitsOf(cell.Call)
	switch cell.Family {
	case profile.FamilyWait:
		return oneWaitsBlind
	case profile.FamilySend, profile.FamilyReceive:
		if !traits.Blocking() || traits.Local {
			return neverWaits
		}
		if cell.SizeClass == 0 {
			return oneWaitsBlind
		}
		return oneWaits
	case profile.FamilyCollective, profile.FamilyCommunicator:
		if !traits.Blocking() {
			return neverWaits
		}
		return allWait
	case profile.FamilyOneSided:
		if traits.Epoch {
			return oneWaitsBlind
		}
	case profile.FamilyRequest:
		return neverWaits
	}
	return unknownWait
}

// waitModel tells waiting from transfer with no barrier and no trace: the fastest call of a kind is taken not to have waited.
type waitModel struct {
	fastest      map[callKind]time.Duration // on any rank, at any site
	bytesPerWait float64
	slowest      SlowLink
}

type callKind struct {
	call  string
	comm  profile.Comm
	class profile.SizeClass
}

func kindOf(cell *profile.Cell) callKind { return callKind{cell.Call, cell.Comm, cell.SizeClass} }

// estimateWaits learns from all of a world's calls.
func estimateWaits(world *profile.World, nodes int) []Cell {
	model := waitModel{fastest: map[callKind]time.Duration{}, slowest: SlowestLink(nodes)}
	cells := make([]Cell, len(world.Cells))
	var bytes, waits float64
	for i := range world.Cells {
		cell := &world.Cells[i]
		cells[i].Cell = cell
		if known, seen := model.fastest[kindOf(cell)]; cell.Fastest > 0 && (!seen || cell.Fastest < known) {
			model.fastest[kindOf(cell)] = cell.Fastest
		}
		if cell.Family == profile.FamilyWait {
			waits += float64(cell.Count)
		} else if behaviourOf(cell) != allWait && cell.Family != profile.FamilyIO {
			bytes += float64(cell.Bytes)
		}
	}
	model.bytesPerWait = bytes / max(1, waits)
	for i := range cells {
		model.estimate(&cells[i])
	}
	return cells
}

func (m waitModel) estimate(cell *Cell) {
	if cell.Site == (profile.Site{}) && cell.Fastest == 0 {
		return // folded into "other", which keeps no fastest call
	}
	count, fastest := float64(cell.Count), m.fastest[kindOf(cell.Cell)].Seconds()
	_, size := cell.SizeClass.Range()
	var cost float64
	switch behaviourOf(cell.Cell) {
	case unknownWait:
		return
	case neverWaits:
		cost = cell.Time.Seconds()
	case allWait:
		cell.Rough = profile.TraitsOf(cell.Call).Rooted
		members := float64(max(cell.Comm.Size, 2))
		cost = count * min(fastest, members*m.slowest.seconds(float64(size)))
		if cell.Family == profile.FamilyCommunicator {
			cost = count * fastest
		}
	case oneWaits:
		// Each thread's own fastest, because partners on other nodes cost more.
		cost = min(cell.Floor.Seconds(), count*m.slowest.seconds(float64(size)))
	case oneWaitsBlind:
		cost, cell.Rough = min(cell.Floor.Seconds(), count*m.slowest.seconds(2*m.bytesPerWait)), true
	}
	cell.estimate = max(0, cell.Time.Seconds()-cost)
	cell.Wait = &cell.estimate
}

package summary

import (
	"slices"
	"strings"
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

// WaitModel tells waiting from transfer with no barrier and no trace: the fastest call of a kind is taken not to have waited.
type WaitModel struct {
	fastest      map[callKind]time.Duration // on any rank, at any site
	bytesPerWait float64
	slowest      SlowLink
}

type callKind struct {
	call  string
	comm  profile.Comm
	class profile.SizeClass
}

func kindOf(cell profile.Cell) callKind { return callKind{cell.Call, cell.Comm, cell.SizeClass} }

// WaitModelOf learns from all of a world's calls.
func WaitModelOf(world *profile.World, nodes int) WaitModel {
	model := WaitModel{fastest: map[callKind]time.Duration{}, slowest: SlowestLink(nodes)}
	var bytes, waits float64
	for _, cell := range world.Cells {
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
	return model
}

// behaviour is how a call can wait.
type behaviour int

const (
	unknownWait behaviour = iota // polls and file I/O: their time says nothing of other ranks
	neverWaits
	oneWaits      // for a partner, with a message of known size
	oneWaitsBlind // for requests or transfers of unknown size
	allWait       // for the last of a group to arrive
)

func behaviourOf(cell profile.Cell) behaviour {
	name := strings.TrimPrefix(cell.Call, "MPI_")
	immediate := strings.HasPrefix(name, "I") && !strings.HasPrefix(name, "Intercomm") || strings.HasSuffix(name, "_init") || strings.Contains(name, "_idup")
	switch cell.Family {
	case profile.FamilyPoll, profile.FamilyIO, profile.FamilyLifecycle:
		return unknownWait
	case profile.FamilyWait:
		return oneWaitsBlind
	case profile.FamilySend, profile.FamilyReceive:
		if immediate || strings.HasPrefix(name, "Pready") || name == "Bsend" {
			return neverWaits
		}
		if cell.SizeClass == 0 {
			return oneWaitsBlind
		}
		return oneWaits
	case profile.FamilyCollective, profile.FamilyCommunicator:
		if immediate {
			return neverWaits
		}
		return allWait
	case profile.FamilyOneSided:
		if slices.Contains([]string{"Win_fence", "Win_wait", "Win_start", "Win_complete"}, name) {
			return oneWaitsBlind
		}
		return unknownWait
	case profile.FamilyRequest:
		return neverWaits
	default:
		return unknownWait
	}
}

// Of returns a cell's seconds of waiting, or null. A rough one may include transfer.
func (m WaitModel) Of(cell profile.Cell) (seconds *float64, rough bool) {
	if cell.Site == (profile.Site{}) && cell.Fastest == 0 {
		return nil, false // folded into "other", which keeps no fastest call
	}
	count, fastest := float64(cell.Count), m.fastest[kindOf(cell)].Seconds()
	_, size := cell.SizeClass.Range()
	var cost float64
	switch behaviourOf(cell) {
	case unknownWait:
		return nil, false
	case neverWaits:
		return new(0.0), false
	case allWait:
		// A broadcast's root, or a reduction's leaf, may leave long before the data has arrived.
		rough = slices.ContainsFunc([]string{"Bcast", "Reduce", "Gather", "Gatherv", "Scatter", "Scatterv"}, func(name string) bool { return cell.Call == "MPI_"+name })
		members := float64(max(cell.Comm.Size, 2))
		cost = count * min(fastest, members*m.slowest.seconds(float64(size)))
		if cell.Family == profile.FamilyCommunicator {
			cost = count * fastest
		}
	case oneWaits:
		// Each thread's own fastest, because partners on other nodes cost more.
		cost = min(cell.Floor.Seconds(), count*m.slowest.seconds(float64(size)))
	case oneWaitsBlind:
		cost, rough = min(cell.Floor.Seconds(), count*m.slowest.seconds(2*m.bytesPerWait)), true
	}
	return new(max(0, cell.Time.Seconds()-cost)), rough
}

// addWait keeps a sum null until a part of it is known.
func addWait(sum **float64, part *float64) {
	if part != nil && *sum == nil {
		*sum = new(*part)
	} else if part != nil {
		**sum += *part
	}
}

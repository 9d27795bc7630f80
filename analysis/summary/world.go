package summary

import (
	"cmp"
	"strconv"

	"commprof/analysis/ledger"
	"commprof/analysis/pattern"
	"commprof/analysis/placement"
	"commprof/analysis/traffic"
	"commprof/profile"
)

// Call sums one MPI function over ranks and threads.
type Call struct {
	Name        string   `json:"name"`
	Family      string   `json:"family"`
	Count       uint64   `json:"count"`
	BytesSent   uint64   `json:"bytes_sent"`
	Seconds     float64  `json:"seconds"`
	WaitSeconds *float64 `json:"wait_seconds"`            // null for calls whose time cannot be divided
	WaitIsRough bool     `json:"wait_is_rough,omitempty"` // the sizes are unknown, so some transfer may count as waiting
	Untimed     uint64   `json:"untimed_count,omitempty"` // polls whose share of Seconds is an estimate
}

// Size is one function's use of one size class.
type Size struct {
	Call      string `json:"call"`
	MinBytes  uint64 `json:"min_bytes"`
	MaxBytes  uint64 `json:"max_bytes"`
	Count     uint64 `json:"count"`
	BytesSent uint64 `json:"bytes_sent"`
}

// Traffic is an amount of point-to-point payload.
type Traffic struct {
	Messages uint64 `json:"messages"`
	Bytes    uint64 `json:"bytes"`
}

// Edge is the traffic from one world rank to another.
type Edge struct {
	From int `json:"from"`
	To   int `json:"to"`
	Traffic
}

// OffMatrix is the traffic that has no place in the matrix.
type OffMatrix struct {
	Other       Traffic `json:"other"`        // found no room in the probe's table
	OtherWorlds Traffic `json:"other_worlds"` // went to spawned or connected processes
}

// Communicator sums one collective on one communicator.
type Communicator struct {
	ID        string  `json:"id"` // "world", "other" or a hash
	Size      int     `json:"size,omitempty"`
	Call      string  `json:"call"`
	Count     uint64  `json:"count"`
	BytesSent uint64  `json:"bytes_sent"`
	Seconds   float64 `json:"seconds"`
}

func worldOf(w *profile.World, run *ledger.Run, stays map[string][]profile.Node) World {
	world := World{
		Program: w.Program, Command: w.Command, Library: profile.LibraryName(w.Library), Bindings: append([]string{}, w.Bindings...),
		Ranks: w.Size, MeasuredRanks: len(w.Ranks), Nodes: run.Nodes,
		InitSeconds: run.Init, FinalizeSeconds: run.Finalize, PausedSeconds: run.Paused, Ledger: run,
		Figures: figuresOf(w.Ranks, run.Cells, run.RankTime), Regions: regionsOf(w, run),
		Callers: callersOf(w), Stacks: stacksOf(w.Stacks), CallTree: treeOf(w.Stacks), Timeline: timelineOf(w, stays),
		Uses: w.Uses, Settings: settingsOf(w.Settings, w.Library), MPIT: variablesOf(w.Variables), PAPI: eventsOf(w.Events), Rates: ratesOf(w),
	}
	for _, rank := range w.Ranks {
		if rank.Killed() {
			world.KilledRanks++
		}
	}
	// These take time and memory by the world's size, which one forged rank could give as millions.
	if w.Size <= 8192+16*len(w.Ranks) {
		if world.Pattern = pattern.Recognise(traffic.Of(w)); world.Nodes > 1 {
			world.Placement = new(placement.Of(w))
		}
	} else {
		world.Pattern = pattern.Result{Ranks: w.Size, Terms: []pattern.Term{}, Name: "unknown", Description: "Too few of the ranks were measured to name a pattern."}
	}
	if world.Trace = traceOf(w, world.Seconds); world.ExactReplay() != nil {
		world.Efficiency.Serialisation, world.Efficiency.Transfer = &world.Trace.Serialisation, &world.Trace.Transfer
	}
	world.PerRank = ranksOf(w.Ranks, run.WaitsByRank())
	world.Usage, world.WaitedFor = usageOf(world.PerRank), laggardsOf(world.PerRank, world.Seconds)
	return world
}

func figuresOf(ranks []profile.Rank, cells []ledger.Cell, spent ledger.RankTime) Figures {
	figures := Figures{
		RankTime: spent, Efficiency: efficiencyOf(ranks), Calls: callsOf(cells), Sizes: sizesOf(cells),
		Communicators: communicatorsOf(cells), Sites: sitesOf(cells),
	}
	edges := 0
	for _, rank := range ranks {
		edges += len(rank.Peers)
	}
	figures.Matrix = make([]Edge, 0, edges)
	for _, rank := range ranks {
		figures.Seconds = max(figures.Seconds, (rank.Run + rank.Paused).Seconds())
		figures.addPeers(rank)
	}
	return figures
}

func (f *Figures) addPeers(rank profile.Rank) {
	for _, peer := range rank.Peers {
		switch peer.To {
		case profile.PeerOther:
			f.OffMatrix.Other.add(peer)
		case profile.PeerOutside:
			f.OffMatrix.OtherWorlds.add(peer)
		default:
			f.Matrix = append(f.Matrix, Edge{rank.Rank, peer.To, Traffic{peer.Messages, peer.Bytes}})
		}
	}
}

func (t *Traffic) add(peer profile.Peer) {
	t.Messages += peer.Messages
	t.Bytes += peer.Bytes
}

func callsOf(cells []ledger.Cell) []Call {
	var calls tally[string, Call]
	for _, cell := range cells {
		call := calls.at(cell.Call, Call{Name: cell.Call, Family: cell.Family})
		call.Count += cell.Count
		call.BytesSent += cell.Bytes
		call.Seconds += cell.Time.Seconds()
		call.Untimed += cell.Untimed
		addWait(&call.WaitSeconds, cell.Wait)
		call.WaitIsRough = call.WaitIsRough || cell.Rough
	}
	return calls.descending(func(call Call) float64 { return call.Seconds })
}

func sizesOf(cells []ledger.Cell) []Size {
	var sizes tally[Size, Size]
	for _, cell := range cells {
		if cell.SizeClass == 0 || cell.Family == profile.FamilyReceive {
			continue
		}
		key := Size{Call: cell.Call}
		key.MinBytes, key.MaxBytes = cell.SizeClass.Range()
		size := sizes.at(key, key)
		size.Count += cell.Count + cell.Started
		size.BytesSent += cell.Bytes
	}
	return sizes.descending(func(size Size) float64 { return -float64(size.MinBytes) })
}

func communicatorsOf(cells []ledger.Cell) []Communicator {
	var communicators tally[Communicator, Communicator]
	for _, cell := range cells {
		key := Communicator{ID: strconv.FormatUint(cell.Comm.ID, 16), Size: cell.Comm.Size, Call: cell.Call}
		switch {
		case cell.Comm.ID == profile.WorldCommID:
			key.ID = "world"
		case cell.Comm != profile.Comm{}:
		case cell.Family == profile.FamilyCollective && !profile.TraitsOf(cell.Call).Persistent:
			key.ID = "other"
		default:
			continue
		}
		entry := communicators.at(key, key)
		entry.Count += cell.Count + cell.Started
		entry.BytesSent += cell.Bytes
		entry.Seconds += cell.Time.Seconds()
	}
	return communicators.descending(func(entry Communicator) float64 { return entry.Seconds })
}

// addWait keeps a sum null until a part of it is known.
func addWait(sum **float64, part *float64) {
	if part != nil {
		*sum = new(*cmp.Or(*sum, new(0.0)) + *part)
	}
}

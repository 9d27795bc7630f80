package summary

import (
	"strconv"
	"strings"
	"time"

	"commprof/internal/profile"
)

// Efficiency holds the POP factors, each from 0 to 1. Parallel is the product of the other two.
type Efficiency struct {
	Parallel      float64 `json:"parallel"`
	LoadBalance   float64 `json:"load_balance"`
	Communication float64 `json:"communication"`
}

// Call sums one MPI function over ranks and threads.
type Call struct {
	Name        string   `json:"name"`
	Family      string   `json:"family"`
	Count       uint64   `json:"count"`
	BytesSent   uint64   `json:"bytes_sent"`
	Seconds     float64  `json:"seconds"`
	WaitSeconds *float64 `json:"wait_seconds"`            // null where it is not measured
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

func worldOf(w *profile.World) World {
	world := World{
		Program: w.Program, Command: w.Command, Library: libraryName(w.Library), Ranks: w.Size, MeasuredRanks: len(w.Ranks),
		Efficiency: efficiencyOf(w.Ranks), Calls: callsOf(w.Cells), Sizes: sizesOf(w.Cells), Matrix: []Edge{},
		Communicators: communicatorsOf(w.Cells), Sites: sitesOf(w.Cells), Callers: callersOf(w), Stacks: stacksOf(w.Stacks),
		MPIT: map[string]any{}, PAPI: map[string]any{},
	}
	nodes := map[string]bool{}
	for _, rank := range w.Ranks {
		nodes[rank.Node] = true
		if !rank.Finished {
			world.KilledRanks++
		}
		world.addTimes(rank)
		world.addPeers(rank)
	}
	world.Nodes = len(nodes)
	return world
}

// libraryName cuts a version string down to "Open MPI v4.1.4" or "MPICH 4.0.2".
func libraryName(version string) string {
	name, _, _ := strings.Cut(version, ",")
	return strings.Join(strings.Fields(strings.NewReplacer("Version", "", ":", "").Replace(name)), " ")
}

func (w *World) addTimes(rank profile.Rank) {
	w.Seconds = max(w.Seconds, rank.Run.Seconds())
	w.RankSeconds += rank.Run.Seconds()
	w.MPISeconds += rank.MPI.Seconds()
	var starting, ending time.Duration
	for _, total := range rank.Calls {
		switch total.Call {
		case "MPI_Init", "MPI_Init_thread", "MPI_Session_init":
			starting += total.Time
		case "MPI_Finalize", "MPI_Session_finalize":
			ending += total.Time
		}
	}
	w.InitSeconds, w.FinalizeSeconds = max(w.InitSeconds, starting.Seconds()), max(w.FinalizeSeconds, ending.Seconds())
}

func (w *World) addPeers(rank profile.Rank) {
	for _, peer := range rank.Peers {
		switch peer.To {
		case profile.PeerOther:
			w.OffMatrix.Other.add(peer)
		case profile.PeerOutside:
			w.OffMatrix.OtherWorlds.add(peer)
		default:
			w.Matrix = append(w.Matrix, Edge{rank.Rank, peer.To, Traffic{peer.Messages, peer.Bytes}})
		}
	}
}

func (t *Traffic) add(peer profile.Peer) {
	t.Messages += peer.Messages
	t.Bytes += peer.Bytes
}

func efficiencyOf(ranks []profile.Rank) Efficiency {
	var elapsed, mostUseful, meanUseful float64
	for _, rank := range ranks {
		useful := (rank.Run - rank.MPI).Seconds()
		elapsed, mostUseful = max(elapsed, rank.Run.Seconds()), max(mostUseful, useful)
		meanUseful += useful / float64(len(ranks))
	}
	if mostUseful == 0 {
		return Efficiency{LoadBalance: 1}
	}
	balance, communication := min(1, meanUseful/mostUseful), mostUseful/elapsed
	return Efficiency{Parallel: balance * communication, LoadBalance: balance, Communication: communication}
}

func callsOf(cells []profile.Cell) []Call {
	var calls tally[string, Call]
	for _, cell := range cells {
		call := calls.at(cell.Call, Call{Name: cell.Call, Family: cell.Family})
		call.Count += cell.Count
		call.BytesSent += cell.Bytes
		call.Seconds += cell.Time.Seconds()
		call.Untimed += cell.Untimed
	}
	return calls.descending(func(call Call) float64 { return call.Seconds })
}

func sizesOf(cells []profile.Cell) []Size {
	var sizes tally[Size, Size]
	for _, cell := range cells {
		if cell.SizeClass == 0 {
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

func communicatorsOf(cells []profile.Cell) []Communicator {
	var communicators tally[Communicator, Communicator]
	for _, cell := range cells {
		key := Communicator{ID: strconv.FormatUint(cell.Comm.ID, 16), Size: cell.Comm.Size, Call: cell.Call}
		switch {
		case cell.Comm.ID == profile.WorldCommID:
			key.ID = "world"
		case cell.Comm != profile.Comm{}:
		case cell.Family == profile.FamilyCollective && !strings.HasSuffix(cell.Call, "_init"):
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

package summary

import (
	"cmp"
	"strconv"

	"commprof/analysis/ledger"
	"commprof/profile"
)

// Figures are those that a world and a region both have.
type Figures struct {
	Seconds float64 `json:"seconds"` // of the longest rank
	ledger.RankTime
	Efficiency Efficiency `json:"efficiency"`

	Calls         []Call         `json:"calls"`
	Sizes         []Size         `json:"sizes"`
	Matrix        []Edge         `json:"matrix"`
	OffMatrix     OffMatrix      `json:"off_matrix"`
	Communicators []Communicator `json:"communicators"`
	Sites         []Site         `json:"sites"`
}

// Cost sums some calls over ranks and threads.
type Cost struct {
	Count       uint64   `json:"count"`
	BytesSent   uint64   `json:"bytes_sent"`
	Seconds     float64  `json:"seconds"`
	WaitSeconds *float64 `json:"wait_seconds"` // null if their time cannot be divided
}

func (c *Cost) add(cell ledger.Cell) {
	c.Count += cell.Count
	c.BytesSent += cell.Bytes
	c.Seconds += cell.Time.Seconds()
	if cell.Wait != nil {
		c.WaitSeconds = new(*cmp.Or(c.WaitSeconds, new(0.0)) + *cell.Wait)
	}
}

// Transfer is the time that is not known to be waiting.
func (c Cost) Transfer() float64 { return max(0, c.Seconds-*cmp.Or(c.WaitSeconds, new(0.0))) }

// Call sums one MPI function.
type Call struct {
	Name   string `json:"name"`
	Family string `json:"family"`
	Cost
	WaitIsRough bool   `json:"wait_is_rough,omitempty"` // the sizes are unknown, so some transfer may count as waiting
	Untimed     uint64 `json:"untimed_count,omitempty"` // polls whose share of Seconds is an estimate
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

// Add sums traffic.
func (t *Traffic) Add(other Traffic) {
	t.Messages += other.Messages
	t.Bytes += other.Bytes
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
		switch sent := (Traffic{peer.Messages, peer.Bytes}); peer.To {
		case profile.PeerOther:
			f.OffMatrix.Other.Add(sent)
		case profile.PeerOutside:
			f.OffMatrix.OtherWorlds.Add(sent)
		default:
			f.Matrix = append(f.Matrix, Edge{rank.Rank, peer.To, sent})
		}
	}
}

func callsOf(cells []ledger.Cell) []Call {
	var calls tally[string, Call]
	for _, cell := range cells {
		call := calls.at(cell.Call, Call{Name: cell.Call, Family: cell.Family})
		call.add(cell)
		call.Untimed += cell.Untimed
		call.WaitIsRough = call.WaitIsRough || cell.Rough
	}
	return calls.descending(func(call Call) float64 { return call.Seconds })
}

func sizesOf(cells []ledger.Cell) []Size {
	var sizes tally[Size, Size]
	for _, cell := range cells {
		// A receive's size is that of its buffer, and its message is counted at the sender.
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

// RunCalls are the calls and sites between start-up and shut-down, the longest first.
type RunCalls struct {
	Calls   []Call
	Sites   []Site
	Seconds float64 // in all of them, of all threads
	ByName  map[string]Call
}

// RunCalls leaves out the calls that start and end MPI.
func (f *Figures) RunCalls() RunCalls {
	run := RunCalls{ByName: map[string]Call{}}
	for _, call := range f.Calls {
		if call.Family != profile.FamilyLifecycle {
			run.Calls, run.Seconds, run.ByName[call.Name] = append(run.Calls, call), run.Seconds+call.Seconds, call
		}
	}
	for _, site := range f.Sites {
		if _, found := run.ByName[site.Call]; found {
			run.Sites = append(run.Sites, site)
		}
	}
	return run
}

// Traffic sums the matrix.
func (f *Figures) Traffic() (total Traffic) {
	for _, edge := range f.Matrix {
		total.Add(edge.Traffic)
	}
	return total
}

package profile

import (
	"strings"
	"time"
)

// World is one MPI_COMM_WORLD, or some of its ranks.
type World struct {
	Key        string    `json:"key"` // from the launcher; may be reused or empty
	Size       int       `json:"size"`
	Ambiguous  bool      `json:"ambiguous,omitempty"` // could belong to more than one world, so is joined to none
	Program    string    `json:"program"`             // of the lowest rank, as are the next four
	Executable string    `json:"executable"`
	Command    string    `json:"command"`
	Library    string    `json:"library"`
	Settings   Settings  `json:"settings,omitzero"`
	Start      time.Time `json:"start"` // by the nodes' wall clocks: for identity and order, never for durations
	End        time.Time `json:"end"`
	Ranks      []Rank    `json:"ranks"` // ascending
	Cells      []Cell    `json:"cells"`
	Stacks     []Stack   `json:"stacks,omitempty"`

	Reduced      bool          `json:"reduced,omitempty"`  // some ranks' detail was dropped, and a gap says why
	Bindings     []string      `json:"bindings,omitempty"` // through which any rank called MPI, sorted
	Uses         Uses          `json:"uses,omitzero"`
	Variables    []Variable    `json:"variables,omitempty"`
	Events       []Event       `json:"events,omitempty"`
	RegionEvents []RegionEvent `json:"region_events,omitempty"`
	Replay       *Replay       `json:"replay,omitempty"`

	Launch   *Launch   `json:"-"`                  // only on the node, until the filter has been
	Filtered *Filtered `json:"filtered,omitempty"` // nil while Command and Settings may hold a secret
}

// Language bindings. C++ uses C's.
const (
	BindingC       = "C"
	BindingFortran = "Fortran" // mpif.h or use mpi
	BindingF08     = "Fortran 2008"
	BindingPython  = "Python"
)

// Uses says what any rank had besides MPI, whose work the probe does not see.
type Uses struct {
	GPU    bool `json:"gpu,omitempty"`    // was allocated
	NCCL   bool `json:"nccl,omitempty"`   // or RCCL, was loaded
	OpenMP bool `json:"openmp,omitempty"` // was loaded, and other threads did a fair part of the work
}

// Rank holds what is kept for each process. Finer detail is summed over ranks, in cells.
type Rank struct {
	Rank     int           `json:"rank"`
	Node     string        `json:"node"`
	Finished bool          `json:"finished"`            // reached MPI_Finalize
	LastCall string        `json:"last_call,omitempty"` // the call that an unfinished rank died in
	Run      time.Duration `json:"run_ns"`              // from MPI_Init's return to MPI_Finalize's entry, or death, less Paused
	MPI      time.Duration `json:"mpi_ns"`              // within Run; a lower bound, if threads' calls overlap
	Calls    []CallTotal   `json:"calls"`
	Peers    []Peer        `json:"peers,omitempty"` // ascending

	Ongoing      bool          `json:"ongoing,omitempty"`      // unfinished only because its figures are from a snapshot
	LastCallTime time.Duration `json:"last_call_ns,omitempty"` // for which an unfinished rank had been in it
	Begin        time.Time     `json:"begin,omitzero"`         // MPI_Init's return, by its node's clock
	Paused       time.Duration `json:"paused_ns,omitempty"`    // by MPI_Pcontrol
	Usage        Usage         `json:"usage,omitzero"`
	Instructions float64       `json:"instructions,omitempty"` // an estimate of those outside MPI
	Timeline     RankTimeline  `json:"timeline,omitzero"`
	Visits       []Visit       `json:"visits,omitempty"`
	Trace        *Trace        `json:"trace,omitempty"`

	Stopped time.Duration `json:"stopped_ns,omitempty"` // by a signal or a frozen cgroup; in none of its other times
	Stops   int           `json:"stops,omitempty"`
	Watched time.Duration `json:"watched_ns,omitempty"` // of Run and Paused, in which a stop would have been seen
}

// Usage is what the kernel says of a rank, from MPI_Init's return on.
type Usage struct {
	Span        time.Duration `json:"span_ns"`           // up to the last reading, which for a killed rank is before its end
	CPU         time.Duration `json:"cpu_ns"`            // of all threads
	SystemCPU   time.Duration `json:"system_cpu_ns"`     // within CPU
	MainCPU     time.Duration `json:"main_cpu_ns"`       // of the main thread
	MainQueued  time.Duration `json:"main_queued_ns"`    // the main thread was ready, and had no CPU
	PeakMemory  uint64        `json:"peak_memory"`       // resident bytes, since the program's start
	Read        uint64        `json:"read,omitempty"`    // bytes through system calls, those of sockets and pipes too
	Written     uint64        `json:"written,omitempty"` // likewise
	LacksIO     bool          `json:"lacks_io,omitempty"`
	Preemptions uint64        `json:"preemptions"`        // involuntary context switches
	Threads     int           `json:"threads"`            // the most that were seen, MPI's own too
	Affinity    string        `json:"affinity,omitempty"` // the main thread's CPUs, such as "0-3,8"
}

// CallTotal is one rank's use of one MPI function, over all its threads.
type CallTotal struct {
	Call  string        `json:"call"`
	Count uint64        `json:"count"`
	Bytes uint64        `json:"bytes,omitempty"`
	Time  time.Duration `json:"ns"`
}

// Values of Peer.To that are not ranks.
const (
	PeerOther   = -1 // found no room in the probe's table
	PeerOutside = -2 // in another world
)

// Peer is a rank's point-to-point traffic to one world rank.
type Peer struct {
	To       int    `json:"to"`
	Messages uint64 `json:"messages"`
	Bytes    uint64 `json:"bytes"`
}

// Families that analyses treat apart. The probe's table names the rest.
const (
	FamilyLifecycle    = "lifecycle"
	FamilyCollective   = "collective"
	FamilySend         = "send"
	FamilyReceive      = "receive"
	FamilyWait         = "wait"
	FamilyPoll         = "poll"
	FamilyRequest      = "request"
	FamilyOneSided     = "one-sided"
	FamilyCommunicator = "communicator"
	FamilyIO           = "io"
)

// CellKey is the finest distinction that a profile keeps between calls.
type CellKey struct {
	Call      string    `json:"call"`
	Family    string    `json:"family"`
	Site      Site      `json:"site,omitzero"`        // zero for calls folded into "other"
	Comm      Comm      `json:"comm,omitzero"`        // collectives only
	SizeClass SizeClass `json:"size_class,omitempty"` // for a blocking receive, that of its buffer
	Region    string    `json:"region,omitempty"`     // the innermost's path
}

// Cell sums like calls over ranks and threads.
type Cell struct {
	CellKey
	Count   uint64        `json:"count"`
	Started uint64        `json:"started,omitempty"` // requests that MPI_Startall started; not calls
	Untimed uint64        `json:"untimed,omitempty"` // polls within Count whose time is estimated
	Bytes   uint64        `json:"bytes,omitempty"`
	Read    uint64        `json:"read,omitempty"` // bytes that were asked for from files; not within Bytes
	Time    time.Duration `json:"ns"`
	Fastest time.Duration `json:"fastest_ns,omitempty"` // on any rank
	Floor   time.Duration `json:"floor_ns,omitempty"`   // Time if each thread's calls had all been as fast as its fastest
}

// Comm identifies a communicator in the same way on all its members.
type Comm struct {
	ID   uint64 `json:"id,string"`
	Size int    `json:"size"`
}

// WorldCommID is the ID of MPI_COMM_WORLD.
const WorldCommID = 1

// SizeClass is 0 for a call with no payload, else 1 + the bit length of its size in bytes.
type SizeClass uint8

// Range returns the least and greatest size in a class other than 0.
func (c SizeClass) Range() (least, greatest uint64) {
	if c <= 1 {
		return 0, 0
	}
	return 1 << (c - 2), 1<<(c-1) - 1
}

// Site is a place in a program. The names are empty where its file does not give them.
type Site struct {
	Module   string `json:"module,omitempty"`
	BuildID  string `json:"build_id,omitempty"`
	Offset   uint64 `json:"offset,omitempty"` // of the return address, in the module's own addresses
	Function string `json:"function,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
}

// Stack is a sampled call stack and an estimate of the MPI time under it.
type Stack struct {
	Call    string        `json:"call"`
	Frames  []Site        `json:"frames"` // innermost first
	Samples uint64        `json:"samples"`
	Time    time.Duration `json:"ns"`
}

// Sites returns every site of the world, for naming them in place.
func (w *World) Sites() []*Site {
	var sites []*Site
	for i := range w.Cells {
		sites = append(sites, &w.Cells[i].Site)
	}
	for _, stack := range w.Stacks {
		for i := range stack.Frames {
			sites = append(sites, &stack.Frames[i])
		}
	}
	return sites
}

// RegionSeparator joins the names of nested regions into a path. No name holds it.
const RegionSeparator = "/"

// Visit is what one rank did in a region, less the regions within it. Its calls are in the cells.
type Visit struct {
	Region string        `json:"region"`
	Count  uint64        `json:"count"`
	Time   time.Duration `json:"ns"`
	MPI    time.Duration `json:"mpi_ns"`
	Peers  []Peer        `json:"peers,omitempty"`
}

// RegionEvent is an estimate of an event's count in a region, less the regions within it, over all ranks.
type RegionEvent struct {
	Region string  `json:"region"`
	Name   string  `json:"name"`
	Total  float64 `json:"total"`
}

// Within reports whether a region is the outer one, or lies inside it.
func Within(region, outer string) bool {
	rest, found := strings.CutPrefix(region, outer)
	return found && (rest == "" || strings.HasPrefix(rest, RegionSeparator))
}

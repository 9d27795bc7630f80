// Package segment defines and reads the file that each rank's probe counts into.
//
// This file is the only definition of the layout: `make generate` writes
// collector/probe/layout_generated.h from it, with assertions that make the C
// compiler check every offset.
package segment

// Magic starts every segment. Version changes with any change to the layout.
const (
	Magic   = 0x666f72706d6d6f63 // "commprof"
	Version = 1
)

// Table sizes. MaxCells, MaxPeers and MaxStacks are powers of two.
const (
	MaxCalls   = 512
	MaxThreads = 256
	MaxComms   = 512
	MaxModules = 128
	MaxCells   = 16384
	MaxPeers   = 32768
	MaxStacks  = 512
	MaxFrames  = 60
)

// A segment's file name ends in its state. The last four mark empty files, so
// that even a probe that could not write one byte can say why.
const (
	SuffixStarting   = ".starting"
	SuffixRecording  = ".segment"
	SuffixUnknownABI = ".unknown-abi"
	SuffixNoSpace    = ".no-space"
	SuffixExcluded   = ".excluded"
	SuffixBypassed   = ".bypassed"
)

// Variables that tell the probe where to write and which programs to leave alone.
const (
	DirectoryVariable = "COMMPROF_DIR"
	ExcludeVariable   = "COMMPROF_EXCLUDE"
)

// Bits of Header.Limits: which tables filled up. Cells and peers have overflow
// entries that speak for themselves.
const (
	LimitRequests = 1 << iota
	LimitStacks
	LimitModules
	LimitComms
)

// Bit positions of the fields of Cell.Tag. Each field ends where the next begins.
const (
	TagCall   = 0  // index into the call names, from 1
	TagClass  = 16 // 0 for no payload, else 1 + the bit length of the size
	TagPiece  = 23 // set if the cell counts requests of MPI_Startall, not calls
	TagComm   = 24 // index into Comms, from 1; collectives only
	TagThread = 40 // index into Threads, from 1; the same position in Peer.Tag
)

// ScriptFrame marks a stack frame of an interpreter. Bits 32 to 62 hold the offset
// of "function\0file\0" in Layout.Text, and the low half holds the line.
const ScriptFrame = 1 << 63

// Header identifies the rank and anchors its clock.
type Header struct {
	Magic          uint64
	Version        uint32
	Limits         uint32
	Rank           int32
	Size           int32
	StartWall      int64 // nanoseconds since the epoch, on entering MPI_Init
	StartTicks     uint64
	TicksPerSecond uint64
	RunBegin       uint64 // ticks on leaving MPI_Init
	RunEnd         uint64 // ticks on entering MPI_Finalize; 0 until then
	ThreadsUsed    uint32
	CommsUsed      uint32
	ModulesUsed    uint32
	TextUsed       uint32
	ThreadsOverlap uint64    // 1 if several threads may be in MPI at once
	Key            [168]byte // shared by the ranks of one MPI_COMM_WORLD
	Program        [256]byte
	Library        [256]byte
	Command        [1024]byte
}

// Thread is one thread's running total and current call, on a cache line of its own.
type Thread struct {
	Call  uint64 // 0 outside MPI
	Site  uint64
	Since uint64 // ticks at the last entry to or exit from MPI
	Ticks uint64 // inside MPI, without start-up and shut-down
	_     [32]byte
}

// Cell sums the calls of one thread that share a call, site, size class and communicator.
type Cell struct {
	Tag      uint64 // 0 while free
	Site     uint64 // return address
	Count    uint64
	Bytes    uint64
	Ticks    uint64
	MinTicks uint64
	Untimed  uint64 // polls whose time is estimated from their neighbours'

	// The probe's own, about the current stretch of untimed polls.
	Skip, Skipped uint16 // how many are left, of how many
	StretchStart  uint32
}

// Peer sums one thread's point-to-point messages to one world rank.
type Peer struct {
	Tag      uint64 // thread << TagThread | rank + 1; 0 while free
	Messages uint64
	Bytes    uint64
}

// Comm describes a communicator that a collective ran on.
type Comm struct {
	ID   uint64 // the same on all its members
	Size uint64
}

// Module is a loaded file that holds a call site.
type Module struct {
	Base        uint64 // subtract it from an address to get the file's own
	Start       uint64
	End         uint64 // written last
	BuildIDSize uint64
	BuildID     [32]byte
	Path        [448]byte
}

// Stack is a sampled call stack and the MPI time that it stands for.
type Stack struct {
	Hash    uint64 // 0 while free; written last
	Samples uint64
	Ticks   uint64
	Call    uint32
	Depth   uint32
	Frames  [MaxFrames]uint64 // innermost first
}

// Layout is the whole file.
type Layout struct {
	Header       Header
	Threads      [MaxThreads]Thread
	Cells        [MaxCells]Cell
	OtherCells   [MaxCalls]Cell // by call, for what found no room in Cells
	Peers        [MaxPeers]Peer
	OtherPeers   Peer // found no room in Peers
	OutsidePeers Peer // belong to another world
	Comms        [MaxComms]Comm
	Modules      [MaxModules]Module // the executable first
	Stacks       [MaxStacks]Stack
	CallNames    [8192]byte // space-separated, so a collector can read an older probe's table
	Text         [32768]byte
}

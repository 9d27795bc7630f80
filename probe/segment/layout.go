// Package segment defines and reads the file that each rank's probe counts into.
//
// This file is the only definition of the layout: `make generate` writes
// probe/output/layout_generated.h from it, with assertions that make the C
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

	MaxRegions   = 128
	MaxVariables = 48
	MaxEvents    = 16
	MaxCounters  = 16 // an event needs one for each of its terms
)

// A segment's file name ends in its state. All but the first two mark empty files, so
// that even a probe that could not write one byte can say why.
const (
	SuffixStarting   = ".starting"
	SuffixRecording  = ".segment"
	SuffixUnknownABI = ".unknown-abi"
	SuffixNoSpace    = ".no-space"
	SuffixExcluded   = ".excluded"
	SuffixStopped    = ".stopped"
	SuffixContainer  = ".container"
	SuffixOffered    = ".offered" // follows the build id of a file that a rank has offered
	SuffixOwnRun     = ".own-run" // left by a `commprof run`, which takes its command's ranks for itself

	// These follow the program's name.
	SuffixBypassed = ".bypassed" // it used a shared MPI library out of the probe's sight
	SuffixStatic   = ".static"   // MPI is linked into it
	SuffixUnprobed = ".unprobed" // it had a shared MPI library and no probe; the collector's helper leaves this one

	UnnamedMarker     = "marker" // stands in for the name where there is none
	LongestMarkerName = 200
)

// OffersSocket is the collector's, beside the segments. A datagram holds a module's build id in hex, and a handle on its file.
const OffersSocket = "offers.socket"

// FingerprintSpan is how much of each end of a file makes up for a missing build id, as its 64-bit FNV-1a hash. The ends hold the
// size and place of every section.
const FingerprintSpan = 128 << 10

// What gives away a program that has MPI linked in: a symbol, or else one of the library's messages.
const (
	TelltaleSymbol    = "PMPI_Init"
	TelltaleOfMPICH   = "**truncate %d %d"
	TelltaleOfOpenMPI = "ompi_mpi_init: "
)

// What comes before SuffixContainer: why the probe is not in Apptainer's container, or the name of another runtime.
const (
	ContainerNotWanted = "not-wanted"
	ContainerWritable  = "writable"
	ContainerRefused   = "refused"
	ContainerAwaited   = "awaited-" // and a number; the probe removes this marker when it arrives inside
)

// Variables that tell the probe what to do.
const (
	DirectoryVariable   = "COMMPROF_DIR"
	ExcludeVariable     = "COMMPROF_EXCLUDE"      // programs to leave alone
	EventsVariable      = "COMMPROF_EVENTS"       // EV+EV, Off or OffBySite; unset for the default set
	PAPILibraryVariable = "COMMPROF_PAPI_LIBRARY" // unset for the usual names
	MPITVariable        = "COMMPROF_MPIT"         // Off, or unset
	AllowVariable       = "COMMPROF_ALLOW"        // the site's additions to the allow-list
	OffFileVariable     = "COMMPROF_OFF_FILE"     // the site's switch; only the plugin sets it
	BindVariable        = "COMMPROF_BIND"         // if set, follow programs into Apptainer's containers
	MountedVariable     = "COMMPROF_MOUNTED"      // the user's word that other containers have the probe and its folder
	AwaitedVariable     = "COMMPROF_AWAITED"      // in a container, the marker to remove
	WorldVariable       = "COMMPROF_WORLD"        // Hydra's key, for a rank that cannot see its proxy
	ListVariable        = "COMMPROF_LIST_MPIT"    // if set, print what MPI_T offers and exit

	Off       = "off"
	OffBySite = "off-by-site"
)

// DefaultHardwareEvents is the subject of a note that stands for them all.
const DefaultHardwareEvents = "default hardware events"

// UsageIOFile is closed to a program that its user may run but not read.
const UsageIOFile = "/proc/self/io"

// StarterName is the file name of the program that starts any MPI.
const StarterName = "mpi-starter"

// CalibratorName is that of the program that times MPI. The probe keeps out of it, so as to add no time.
const CalibratorName = "mpi-calibrator"

// ListMark starts each line that ListVariable asks for.
const ListMark = "commprof-mpit"

// Bits of Header.Uses.
const (
	UsesGPU = 1 << iota
	UsesNCCL
	UsesOpenMP
	UsesC
	UsesFortran
	UsesModernFortran
	UsesWorld // and not only sessions
	UsesOneThreadCounters
)

// Kinds of notes besides the allow-list's. A note is three strings: kind, subject and detail.
const (
	NoteEventsOff       = "events-off"       // detail: Off or OffBySite
	NoteEventsRival     = "events-rival"     // subject: what else uses the counters
	NoteEventsLost      = "events-lost"      // the program closed their descriptors
	NoteEventsThreads   = "events-threads"   // some threads are not counted
	NoteEventRefused    = "event-refused"    // detail: errno
	NoteEventUnknown    = "event-unknown"    // to PAPI, on this processor
	NoteEventNoRoom     = "event-no-room"    // past MaxEvents or MaxCounters
	NoteEventNeedsPAPI  = "event-needs-papi" // detail: one of the PAPI constants
	NoteMPITOff         = "mpit-off"
	NoteMPITUnavailable = "mpit-unavailable"
	NoteVariableRefused = "variable-refused"
	NoteUsageMissing    = "usage-missing" // subject: the file
	NoteRegionUnmatched = "region-unmatched"
	NoteDirectory       = "directory" // detail: the working folder, on entering MPI_Init

	PAPIMissing    = "missing"
	PAPIMisplaced  = "misplaced"
	PAPIUnusable   = "unusable"
	PAPIUnknownCPU = "unknown-cpu"
)

// Bits of Header.Limits: which tables filled up. Cells and peers have overflow
// entries that speak for themselves.
const (
	LimitRequests = 1 << iota
	LimitStacks
	LimitModules
	LimitComms
	LimitRegions
	LimitVariables
	LimitNotes
	LimitQueues
	LimitRegionThreads
	LimitUnseen // some of the rank's MPI calls went past the probe
)

// Bit positions of the fields of Cell.Tag. Each field ends where the next begins.
const (
	TagCall   = 0  // index into the call names, from 1
	TagClass  = 16 // 0 for no payload, else 1 + the bit length of the size
	TagPiece  = 23 // set if the cell counts requests of MPI_Startall, not calls
	TagComm   = 24 // index into Comms, from 1; collectives only
	TagThread = 40 // index into Threads, from 1; Peer.Tag has this field and the next two as well
	TagRegion = 52 // index into Regions; 0 outside any
	TagPaused = 63 // no entry has it, so a paused thread finds none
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
	ThreadsOverlap uint64 // 0 if threads take turns in MPI; else 1 + the most ticks that calls which do not overlap add up to
	ProcessID      uint64 // in its own namespace, so of use only to a person
	PausedSince    uint64 // 0 unless MPI_Pcontrol has paused the recording
	PausedTicks    uint64 // of pauses that have ended
	RegionsUsed    uint32
	VariablesUsed  uint32
	NotesUsed      uint32
	Uses           uint32
	Key            [168]byte // shared by the ranks of one MPI_COMM_WORLD
	Program        [256]byte
	Library        [192]byte
	Device         [32]byte   // MPICH's
	Command        [1024]byte // each word ends in a NUL; a probe that notes no directory put spaces between them
}

// Thread is one thread's running total and current call, on a cache line of its own.
type Thread struct {
	Call  uint64 // 0 outside MPI
	Site  uint64
	Since uint64 // ticks at the last entry to or exit from MPI
	Ticks uint64 // inside MPI, without start-up and shut-down

	PausedTicks uint64 // within Ticks
	Region      uint64
	RegionSince uint64 // on a clock that stands still during pauses
	Attention   uint64 // the probe's own: a call that starts after this takes the slow way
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

// Usage is one reading of what the kernel says of the process.
type Usage struct {
	Ticks               uint64
	CPU, SystemCPU      uint64 // nanoseconds, as are the next
	MainCPU, MainQueued uint64
	PeakMemory          uint64
	Read, Written       uint64
	Preemptions         uint64
	Threads             uint64
}

// Classes of Variable.
const (
	ClassCounter = iota + 1
	ClassTimer
	ClassLevel
	ClassHighWatermark
	ClassLowWatermark
)

// Variable summarises the readings of an MPI_T performance variable.
type Variable struct {
	Class   uint64
	Reads   uint64
	Value   float64 // growth, or the extreme
	ReadSum float64
	Name    [96]byte
}

// Count is the growth of a kernel counter, and the nanoseconds for which it wanted the hardware and had it.
type Count struct {
	Value, Enabled, Running int64
}

// Stretches sums the counters over some stretches of time.
type Stretches struct {
	Number uint64
	Ticks  uint64
	Counts [MaxCounters]Count
}

// Event says how to work out a named event from consecutive counters.
type Event struct {
	First, Terms uint32
	Name         [128]byte // empty while free
	Derivation   [24]byte  // PAPI's name for it, such as DERIVED_ADD
	Postfix      [256]byte // for DERIVED_POSTFIX
}

// Region is one name within one parent. Its figures leave out the regions within it.
type Region struct {
	Parent       uint64
	Visits       uint64
	Ticks        uint64
	CountedTicks uint64 // of the thread that reads the counters
	ReadCost     uint64 // the probe's own
	Name         [64]byte
	Sampled      Stretches
}

// Live is the start of the file, which is all that is read while the rank runs.
type Live struct {
	Header  Header
	Threads [MaxThreads]Thread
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

	FirstUsage, LastUsage Usage
	Affinity              [256]byte
	Variables             [MaxVariables]Variable
	Events                [MaxEvents]Event
	Counted               Stretches // one, from MPI_Init's return to the last reading
	SampledCalls          Stretches
	Regions               [MaxRegions]Region // from 1
	Notes                 [16384]byte
}

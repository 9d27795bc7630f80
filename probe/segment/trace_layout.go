package segment

// A traced rank has a second file, named as its segment but for the suffix: a TraceHeader, and then the steps that
// profile/trace reads. `make generate` gives this file to the probe.

// SuffixTrace ends the file's name.
const SuffixTrace = ".trace"

// TraceVariable holds "RANK JOB", the most bytes of one rank's trace and of a world's. It is unset without the option.
const TraceVariable = "COMMPROF_TRACE"

// MostTraceBytes bounds a rank's trace whatever the variable says.
const MostTraceBytes = 128 << 20

// NoteTrace is in the segment of each rank that was asked for a trace. Its detail is empty if the file was made.
const (
	NoteTrace            = "trace" // detail: OffBySite, or one of the next
	TraceNoFile          = "no-file"
	TraceNoFileOverQuota = "over-quota"
	TraceNoFileNoKeeper  = "no-keeper"
)

// Values of TraceHeader.State.
const (
	TraceRunning = iota
	TraceWhole
	TraceAtLimit
	TraceAtShare // of the world's limit
	TraceNoRoom
	TraceThreadsOverlap
	TraceCallFailed
	TraceMatchUnknown
	TraceTooManyRequests
	TraceOverQuota
	TraceNoKeeper
)

// TraceHeader starts the file.
type TraceHeader struct {
	Format   uint32 // of the steps, and of this header
	State    uint32
	Written  uint64 // events << 32 | the bytes of their steps; what follows those is no part of the trace
	Limit    uint64
	UnitBits uint64    // a unit of time is 1 << UnitBits ticks
	Calls    [8]uint64 // a bit for each that the steps name
	Modules  [2]uint64 // likewise
}

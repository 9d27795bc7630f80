package profile

import (
	"encoding/binary"
	"errors"
	"iter"
	"math"
	"slices"
)

// Samples is the section that tells what all of a job's processes did, as seen from outside. Its times are the seconds of threads.
// Each state's total on and off the CPUs is the kernel's own count, and samples divide it.
type Samples struct {
	Watches  []Watch        `json:"watches"`
	Programs []Program      `json:"programs,omitempty"`
	Members  []Member       `json:"members,omitempty"`
	Files    []File         `json:"files,omitempty"`
	Frames   []Frame        `json:"frames,omitempty"`
	Stacks   []SampledStack `json:"stacks,omitempty"`
}

// State is what a thread was doing while it held a core, or wanted one.
type State string

// The states. A thread that waits for its child or for work, such as a shell or one of MPI's helpers, is in none.
const (
	StateCompute    State = "compute"
	StateMPI        State = "mpi"
	StateMPIStartup State = "mpi_startup" // in MPI_Init or MPI_Finalize
	StateThreadWait State = "thread_wait" // for another thread, spinning or sleeping
	StateIO         State = "io"          // in a system call on a file
	StateAsleep     State = "asleep"
	StateQueued     State = "queued" // ready, and without a CPU; it has no stacks
)

// States lists them.
func States() [7]State {
	return [...]State{StateCompute, StateMPI, StateMPIStartup, StateThreadWait, StateIO, StateAsleep, StateQueued}
}

// Seconds is some threads' time in each state.
type Seconds map[State]float64

// Sum is the time in all states.
func (s Seconds) Sum() (sum float64) {
	for _, state := range States() {
		sum += s[state]
	}
	return sum
}

// Program sums the processes of one name.
type Program struct {
	Name       string  `json:"name"` // empty for processes that ended before they were seen, and for programs past MostPrograms
	Processes  int     `json:"processes"`
	CPU        float64 `json:"cpu_seconds"`
	Alone      float64 `json:"alone_seconds,omitempty"` // for which one of its threads was all that its node had to do
	PeakMemory uint64  `json:"peak_memory,omitempty"`   // resident bytes of the largest process
	Threads    int     `json:"threads,omitempty"`       // the most that worked in one process at once
	CPUs       int     `json:"cpus,omitempty"`          // on which that process might run
	Seconds    Seconds `json:"seconds,omitempty"`
	Transfers          // through pipes and sockets too
}

// Member is one of the processes of a program that ran side by side. Later ones in the same place are added to it.
type Member struct {
	Program   string          `json:"program"`
	Node      string          `json:"node"`
	Number    int             `json:"number"`            // its rank, or else its place among the node's, from 0
	IsRank    bool            `json:"is_rank,omitempty"` // of MPI or of PyTorch
	Seconds   Seconds         `json:"seconds"`
	Children  float64         `json:"children,omitempty"`  // seconds for which it slept while its descendants had the core
	Functions map[int]float64 `json:"functions,omitempty"` // StateCompute by the index of the innermost Frame, Whole; only the heaviest
}

// Transfers counts the system calls that read and write.
type Transfers struct {
	Read    uint64 `json:"read,omitempty"` // bytes, as is the next
	Written uint64 `json:"written,omitempty"`
	Reads   uint64 `json:"reads,omitempty"`
	Writes  uint64 `json:"writes,omitempty"`
}

// Add sums counts.
func (t *Transfers) Add(other Transfers) {
	*t = Transfers{t.Read + other.Read, t.Written + other.Written, t.Reads + other.Reads, t.Writes + other.Writes}
}

// File is what all processes did with one file. The kernel counts bytes and calls only by process, so its part of them is an estimate.
type File struct {
	Path string `json:"path"` // empty for the files past MostFiles, and for calls that name no open file, such as open and stat
	Transfers
	Seconds     float64 `json:"seconds,omitempty"`      // in system calls, under MPI-IO too
	SyncSeconds float64 `json:"sync_seconds,omitempty"` // within Seconds, in which the program had asked to wait for the disk
}

// SampledStack is the time that a program's threads spent in one place. In MPI, the innermost frame is the call.
type SampledStack struct {
	StackKind
	Frames  FrameList `json:"frames,omitempty"` // none for time that no sample fell in
	Seconds float64   `json:"seconds"`
}

// StackKind is all that tells stacks apart, besides their frames.
type StackKind struct {
	Program  string `json:"program"`
	State    State  `json:"state"`
	Worker   bool   `json:"worker,omitempty"`    // of another thread than its process's first
	InKernel bool   `json:"in_kernel,omitempty"` // on a CPU, on behalf of the innermost frame
	Inferred int    `json:"inferred,omitempty"`  // so many of the outermost frames are from a neighbouring sample
	Cut      Cut    `json:"cut,omitempty"`       // why the frames that were not inferred end before the outermost
}

// LacksCallers reports whether a stack with these frames ends early. One that has reached main is whole.
func (k StackKind) LacksCallers(frames []Frame) bool {
	isMain := func(frame Frame) bool { return frame.Function == "main" && frame.Module.Kind != ModuleScript }
	return (k.Cut == CutFolded || k.Cut != "" && k.Inferred == 0) && !slices.ContainsFunc(frames, isMain)
}

// Cut says why a stack ends early.
type Cut string

// The cuts.
const (
	CutNoUnwindData Cut = "no_unwind_data" // for the last frame
	CutTooDeep      Cut = "too_deep"       // for the part of the stack that is copied
	CutUnreadable   Cut = "unreadable"     // the last frame's file
	CutNoRegister   Cut = "no_register"    // the kernel shows only two registers of a waiting thread
	CutProcessGone  Cut = "process_gone"   // or not the user's to read
	CutFolded       Cut = "folded"         // a light stack, of which only the frames that a hot spot needs are kept
)

// FrameList holds indexes into Samples.Frames, the innermost first. It is stored as bytes.
type FrameList []byte

// With appends an index.
func (l FrameList) With(index int) FrameList { return binary.AppendUvarint(l, uint64(index)) }

// indexes gives -1 for bytes that are no number, and then stops.
func (l FrameList) indexes() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := l; len(rest) > 0; {
			index, size := binary.Uvarint(rest)
			if size <= 0 || index > math.MaxInt32 {
				yield(-1)
				return
			}
			if rest = rest[size:]; !yield(int(index)) {
				return
			}
		}
	}
}

// FramesOf returns a stack's frames, the innermost first.
func (s Samples) FramesOf(stack SampledStack) []Frame {
	frames := make([]Frame, 0, len(stack.Frames)*2/3+1)
	for index := range stack.Frames.indexes() {
		frames = append(frames, s.Frames[index])
	}
	return frames
}

// SecondsPerSample is the time for which one sample stands, or 0 without any.
func (s Samples) SecondsPerSample() float64 {
	var samples, seconds float64
	for _, watch := range s.Watches {
		samples += float64(watch.Samples)
	}
	for _, stack := range s.Stacks {
		if len(stack.Frames) > 0 && samples > 0 {
			seconds += stack.Seconds
		}
	}
	return seconds / max(1, samples)
}

// Bounds that merging keeps, however long the job and however many its nodes.
const (
	MostFrames    = 256 // of one stack
	MostStacks    = 4000
	MostFiles     = 200
	MostPrograms  = 200
	MostFunctions = 16 // of one member
)

// Kind names the section.
func (Samples) Kind() Kind { return Kind{"samples", 1} }

// Validate checks the indexes, and that every figure can be added to others.
func (s Samples) Validate() error {
	isSound := true
	check := func(seconds float64) { isSound = isSound && seconds >= 0 && seconds < math.MaxFloat32 }
	checkAll := func(all Seconds) {
		for _, seconds := range all {
			check(seconds)
		}
	}
	for _, watch := range s.Watches {
		if err := watch.validate(); err != nil {
			return err
		}
	}
	for _, program := range s.Programs {
		check(program.CPU)
		check(program.Alone)
		checkAll(program.Seconds)
		isSound = isSound && program.Processes >= 0
	}
	for _, member := range s.Members {
		checkAll(member.Seconds)
		check(member.Children)
		for index, seconds := range member.Functions {
			check(seconds)
			isSound = isSound && index >= 0 && index < len(s.Frames)
		}
	}
	for _, file := range s.Files {
		check(file.Seconds)
		check(file.SyncSeconds)
	}
	for _, stack := range s.Stacks {
		check(stack.Seconds)
		isSound = isSound && s.hasFramesOf(stack)
	}
	if !isSound {
		return errors.New("it has a time or an index that cannot be")
	}
	return nil
}

func (s Samples) hasFramesOf(stack SampledStack) bool {
	depth := 0
	for index := range stack.Frames.indexes() {
		if depth++; index < 0 || index >= len(s.Frames) {
			return false
		}
	}
	return depth <= MostFrames && stack.Inferred >= 0 && stack.Inferred <= depth
}

// Weight is what Decode takes it for, which is more than it needs.
func (s Samples) Weight() int64 {
	const item = largestItem + 16*mapEntry
	weight := item * int64(len(s.Watches)+len(s.Programs)+len(s.Members)+len(s.Files)+len(s.Frames)+len(s.Stacks))
	for _, watch := range s.Watches {
		for _, series := range watch.Timeline.Series {
			weight += weigh(series)
		}
	}
	for _, member := range s.Members {
		weight += mapEntry * int64(len(member.Functions))
	}
	for _, frame := range s.Frames {
		weight += int64(len(frame.Function) + len(frame.File) + len(frame.Module.Path))
	}
	for _, stack := range s.Stacks {
		weight += int64(len(stack.Frames))
	}
	return weight
}

package profile

import "time"

// Replay is what a world's trace showed. It is worked out once, and outlives the trace.
type Replay struct {
	ReplayFailure // if there is one, all else is zero

	Events     uint64        `json:"events"`
	Prefix     bool          `json:"prefix,omitempty"` // the figures cover only the run's start, as far as every rank's trace agrees
	Measured   time.Duration `json:"measured_ns"`
	Ideal      time.Duration `json:"ideal_ns"`       // on a network that takes no time
	MostUseful time.Duration `json:"most_useful_ns"` // any rank's time outside MPI

	Waits      []WaitState  `json:"waits,omitempty"`      // longest first, as are the next two
	Path       []PathStep   `json:"path,omitempty"`       // the critical path
	Unmodelled []Unmodelled `json:"unmodelled,omitempty"` // calls that kept their measured time
}

// OtherCalls is the Call of a list's last entries, which sum those that are too small to list.
const OtherCalls = "other"

// Kinds of WaitState.
const (
	LateSender   = "late sender"
	LateReceiver = "late receiver"
	LateMember   = "late member" // of a collective
)

// WaitState sums, over ranks, one site's waiting for a rank that had not yet made its own call.
type WaitState struct {
	Kind  string        `json:"kind"`
	Call  string        `json:"call"`
	Site  Site          `json:"site,omitzero"`
	Count uint64        `json:"count"`
	Time  time.Duration `json:"ns"`
}

// PathStep is one site's share of the critical path.
type PathStep struct {
	Call    string        `json:"call"`
	Site    Site          `json:"site,omitzero"`
	Compute time.Duration `json:"compute_ns"` // leading up to the call
	InCall  time.Duration `json:"in_call_ns"`
}

// Unmodelled sums, over ranks, the calls of one function that a replay cannot time.
type Unmodelled struct {
	Call  string        `json:"call"`
	Count uint64        `json:"count"`
	Time  time.Duration `json:"ns"`
}

// ReplayFailure says why a trace gives no figures. Its zero value is no failure.
type ReplayFailure struct {
	Failure FailureKind  `json:"failure,omitempty"`
	Facts   FailureFacts `json:"failure_facts,omitzero"`
}

// FailureKind is stored, so none is ever renamed. Earlier versions stored a sentence, which is shown as it is.
type FailureKind string

// The trace is not there, or holds nothing. Each comment names the facts that the kind has.
const (
	NeverTraced  FailureKind = "never-traced"
	PartlyTraced FailureKind = "partly-traced" // Count of the Of ranks of the program Name
	TraceNotKept FailureKind = "not-kept"      // that of Other, of the program Name
	TraceDamaged FailureKind = "damaged"       // Name is the decoder's error
	TraceIsEmpty FailureKind = "empty"
	NotReplayed  FailureKind = "not-replayed"
	CoversNoTime FailureKind = "no-time"
	TooManyRanks FailureKind = "too-many-ranks" // Count, for a memory of Of bytes
)

// The replay stopped At an event.
const (
	NeverSent         FailureKind = "never-sent"       // by Other, with Tag
	NeverReceived     FailureKind = "never-received"   // likewise
	NeighbourAbsent   FailureKind = "neighbour-absent" // Other
	MemberAbsent      FailureKind = "member-absent"    // Other
	TooFewMembers     FailureKind = "too-few-members"  // Count of Of came
	TooManyMembers    FailureKind = "too-many-members" // more than Of came
	SizesDiffer       FailureKind = "sizes-differ"     // the communicator has Count members here, and Of elsewhere
	CollectivesDiffer FailureKind = "collectives-differ"
	Deadlock          FailureKind = "deadlock"             // with Other
	TooManyBytes      FailureKind = "too-many-bytes"       // Count
	TooMuchInProgress FailureKind = "too-much-in-progress" // for a memory of Of bytes
)

// FailureFacts are the ranks and figures of a failure.
type FailureFacts struct {
	At    TracePoint `json:"at,omitzero"`
	Other TracePoint `json:"other,omitzero"`
	Tag   int32      `json:"tag,omitempty"`
	Count uint64     `json:"count,omitempty"`
	Of    uint64     `json:"of,omitempty"`
	Name  string     `json:"name,omitempty"`
}

// TracePoint is a rank, and as much as matters of where it is.
type TracePoint struct {
	Rank      int32  `json:"rank"`
	Event     uint64 `json:"event,omitempty"` // from 1
	Call      string `json:"call,omitempty"`
	Operation string `json:"operation,omitempty"` // of a collective
	Root      int32  `json:"root,omitempty"`      // negative if that has none
}

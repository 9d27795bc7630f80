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

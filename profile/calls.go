package profile

import "slices"

// Traits are what analyses need to know of an MPI call. They come from probe/calls/calls.txt, which also generates the probe's
// wrappers: see TraitsOf. A collective's non-blocking and persistent forms share its traits.
type Traits struct {
	Family string // empty if the probe wraps no such call

	StartsMPI, EndsMPI bool
	Nonblocking        bool // starts an operation, and returns its request
	Persistent         bool // only makes a request, for MPI_Start

	Rooted   bool // a collective with a root, which some ranks may leave long before the data has arrived
	FromRoot bool // and the data goes from the root to the others
	Reduces  bool // a collective that combines values, so that its algorithm decides their order
	Meeting  bool // a collective of equal parts that no rank leaves before all have arrived, if it has a payload or is a Barrier
	Barrier  bool

	Local        bool // a send that never waits for its receiver
	Synchronous  bool // a send that always does
	Exchange     bool // a send that also receives
	Epoch        bool // a one-sided call that waits for other ranks to open or close an epoch
	FileMetadata bool // opens, closes or syncs a file
	ReadsFile    bool
	Aggregated   bool // collective file access, in which the library can join the ranks' pieces
}

// Blocking reports whether the call does its work before it returns.
func (t Traits) Blocking() bool { return !t.Nonblocking && !t.Persistent }

// IsPointToPoint reports whether a family's calls send or receive messages, or see them through.
func IsPointToPoint(family string) bool {
	return slices.Contains([]string{FamilySend, FamilyReceive, FamilyWait, FamilyPoll, FamilyRequest}, family)
}

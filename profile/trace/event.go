// Package trace decodes a rank's ordered MPI events.
package trace

import (
	"strings"
	"time"

	"commprof/profile"
)

// Event is one MPI call, or a run of polls that found nothing, with the compute before it.
type Event struct {
	Place   *Place
	Compute time.Duration // outside MPI since the last event; for a run of polls, that between them too
	Between time.Duration // the part of Compute that came after the run's first poll, which may have been an earlier event's
	Time    time.Duration // in MPI
	Polls   uint64        // the length of a run of empty polls, and else 0
	Actions []Action      // none for a call that is only its measured time
}

// Place is a call and its site. A rank's events from one place share the pointer.
type Place struct {
	Call, Family string
	Site         profile.Site
}

// Kind is what an action does.
type Kind uint8

// The kinds. Starting a persistent request gives the action that it was made with.
const (
	Send       Kind = iota + 1
	Receive         // with the peer and tag that it matched, if either was a wildcard
	Probe           // found a message, and left it to be received
	Collective      // on Comm, whose members make their collectives in one order
	Complete        // Request has finished, in a wait or a poll
	Release         // Request was freed, and is never waited for
)

// Mode is how a send ends.
type Mode uint8

// The modes. A ready send is Standard.
const (
	Standard    Mode = iota // eager or rendezvous, by its size
	Synchronous             // once the receive is posted
	Buffered                // at once
)

// NoPeer is the Peer of a collective without a root. On an intercommunicator, the rest of the root's group have it too.
const NoPeer = -1

// NoTag is the Tag of a neighbourhood collective's messages, which no other receive can match.
const NoTag = -1

// Action is one thing that a call does. MPI_Sendrecv has two, and MPI_Waitall one for each request.
// A neighbourhood collective has a Receive for each source and a Send for each destination. If it has a request, each has its own.
// What reaches no rank of this world, such as a send to MPI_PROC_NULL or a receive that was cancelled, has none.
// A matched probe is a Probe and a Receive with a request, which completes with MPI_Mrecv or the wait for MPI_Imrecv.
type Action struct {
	Kind      Kind
	Mode      Mode
	Operation uint8 // of a Collective: an index into Operations
	Inter     bool  // a Collective is on an intercommunicator
	// Request is 0 if the call itself waits for the action. Else it is a small number, free again after its Complete or Release.
	Request  int32
	Peer     int32 // a world rank: the destination, source or root
	Tag      int32
	CommSize int32  // of a Collective; both groups of an intercommunicator
	Comm     uint64 // the same on all members; each persistent collective has its own, as they may start in any order
	Sent     uint64 // the message's bytes, or this rank's of a Collective as the profile counts them
	Received uint64 // of a Collective
}

const operations = 18

// Operations names the collectives, whichever form was called. Making a communicator is "create".
func Operations() []string {
	return (&[operations]string{
		"barrier", "bcast", "reduce", "allreduce", "scan", "exscan", "reduce_scatter", "reduce_scatter_block", "gather", "gatherv",
		"scatter", "scatterv", "allgather", "allgatherv", "alltoall", "alltoallv", "alltoallw", "create",
	})[:]
}

// TraitsOf gives those of an operation's blocking call. "create" has none.
func TraitsOf(operation string) profile.Traits {
	return profile.TraitsOf("MPI_" + strings.ToUpper(operation[:1]) + operation[1:])
}

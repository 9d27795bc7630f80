package reasons

import (
	"fmt"

	"commprof/internal/words"
	"commprof/profile"
)

// ReplayFailure says why a trace gives no figures, in words that can follow a colon. It is empty if there is no failure.
func ReplayFailure(failure profile.ReplayFailure) string {
	f := failure.Facts
	text, known := map[profile.FailureKind]string{
		profile.NeverTraced:  "there is no trace",
		profile.PartlyTraced: fmt.Sprintf("the trace is incomplete: only %d of the %d ranks of %s have one", f.Count, f.Of, f.Name),
		profile.TraceNotKept: fmt.Sprintf("the trace is incomplete: the events of rank %d of %s were not kept with this profile",
			f.Other.Rank, f.Name),
		profile.TraceDamaged: f.Name,
		profile.TraceIsEmpty: "the trace ends before any call could be replayed",
		profile.NotReplayed:  "it has not been replayed",
		profile.CoversNoTime: "it covers no time",
		profile.TooManyRanks: fmt.Sprintf("a replay of %s ranks would need more than %s", words.Grouped(f.Count), words.Bytes(f.Of)),

		profile.NeverSent:       fmt.Sprintf("rank %d never sends the message with tag %d that this waits for", f.Other.Rank, f.Tag),
		profile.NeverReceived:   fmt.Sprintf("rank %d never receives this synchronous message, with tag %d", f.Other.Rank, f.Tag),
		profile.NeighbourAbsent: fmt.Sprintf("rank %d never joins this neighbourhood collective", f.Other.Rank),
		profile.MemberAbsent:    fmt.Sprintf("rank %d never joins this %s", f.Other.Rank, f.At.Operation),
		profile.TooFewMembers:   fmt.Sprintf("only %d of the communicator's %d members join this %s", f.Count, f.Of, f.At.Operation),
		profile.TooManyMembers:  fmt.Sprintf("its communicator has %d members, and all are other ranks", f.Of),
		profile.SizesDiffer:     fmt.Sprintf("its communicator has %d members here, and %d in another call", f.Count, f.Of),
		profile.CollectivesDiffer: fmt.Sprintf("this is %s, but the other members make %s (rank %d, event %d)",
			collective(f.At), collective(f.Other), f.Other.Rank, f.Other.Event),
		profile.Deadlock: fmt.Sprintf("deadlock: it waits for rank %d, which is itself waiting at its event %d (%s)",
			f.Other.Rank, f.Other.Event, f.Other.Call),
		profile.TooManyBytes:      fmt.Sprintf("%d bytes cannot be right", f.Count),
		profile.TooMuchInProgress: "so much is in progress at once that the replay would need more than " + words.Bytes(f.Of),
	}[failure.Failure]
	if !known {
		text = string(failure.Failure) // an earlier version's sentence, or a later one's kind
	}
	if f.At.Event > 0 {
		return fmt.Sprintf("rank %d, event %d (%s): %s", f.At.Rank, f.At.Event, f.At.Call, text)
	}
	return text
}

func collective(at profile.TracePoint) string {
	if at.Root < 0 {
		return at.Operation
	}
	return fmt.Sprintf("%s with root %d", at.Operation, at.Root)
}

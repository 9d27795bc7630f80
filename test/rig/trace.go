package rig

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"commprof/profile"
	"commprof/profile/trace"
)

// Trace runs a command under commprof run with the trace option, and returns how it ended and its profile.
func (s Shell) Trace(words ...string) (Result, *profile.Profile) {
	s.T.Helper()
	result := s.Run(append([]string{Commprof(), "run", "-o", "out", "--with", "trace,nopapi", "--"}, words...)...)
	data, unread := os.ReadFile(filepath.Join(s.Folder, "out", "profile.commprof"))
	loaded, err := profile.Decode(bytes.NewReader(data))
	if err != nil {
		s.T.Fatalf("%v\n%s%s", errors.Join(unread, err), result.Stdout, result.Stderr)
	}
	return result, loaded
}

// Events reads every rank's trace.
func Events(t testing.TB, world *profile.World) [][]trace.Event {
	t.Helper()
	sources, err := trace.Sources(world)
	if err != nil {
		t.Fatal(err)
	}
	events := make([][]trace.Event, len(sources))
	for rank, source := range sources {
		for {
			var event trace.Event
			if err := source.Next(&event); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatal(err)
			}
			events[rank] = append(events[rank], event)
		}
	}
	return events
}

// sums is a rank's trace, added up.
type sums struct {
	Traffic
	acts        map[string]bool // calls that had an action
	calls       uint64
	run, inside time.Duration
}

func sumEvents(rank int, events []trace.Event) sums {
	s := sums{Traffic: NewTraffic(), acts: map[string]bool{}}
	for _, event := range events {
		s.run, s.inside, s.calls = s.run+event.Compute+event.Time, s.inside+event.Time, s.calls+max(1, event.Polls)
		call := s.Calls[event.Place.Call]
		call.Count += max(1, event.Polls)
		for _, action := range event.Actions {
			call.Bytes, s.acts[event.Place.Call] = call.Bytes+action.Sent, true
			if pair := [2]int{rank, int(action.Peer)}; action.Kind == trace.Send && action.Tag != trace.NoTag {
				s.Matrix[pair] = Amount{s.Matrix[pair].Count + 1, s.Matrix[pair].Bytes + action.Sent}
			}
		}
		if event.Place.Family != profile.FamilyLifecycle {
			s.Calls[event.Place.Call] = call
		}
	}
	return s
}

// CheckTraceAgrees holds whole traces against their ranks' counts, times, and the bytes of calls that have actions.
// `partitioned` is the bytes of each rank's one partitioned send, if any, which has no action.
func CheckTraceAgrees(t testing.TB, world *profile.World, events [][]trace.Event, partitioned uint64) {
	t.Helper()
	for i, rank := range world.Ranks {
		got, want := sumEvents(i, events[i]), NewTraffic()
		var inside time.Duration
		for _, call := range rank.Calls {
			switch {
			case profile.TraitsOf(call.Call).StartsMPI || profile.TraitsOf(call.Call).EndsMPI:
				continue
			case !got.acts[call.Call]:
				call.Bytes = 0
			case call.Call == "MPI_Startall":
				call.Bytes -= partitioned
			case strings.Contains(call.Call, "eighbor_allgather"), call.Call == "MPI_Start" &&
				got.Calls["MPI_Neighbor_allgather_init"].Count > 0:
				// The profile counts the block once, and the trace for each neighbour.
				call.Bytes = max(call.Bytes, got.Calls[call.Call].Bytes)
			}
			want.Calls[call.Call], inside = Amount{call.Count, call.Bytes}, inside+call.Time
		}
		for _, peer := range rank.Peers {
			if peer.To >= 0 {
				want.Matrix[[2]int{i, peer.To}] = Amount{peer.Messages - min(1, partitioned), peer.Bytes - partitioned}
			}
		}
		if difference := cmp.Diff(want, got.Traffic); difference != "" {
			t.Errorf("rank %d, from its profile to its trace:\n%s", i, difference)
		}
		if last := events[i][len(events[i])-1]; rank.Trace.End != profile.TraceWhole || !profile.TraitsOf(last.Place.Call).EndsMPI {
			t.Errorf("the trace of rank %d is %s, and ends in %s", i, rank.Trace.End, last.Place.Call)
		}
		const unit = 50 * time.Nanosecond // more than any clock's
		if (got.run-rank.Run).Abs() > unit+rank.Run/1e9 || (got.inside-inside).Abs() > unit*time.Duration(got.calls) {
			t.Errorf("rank %d ran for %v with %v in MPI, and its trace has %v and %v", i, rank.Run, inside, got.run, got.inside)
		}
	}
}

// CheckTraceIsClosed checks that each send meets a receive, each request ends, and all members make the same collectives.
func CheckTraceIsClosed(t testing.TB, events [][]trace.Event) {
	t.Helper()
	type channel struct {
		from, to, tag int32
		comm          uint64
	}
	unmatched, collectives := map[channel]int{}, map[uint64]map[int][]trace.Action{}
	for rank := range events {
		open := 0
		for _, event := range events[rank] {
			for _, action := range event.Actions {
				switch open += min(1, int(action.Request)); action.Kind {
				case trace.Send:
					unmatched[channel{int32(rank), action.Peer, action.Tag, action.Comm}]++
				case trace.Receive:
					unmatched[channel{action.Peer, int32(rank), action.Tag, action.Comm}]--
				case trace.Collective:
					if collectives[action.Comm] == nil {
						collectives[action.Comm] = map[int][]trace.Action{}
					}
					collectives[action.Comm][rank] = append(collectives[action.Comm][rank], action)
				case trace.Complete, trace.Release:
					open -= 2
				case trace.Probe:
				}
			}
		}
		if open != 0 {
			t.Errorf("rank %d leaves %d requests open", rank, open)
		}
	}
	if maps.DeleteFunc(unmatched, func(_ channel, count int) bool { return count == 0 }); len(unmatched) > 0 {
		t.Errorf("sends less receives: %+v", unmatched)
	}
	for comm, members := range collectives {
		if err := sameCollectives(slices.Collect(maps.Values(members))); err != nil {
			t.Errorf("communicator %x: %v", comm, err)
		}
	}
}

func sameCollectives(members [][]trace.Action) error {
	for i, first := range members[0] {
		var sent, received uint64
		name, roots := trace.Operations()[first.Operation], map[int32]bool{}
		for _, actions := range members {
			if len(actions) != len(members[0]) || int(actions[i].CommSize) != len(members) || actions[i].Operation != first.Operation {
				return fmt.Errorf("its %d members differ by collective %d, %+v", len(members), i, first)
			}
			if sent, received = sent+actions[i].Sent, received+actions[i].Received; !first.Inter || actions[i].Peer != trace.NoPeer {
				roots[actions[i].Peer] = true
			}
		}
		if len(roots) > 1 || !balances(name, first.Inter, uint64(len(members)), sent, received) {
			return fmt.Errorf("collective %d, %s, has roots %v, sends %d bytes and receives %d", i, name, roots, sent, received)
		}
	}
	return nil
}

// balances reports whether all members' bytes fit an operation.
func balances(operation string, inter bool, members, sent, received uint64) bool {
	switch is := func(prefix string) bool { return strings.HasPrefix(operation, prefix) }; {
	case is("gather"), is("scatter"), is("alltoall"):
		return sent == received
	case inter:
		return true
	case is("allgather"):
		return received == sent*members
	case is("bcast"):
		return received == sent*(members-1)
	case is("reduce"):
		return sent == received*members
	default:
		return sent == received
	}
}

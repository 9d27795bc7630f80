package replay

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"commprof/analysis/machine"
	"commprof/profile"
	"commprof/profile/trace"
	"commprof/report/view/reasons"
	"commprof/test/synthetic"
)

const (
	us = time.Microsecond
	ms = time.Millisecond
)

type events = []trace.Event

func call(name string, compute time.Duration, actions ...trace.Action) trace.Event {
	return trace.Event{Place: &trace.Place{Call: "MPI_" + name, Family: "test"}, Compute: compute, Actions: actions}
}

func lasting(time time.Duration, event trace.Event) trace.Event {
	event.Time = time
	return event
}

func to(peer int, bytes uint64) trace.Action {
	return trace.Action{Kind: trace.Send, Peer: int32(peer), Comm: 1, Sent: bytes}
}

func from(peer int) trace.Action {
	return trace.Action{Kind: trace.Receive, Peer: int32(peer), Comm: 1}
}

func as(request int, action trace.Action) trace.Action {
	action.Request = int32(request)
	return action
}

func tagged(tag int, action trace.Action) trace.Action {
	action.Tag = int32(tag)
	return action
}

func complete(request int) trace.Action { return as(request, trace.Action{Kind: trace.Complete}) }

func together(operation string, members, root int, sent, received uint64) trace.Action {
	return trace.Action{
		Kind: trace.Collective, Operation: uint8(slices.Index(trace.Operations(), operation)),
		Comm: 1, CommSize: int32(members), Peer: int32(root), Sent: sent, Received: received,
	}
}

func send(compute time.Duration, peer int, bytes uint64) trace.Event {
	return call("Send", compute, to(peer, bytes))
}
func recv(compute time.Duration, peer int) trace.Event { return call("Recv", compute, from(peer)) }
func work(compute time.Duration) trace.Event           { return call("Comm_rank", compute) }

func barrierOf(compute time.Duration, members int) trace.Event {
	return call("Barrier", compute, together("barrier", members, trace.NoPeer, 0, 0))
}

// whole ends each rank's events with MPI_Finalize.
func whole(ranks ...events) *profile.World {
	ended := make([]events, len(ranks))
	for i, rank := range ranks {
		ended[i] = append(slices.Clone(rank), synthetic.Finalize(0))
	}
	return synthetic.Traced(ended...)
}

func each(size int, rank func(int) events) *profile.World {
	ranks := make([]events, size)
	for i := range ranks {
		ranks[i] = rank(i)
	}
	return whole(ranks...)
}

func model(t *testing.T, source string) *machine.Model {
	t.Helper()
	parsed, err := machine.Parse("model", source)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func run(t *testing.T, world *profile.World, model *machine.Model) *Result {
	t.Helper()
	result, err := Run(t.Context(), world, model)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func expect(t *testing.T, what string, world *profile.World, model *machine.Model, want time.Duration) {
	t.Helper()
	if got := run(t, world, model).Predicted; (got - want).Abs() > 1 {
		t.Errorf("%s takes %v, and should take %v", what, got, want)
	}
}

func analysed(t *testing.T, world *profile.World) *profile.Replay {
	t.Helper()
	world.Replay = nil
	if err := Annotate(t.Context(), &profile.Profile{Worlds: []*profile.World{world}}); err != nil || world.Replay.Failure != "" {
		t.Fatal(err, world.Replay)
	}
	return world.Replay
}

func waited(shown *profile.Replay, kind string) (total time.Duration) {
	for _, state := range shown.Waits {
		if state.Kind == kind {
			total += state.Time
		}
	}
	return total
}

func pathLength(shown *profile.Replay) (total time.Duration) {
	for _, step := range shown.Path {
		total += step.Compute + step.InCall
	}
	return total
}

// worded gives an error as a user reads it.
func worded(err error) string {
	if failure, ok := errors.AsType[*trace.Failure](err); ok {
		return reasons.ReplayFailure(profile.ReplayFailure(*failure))
	}
	return fmt.Sprint(err)
}

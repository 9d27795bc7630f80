package replay

import (
	"commprof/profile"
	"commprof/profile/trace"
)

// operation is one rank's side of a message or a collective.
type operation struct {
	kind  trace.Kind
	mode  trace.Mode
	level uint8
	holds uint8 // by its rank, an inbox and a transfer

	matched    bool // partner is known
	lost       bool // a send whose destination ended without it
	timed      bool // arrival is known
	rendezvous bool // a send that waits for its receive
	unpaid     bool // a send whose overhead is still to come
	freed      bool // its rank does not wait for it
	blocking   bool // its rank sleeps until there is news of it
	behind     bool // counted in its rank's backlog

	owner, peer, tag    int32
	bytes               uint64
	arrival             float64
	receive             *operation // of a send that is not yet timed
	comm                uint64
	next, sibling, last *operation // see inbox
	ready               float64    // of a send, for the network
	gathering           *gathering
	entry, partner      moment
}

// newOperation reuses the rank's own, which lie together in memory.
func (s *simulation) newOperation(r *rank) *operation {
	if s.spare[r.id] == nil {
		slab := s.operations.slab()
		for i := range slab {
			s.spare[r.id], slab[i].next = &slab[i], s.spare[r.id]
		}
	}
	op := s.spare[r.id]
	s.spare[r.id] = op.next
	return op
}

func (s *simulation) drop(op *operation) {
	if op.holds--; op.holds == 0 {
		s.spare[op.owner], op.next = op, s.spare[op.owner]
	}
}

// act starts an action, and notes what the call must wait for. The trace's reader has checked its ranks and requests.
func (s *simulation) act(r *rank, action *trace.Action) error {
	if action.Kind == trace.Complete || action.Kind == trace.Release {
		op := r.requests[action.Request]
		op.freed = action.Kind == trace.Release
		r.awaited = append(r.awaited, op)
		return nil
	}
	if action.Sent|action.Received >= mostBytes {
		return r.fail(profile.TooManyBytes, facts{Count: max(action.Sent, action.Received)})
	}
	op := s.newOperation(r)
	*op = operation{}
	op.kind, op.mode, op.holds, op.entry = action.Kind, action.Mode, 1, r.entry
	op.owner, op.peer, op.tag, op.comm, op.bytes = r.id, action.Peer, action.Tag, action.Comm, action.Sent
	op.entry.at = r.clock
	if action.Request == 0 {
		r.awaited = append(r.awaited, op)
	} else {
		if missing := int(action.Request) + 1 - len(r.requests); missing > 0 {
			r.requests = append(r.requests, make([]*operation, missing)...)
			s.memory += missing * (pointerSize + 1)
			s.work += missing
		}
		r.requests[action.Request] = op
	}
	switch action.Kind {
	case trace.Send:
		s.send(r, op)
	case trace.Collective:
		return s.join(r, op, action)
	default:
		s.post(r, op)
	}
	return nil
}

// settle says what an operation still lacks for its rank to be done with it.
func (s *simulation) settle(r *rank, op *operation) obstacle {
	switch {
	case op.kind == trace.Collective:
		return s.settleMember(r, op)
	case op.freed:
		return r.hesitate(!op.matched && !op.lost && r.backlog >= s.mostBacklog, false)
	case op.kind == trace.Send:
		return s.settleSend(r, op)
	case !op.timed:
		return need
	}
	r.follow(&op.partner)
	return none
}

// hesitate holds a rank back for a partner that it may not need, until nothing else can move.
func (r *rank) hesitate(doubtful, curious bool) obstacle {
	switch {
	case r.released:
		return none
	case doubtful:
		return doubt
	case curious:
		return curiosity
	}
	return none
}

// finish moves the rank's clock past a settled operation.
func (s *simulation) finish(r *rank, op *operation) {
	switch {
	case op.kind == trace.Collective:
		s.finishMember(r, op)
	case op.kind == trace.Send:
		s.finishSend(r, op)
	case op.freed:
	case op.kind == trace.Receive && !s.instant:
		overhead := s.levels[op.level].price(op.bytes).receive(float64(op.bytes))
		r.spend(op.arrival-overhead, overhead)
	default:
		r.waitUntil(op.arrival)
	}
	if op.kind != trace.Collective && !op.matched && !op.lost {
		op.behind = true
		r.backlog++
	}
	s.drop(op)
}

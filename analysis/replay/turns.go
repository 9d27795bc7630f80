package replay

import (
	"math/bits"

	"commprof/profile/trace"
)

// obstacle is why a rank cannot leave its call yet.
type obstacle uint8

const (
	none obstacle = iota
	// The real call may have ended without its partner, and then so does the replayed one.
	curiosity // the replay only wants to see when the partner came
	doubt     // the call would wait for it, or the rank is far ahead
	// The call needs its partner.
	eagerLimit // only because of the model's limit
	need
	ended // the trace has no more
)

// turn is what others need in order to wake a rank. It is kept apart from the rank, so as to stay in the cache.
type turn struct {
	obstacle obstacle
	patient  bool    // it sleeps on until it lacks nothing
	lacking  int32   // the operations that are marked as blocking it
	pause    float64 // the compute after its call
}

// block marks what the rank waits for. One that needs several messages sleeps until it has them all.
func (s *simulation) block(r *rank, why obstacle) {
	turn := &s.turns[r.id]
	turn.obstacle, turn.patient = why, false
	if why <= doubt && !r.queued {
		r.queued = true
		s.doubtful.push(r.left, r)
	}
	if r.blockedOn.kind == trace.Collective {
		return
	}
	if turn.pause = 0; r.batch.next < len(r.batch.events) {
		next := &r.batch.events[r.batch.next]
		turn.pause = float64(next.Compute-next.Between) * s.slowness
	}
	turn.mark(r.blockedOn)
	if why == need && !r.marked {
		for _, op := range r.awaited[r.settled:] {
			if !op.timed && !op.freed && (op.kind == trace.Receive || op.matched && s.waitsForReceive(r, op)) {
				turn.mark(op)
			}
		}
		r.marked, turn.patient = true, true
	}
}

func (t *turn) mark(op *operation) {
	if !op.blocking {
		op.blocking = true
		t.lacking++
	}
}

func (s *simulation) wake(rank int32) {
	if turn := &s.turns[rank]; turn.obstacle != none && turn.obstacle != ended {
		turn.obstacle = none
		s.ready.add(rank)
	}
}

// unblock tells an operation's rank that there is news of it.
func (s *simulation) unblock(op *operation) {
	if op.blocking {
		op.blocking = false
		turn := &s.turns[op.owner]
		if turn.lacking--; turn.lacking == 0 || !turn.patient {
			s.wake(op.owner)
			s.safeUntil = lesser(s.safeUntil, op.arrival+turn.pause)
		}
	}
}

// release ends a standstill. Of the calls in progress, the one that really ended first cannot have needed anything still to come.
func (s *simulation) release(left float64, r *rank) {
	r.queued = false
	switch why := s.turns[r.id].obstacle; {
	case why == none || why > doubt:
	case left < r.left:
		s.block(r, why)
	case left <= s.horizon || why == curiosity:
		r.released = true
		s.wake(r.id)
	}
}

// raiseEagerLimit ends a deadlock that only the model's limit causes.
func (s *simulation) raiseEagerLimit() bool {
	var first *rank
	for i := range s.ranks {
		if r := &s.ranks[i]; s.turns[i].obstacle == eagerLimit && r.left <= s.horizon && (first == nil || r.left < first.left) {
			first = r
		}
	}
	if first == nil {
		return false
	}
	limit := uint64(1) << bits.Len64(first.blockedOn.bytes)
	s.levels[first.blockedOn.level].eagerLimit, s.raisedLimit = limit, max(s.raisedLimit, limit)
	for i := range s.ranks {
		if s.turns[i].obstacle == eagerLimit {
			s.wake(int32(i))
		}
	}
	return true
}

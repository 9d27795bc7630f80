package replay

import (
	"fmt"
	"slices"

	"commprof/profile/trace"
)

// diagnose explains a replay that stopped short, unless a trace that was cut off accounts for it.
func (s *simulation) diagnose() error {
	explained := make([]bool, len(s.ranks))
	for i := range s.ranks {
		if err := s.explain(&s.ranks[i], explained); err != nil {
			return err
		}
	}
	if s.horizon < never {
		return nil
	}
	var first *gathering
	for _, c := range s.comms {
		if len(c.open) == 0 {
			continue
		}
		if g := c.open[0]; first == nil || g.first.rank < first.first.rank || g.first.rank == first.first.rank && g.first.event < first.first.event {
			first = g
		}
	}
	if first != nil {
		return failure(first.first.rank, first.first.event, first.first.place, s.neverJoined(first))
	}
	return nil
}

// explain follows who waits for whom, to the rank whose call has no answer.
func (s *simulation) explain(r *rank, explained []bool) error {
	if s.turns[r.id].obstacle == ended || explained[r.id] {
		return nil
	}
	for chain := map[*rank]bool{}; s.turns[r.id].obstacle == need && !explained[r.id]; {
		chain[r], explained[r.id] = true, true
		op := r.blockedOn
		if at := slices.IndexFunc(r.awaited, func(op *operation) bool { return op.blocking }); at >= 0 {
			op = r.awaited[at]
		}
		other := s.awaitedBy(op)
		switch {
		case other == nil && s.horizon < never:
			return nil
		case other == nil, s.turns[other.id].obstacle == ended && other.whole:
			return r.fail("%w", s.unanswered(op))
		case chain[other]:
			return r.fail("deadlock: it waits for rank %d, which is itself waiting at its event %d (%s)", other.id, other.events+1, other.event.Place.Call)
		}
		r = other
	}
	return nil
}

// awaitedBy is nil for a member of a communicator that has never used it.
func (s *simulation) awaitedBy(op *operation) *rank {
	if op.kind != trace.Collective {
		return &s.ranks[op.peer]
	}
	if g := op.gathering; g.flow == fromRoot && !g.rootCame {
		return &s.ranks[g.root]
	}
	return s.absent(op.gathering)
}

// absent finds a known member that has not joined.
func (s *simulation) absent(g *gathering) *rank {
	c, number := g.comm, g.comm.closed
	for c.open[number-c.closed] != g {
		number++
	}
	for i := range s.ranks {
		seat, member := c.seats[int32(i)]
		if c.seats == nil {
			seat, member = int32(i), true
		}
		if member && c.made[seat] <= number {
			return &s.ranks[i]
		}
	}
	return nil
}

func (s *simulation) unanswered(op *operation) error {
	switch op.kind {
	case trace.Collective:
		return s.neverJoined(op.gathering)
	case trace.Send:
		return fmt.Errorf("rank %d never receives this synchronous message, with tag %d", op.peer, op.tag)
	}
	if op.tag == trace.NoTag {
		return fmt.Errorf("rank %d never joins this neighbourhood collective", op.peer)
	}
	return fmt.Errorf("rank %d never sends the message with tag %d that this waits for", op.peer, op.tag)
}

func (s *simulation) neverJoined(g *gathering) error {
	if absent := s.absent(g); absent != nil {
		return fmt.Errorf("rank %d never joins this %s", absent.id, s.names[g.operation])
	}
	return fmt.Errorf("only %d of the communicator's %d members join this %s", len(g.entries), g.comm.size, s.names[g.operation])
}

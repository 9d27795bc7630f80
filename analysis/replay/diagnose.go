package replay

import (
	"cmp"
	"slices"

	"commprof/profile"
	"commprof/profile/trace"
)

type facts = profile.FailureFacts

// origin is a call, for a failure.
type origin struct {
	rank  int32
	event uint64
	place *trace.Place
}

func (r *rank) origin() origin { return origin{r.id, r.events, r.event.Place} }

func (o origin) point() profile.TracePoint {
	return profile.TracePoint{Rank: o.rank, Event: o.event + 1, Call: o.place.Call}
}

func (s *simulation) collectiveAt(o origin, operation uint8, root int32) profile.TracePoint {
	at := o.point()
	at.Operation, at.Root = s.names[operation], root
	return at
}

func failure(kind profile.FailureKind, at profile.TracePoint, more facts) error {
	more.At = at
	return &trace.Failure{Failure: kind, Facts: more}
}

func (r *rank) fail(kind profile.FailureKind, more facts) error {
	return failure(kind, r.origin().point(), more)
}

// diagnose explains a replay that stopped short, unless a trace that was cut off accounts for it.
func (s *simulation) diagnose() error {
	explained := make([]bool, len(s.ranks))
	for i := range s.ranks {
		if err := s.explain(&s.ranks[i], explained); err != nil {
			return err
		}
	}
	var open []*gathering
	for _, c := range s.comms {
		open = append(open, c.open[:min(1, len(c.open))]...)
	}
	if s.horizon < never || len(open) == 0 {
		return nil
	}
	g := slices.MinFunc(open, func(a, b *gathering) int {
		return cmp.Or(cmp.Compare(a.first.rank, b.first.rank), cmp.Compare(a.first.event, b.first.event))
	})
	return s.neverJoined(g.first, g)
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
			return s.unanswered(r, op)
		case chain[other]:
			return r.fail(profile.Deadlock, facts{Other: other.origin().point()})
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

func (s *simulation) unanswered(r *rank, op *operation) error {
	kind := profile.NeverSent
	switch {
	case op.kind == trace.Collective:
		return s.neverJoined(r.origin(), op.gathering)
	case op.kind == trace.Send:
		kind = profile.NeverReceived
	case op.tag == trace.NoTag:
		kind = profile.NeighbourAbsent
	}
	return r.fail(kind, facts{Other: profile.TracePoint{Rank: op.peer}, Tag: op.tag})
}

func (s *simulation) neverJoined(o origin, g *gathering) error {
	at := s.collectiveAt(o, g.operation, g.root)
	if absent := s.absent(g); absent != nil {
		return failure(profile.MemberAbsent, at, facts{Other: profile.TracePoint{Rank: absent.id}})
	}
	return failure(profile.TooFewMembers, at, facts{Count: uint64(len(g.entries)), Of: uint64(g.comm.size)})
}

package replay

import (
	"maps"
	"slices"
	"unsafe"

	"commprof/profile"
	"commprof/profile/trace"
)

// flow says which way a collective's data goes, and so whom a member cannot do without.
type flow uint8

const (
	anyWay   flow = iota // by counts or an order that the trace lacks
	allToAll             // every member needs all, unless there is no data
	barrier
	fromRoot
	toRoot
)

func flowOf(operation string) flow {
	switch traits := trace.TraitsOf(operation); {
	case traits.Barrier:
		return barrier
	case traits.Meeting:
		return allToAll
	case traits.FromRoot:
		return fromRoot
	case traits.Rooted:
		return toRoot
	}
	return anyWay
}

type collectives struct {
	names      []string
	flows      []flow
	comms      map[uint64]*comm
	sweepAt    int // the number of communicators' members at which idle ones are forgotten
	members    int
	gatherings pool[gathering]
}

const (
	leastSweep = 1 << 16
	memberSize = 64
	commWeight = 8 // in members
)

func newCollectives() collectives {
	c := collectives{names: trace.Operations(), comms: map[uint64]*comm{}, sweepAt: leastSweep}
	for _, name := range c.names {
		c.flows = append(c.flows, flowOf(name))
	}
	return c
}

// comm is a communicator. Its members become known as they come.
type comm struct {
	size     int
	seats    map[int32]int32 // by rank; nil if all ranks are members
	made     []uint64        // how many collectives each seat has joined
	closed   uint64          // how many all have joined
	open     []*gathering    // the rest
	shape    *shape          // nil until all members are known
	channels [3]channel      // by which its collectives queue behind one another
}

// gathering is one collective, on all its members.
type gathering struct {
	comm      *comm
	operation uint8
	flow      flow
	inter     bool
	root      int32
	holds     int // by its members, and by the communicator while it is open

	first origin
	arrivals
	latest         moment // at is the model's latest; the rest is of the member that really came last
	rootEntry      moment
	rootCame       bool
	othersAt       float64 // the model's latest entry but the root's
	sent, received uint64  // the most of any member
	waiting        []int32

	priced   bool
	duration float64
}

func (g *gathering) complete() bool { return len(g.entries) == g.comm.size }

func (s *simulation) join(r *rank, op *operation, action *trace.Action) error {
	if action.CommSize == 1 {
		return nil
	}
	g, err := s.nextGathering(r, action)
	if err != nil {
		return err
	}
	op.gathering, op.bytes = g, ownBytes(r, g, s.names[g.operation], action)
	g.holds++
	room := cap(g.entries)
	g.entries, g.sorted = append(g.entries, arrival{moment: op.entry}), false
	s.memory += (cap(g.entries) - room) * (2*int(unsafe.Sizeof(arrival{})) + pointerSize)
	g.sent, g.received = max(g.sent, action.Sent), max(g.received, action.Received)
	at := max(g.latest.at, op.entry.at)
	if op.entry.traced >= g.latest.traced {
		g.latest = op.entry
	}
	g.latest.at = at
	if r.id == g.root {
		g.rootEntry, g.rootCame = op.entry, true
	} else {
		g.othersAt = max(g.othersAt, op.entry.at)
	}
	if g.complete() || r.id == g.root {
		for _, member := range g.waiting {
			s.wake(member)
		}
		g.waiting = g.waiting[:0]
	}
	if g.complete() {
		s.close(g.comm)
	}
	return nil
}

// ownBytes is the size of a member's messages to or from the root, or else the most that it sends or receives.
func ownBytes(r *rank, g *gathering, name string, action *trace.Action) uint64 {
	if r.id == g.root && g.flow == fromRoot && name != "bcast" {
		return (action.Sent + uint64(g.comm.size) - 1) / uint64(g.comm.size)
	}
	return max(action.Sent, action.Received)
}

// nextGathering finds the first collective of the communicator that the rank has not joined.
func (s *simulation) nextGathering(r *rank, action *trace.Action) (*gathering, error) {
	c := s.comms[action.Comm]
	if c == nil {
		c = s.newComm(action)
	}
	if c.size != int(action.CommSize) {
		return nil, r.fail(profile.SizesDiffer, facts{Count: uint64(action.CommSize), Of: uint64(c.size)})
	}
	seat, err := s.seat(c, r)
	if err != nil {
		return nil, err
	}
	at := int(c.made[seat] - c.closed)
	c.made[seat]++
	root := action.Peer
	if action.Inter {
		root = trace.NoPeer // the members of its own group are not told
	}
	if at == len(c.open) {
		g := s.gatherings.get()
		*g = gathering{
			comm: c, operation: action.Operation, flow: s.flows[action.Operation], inter: action.Inter, root: root, holds: 1,
			first: r.origin(), arrivals: arrivals{entries: g.entries[:0], spare: g.spare, ends: g.ends}, waiting: g.waiting[:0],
		}
		c.open = append(c.open, g)
	}
	g := c.open[at]
	if g.operation != action.Operation || g.root != root {
		return nil, failure(profile.CollectivesDiffer, s.collectiveAt(r.origin(), action.Operation, root), facts{
			Other: s.collectiveAt(g.first, g.operation, g.root),
		})
	}
	return g, nil
}

func (s *simulation) newComm(action *trace.Action) *comm {
	if s.members > s.sweepAt {
		s.sweep()
	}
	c := &comm{size: int(action.CommSize), channels: [3]channel{newChannel(), newChannel(), newChannel()}}
	if c.size == len(s.ranks) {
		c.made, c.shape = make([]uint64, c.size), &s.shape
	} else {
		c.seats = map[int32]int32{}
	}
	s.comms[action.Comm] = c
	s.countMembers(commWeight + len(c.made))
	return c
}

// sweep forgets idle communicators, since a trace does not say when one is freed.
func (s *simulation) sweep() {
	for id, c := range s.comms {
		if len(c.open) == 0 {
			delete(s.comms, id)
			s.countMembers(-commWeight - len(c.made))
		}
	}
	s.sweepAt = 2*s.members + leastSweep + 16*len(s.ranks)
}

func (s *simulation) countMembers(more int) {
	s.members += more
	s.memory += more * memberSize
	s.work += max(0, more/memberSize)
}

func (s *simulation) seat(c *comm, r *rank) (int32, error) {
	if c.seats == nil {
		return r.id, nil
	}
	if seat, known := c.seats[r.id]; known {
		return seat, nil
	}
	if len(c.seats) == c.size {
		return 0, r.fail(profile.TooManyMembers, facts{Of: uint64(c.size)})
	}
	c.seats[r.id], c.made = int32(len(c.made)), append(c.made, 0)
	s.countMembers(1)
	if len(c.seats) == c.size {
		shape := s.shapeOf(slices.Collect(maps.Keys(c.seats)))
		c.shape = &shape
	}
	return c.seats[r.id], nil
}

// close ends a communicator's oldest collective, which all have now joined.
func (s *simulation) close(c *comm) {
	g := c.open[0]
	c.closed++
	if len(c.open) <= mostBacklog+1 {
		c.open = slices.Delete(c.open, 0, 1) // keeps its memory
	} else {
		c.open = c.open[1:]
	}
	s.dropGathering(g)
}

func (s *simulation) dropGathering(g *gathering) {
	if g.holds--; g.holds == 0 {
		s.gatherings.put(g)
	}
}

// role is whom a member waits for.
type role uint8

const (
	leaves   role = iota // none: its data goes eagerly
	forRoot              // the root alone
	forAll               // every member
	asTraced             // those who had come when the real call ended
)

func (s *simulation) roleOf(r *rank, op *operation) role {
	g := op.gathering
	rooted := g.root != trace.NoPeer && (g.flow == fromRoot || g.flow == toRoot)
	gives := (r.id == g.root) == (g.flow == fromRoot)
	switch {
	case op.freed:
		return leaves
	case g.inter:
		return asTraced
	case g.flow == barrier, g.flow == allToAll && op.bytes > 0:
		return forAll
	case !rooted, op.bytes >= s.levels[s.shapeFor(g.comm).top].eagerLimit:
		return asTraced
	case gives, op.bytes == 0:
		return leaves
	case g.flow == fromRoot:
		return forRoot
	case s.names[g.operation] == "gatherv":
		return asTraced
	}
	return forAll
}

func (s *simulation) settleMember(r *rank, op *operation) obstacle {
	g := op.gathering
	if g == nil {
		return none
	}
	role := s.roleOf(r, op)
	why := none
	switch {
	case g.complete():
	case role == forAll, role == forRoot && !g.rootCame:
		why = need
	default:
		why = r.hesitate(role == asTraced || len(g.comm.open) >= s.mostBacklog, s.paths != nil || g.comm.shape == nil)
	}
	switch {
	case why != none:
		g.waiting = append(g.waiting, r.id)
	case role == forAll:
		r.follow(&g.latest)
	case role == forRoot:
		r.follow(&g.rootEntry)
	}
	return why
}

func (s *simulation) finishMember(r *rank, op *operation) {
	g := op.gathering
	if g == nil {
		return
	}
	defer s.dropGathering(g)
	top := &s.levels[s.shapeFor(g.comm).top]
	price, bytes := top.price(op.bytes), float64(op.bytes)
	var begin float64
	switch s.roleOf(r, op) {
	case leaves:
		if op.bytes > 0 {
			r.clock += price.send(bytes)
		}
		return
	case forRoot:
		begin = g.rootEntry.at
	case forAll:
		begin = g.latest.at
	case asTraced:
		begin = g.lastBy(r.left).at
	}
	if r.id == g.root && g.flow == toRoot && g.sent < top.eagerLimit {
		begin = min(begin, g.othersAt) // eager data does not wait for the root
	}
	if !g.priced && !s.instant {
		g.priced, g.duration = true, s.priceCollective(g, begin)
	}
	overhead := lesser(price.receive(bytes), g.duration)
	r.spend(begin+g.duration-overhead, overhead)
}

package replay

import (
	"errors"
	"io"

	"commprof/profile/trace"
)

// moment is a rank's entry into a call.
type moment struct {
	at, traced float64
	path       int32 // the critical path up to it
}

type rank struct {
	id       int32
	whole    bool // its trace reaches MPI_Finalize
	inCall   bool
	queued   bool // among the doubtful
	marked   bool // all that its call needs has been
	released bool // from the doubts about its call

	clock            float64 // the model's
	idleFrom, idleTo float64 // the last wait, less what overheads have used of it
	entry            moment  // into the current call, or into the spinning before it
	left             float64 // the traced end of the current call, or else of the last
	path             int32   // the critical path up to the end of the last call

	awaited   []*operation // by the current call
	settled   int          // how many of them need nothing more
	blockedOn *operation
	requests  []*operation
	backlog   int // messages that it is done with, and that have no partner yet

	batch  batch
	event  *event
	events uint64 // finished
	spin   spin
	sites  map[*trace.Place]*site

	start, shift    float64 // where its traced clock began, and how far follow has moved it
	elapsed, useful float64 // as measured
}

const mostBytes = 1 << 60

// advance runs a rank until it is blocked or at its end.
func (s *simulation) advance(r *rank) error {
	if r.blockedOn != nil {
		s.warm(r)
		s.unblock(r.blockedOn) // if it was woken for another reason
	}
	for {
		if !r.inCall {
			if err := s.enter(r); err != nil || !r.inCall {
				return err
			}
		}
		for ; r.settled < len(r.awaited); r.settled++ {
			r.blockedOn = r.awaited[r.settled]
			if why := s.settle(r, r.blockedOn); why != none {
				s.block(r, why)
				return nil
			}
		}
		s.leave(r)
	}
}

// enter reads up to the rank's next call, and starts its actions.
func (s *simulation) enter(r *rank) error {
	for {
		if err := s.read(r); err != nil {
			return s.end(r, err)
		}
		if r.event.Polls == 0 {
			break
		}
		s.poll(r)
	}
	event := r.event
	if !r.spin.on || !endsSpin(event) {
		s.keepSpin(r)
		s.compute(r, float64(event.Compute))
	} else {
		r.pass(float64(event.Compute), 0)
	}
	r.inCall = true
	r.left += float64(event.Time)
	for i := range event.Actions {
		if err := s.act(r, &event.Actions[i]); err != nil {
			return err
		}
	}
	return nil
}

func (s *simulation) read(r *rank) error {
	if r.events == s.mostEvents {
		r.whole = false
		return io.EOF
	}
	if r.batch.next == len(r.batch.events) {
		if s.refill(r); len(r.batch.events) == 0 {
			return r.batch.err
		}
	}
	r.event = &r.batch.events[r.batch.next]
	r.batch.next++
	if s.work += 1 + len(r.event.Actions); s.work >= workPerCheck {
		return s.check(r)
	}
	return nil
}

func (s *simulation) end(r *rank, why error) error {
	if !errors.Is(why, io.EOF) {
		return why
	}
	s.keepSpin(r)
	s.turns[r.id].obstacle = ended
	if r.whole {
		s.loseUnreceived(r)
	} else {
		s.horizon = min(s.horizon, r.left)
	}
	return nil
}

// compute takes the rank to the entry of its event's call.
func (s *simulation) compute(r *rank, time float64) {
	r.pass(time, 0)
	r.clock += time * s.slowness
	if s.paths != nil {
		r.path = s.paths.extend(r.path, r.event.site.computeStep(), time)
	}
	r.entry = moment{r.clock, r.left, r.path}
}

// pass moves the traced clocks on.
func (r *rank) pass(outside, inside float64) {
	r.useful += outside
	r.elapsed += outside + inside
	r.left += outside + inside
}

// leave ends a call whose operations are all settled.
func (s *simulation) leave(r *rank) {
	event := r.event
	if len(event.Actions) == 0 && event.Time > 0 {
		s.keep(r, event.Place, 1, float64(event.Time))
	}
	if s.paths != nil {
		s.watch(r)
	}
	for _, op := range r.awaited {
		s.finish(r, op)
	}
	r.elapsed += float64(event.Time)
	r.events++
	r.awaited, r.settled, r.blockedOn = r.awaited[:0], 0, nil
	r.inCall, r.released, r.marked, r.spin.on = false, false, false, false
}

// keep gives calls their measured time.
func (s *simulation) keep(r *rank, place *trace.Place, count uint64, time float64) {
	r.clock += time
	s.siteOf(r, place).kept.add(count, time)
}

func (r *rank) waitUntil(at float64) {
	if at > r.clock {
		r.idleFrom, r.idleTo, r.clock = r.clock, at, at
	}
}

// spend takes CPU time that cannot begin before a moment. A library does such work for one message while it waits for another.
func (r *rank) spend(from, time float64) {
	if idle := r.idleTo - max(r.idleFrom, from); idle > 0 {
		used := min(idle, time)
		r.idleFrom += used
		time -= used
	}
	r.waitUntil(from)
	r.clock += time
}

package replay

import "commprof/profile/trace"

func (s *simulation) send(r *rank, send *operation) {
	in := &s.inboxes[send.peer]
	send.level = s.Between(r.id, send.peer)
	level := &s.levels[send.level]
	send.rendezvous = send.mode == trace.Synchronous || send.mode == trace.Standard && send.bytes >= level.eagerLimit
	send.unpaid = send.rendezvous
	if !send.rendezvous {
		s.launch(send, r.clock)
		r.clock += level.price(send.bytes).send(float64(send.bytes))
	}

	line := s.line(in, send)
	for *line != nil && (*line).kind != trace.Send {
		posted, more := in.take(line)
		s.match(send, posted)
		s.drop(posted)
		if send.matched {
			return
		}
		if !more {
			line = s.line(in, send)
		}
	}
	if send.lost = s.turns[send.peer].obstacle == ended && s.ranks[send.peer].whole; !send.lost {
		in.add(line, send)
	}
}

// post starts a receive or a probe.
func (s *simulation) post(r *rank, posted *operation) {
	in := &s.inboxes[r.id]
	line := s.line(in, posted)
	send := *line
	if send == nil || send.kind != trace.Send {
		in.add(line, posted)
		return
	}
	if s.match(send, posted); send.matched {
		in.take(line)
		s.drop(send)
	}
}

func (s *simulation) match(send, posted *operation) {
	s.meet(posted, send)
	posted.level, posted.bytes = send.level, send.bytes
	if posted.kind == trace.Probe {
		s.deliver(posted, send.entry.at+s.levels[send.level].prices[0].latency+s.flight(send))
		return
	}
	s.meet(send, posted)
	if send.timed {
		s.deliver(posted, send.arrival)
	} else {
		send.receive = posted
		posted.holds++
	}
	if send.rendezvous {
		s.launch(send, max(send.entry.at, posted.entry.at))
	}
	s.unblock(send)
}

func (s *simulation) meet(op, partner *operation) {
	op.matched, op.partner = true, partner.entry
	if op.behind {
		s.ranks[op.owner].backlog--
	}
}

func (s *simulation) deliver(op *operation, at float64) {
	op.timed, op.arrival = true, at
	s.unblock(op)
}

// launch puts a message on the network.
func (s *simulation) launch(send *operation, ready float64) {
	send.ready = ready
	send.holds++
	if s.levels[send.level].contended {
		s.transfers.push(ready, send)
	} else {
		s.transfer(send)
	}
}

const mostGranted = 256

// grantLinks makes transfers for as long as no rank that they wake could start an earlier one.
func (s *simulation) grantLinks() {
	for s.safeUntil = never; !s.transfers.empty() && s.transfers.first() <= s.safeUntil; {
		s.granted = s.granted[:0]
		until := min(s.safeUntil, s.transfers.first()+s.lookahead)
		for len(s.granted) < mostGranted && !s.transfers.empty() && s.transfers.first() <= until {
			_, send := s.transfers.pop()
			s.granted = append(s.granted, send)
		}
		for _, send := range s.granted {
			s.touched += send.ready + send.arrival + float64(send.level)
		}
		for _, send := range s.granted {
			if receive := send.receive; receive != nil {
				s.touched += receive.arrival + float64(receive.level)
			}
		}
		for _, send := range s.granted {
			s.transfer(send)
		}
	}
}

func (s *simulation) transfer(send *operation) {
	send.timed, send.arrival = true, s.cross(send, send.ready)
	s.unblock(send)
	if send.receive != nil {
		s.deliver(send.receive, send.arrival)
		s.drop(send.receive)
	}
	s.drop(send)
}

func (s *simulation) settleSend(r *rank, send *operation) obstacle {
	level := &s.levels[send.level]
	switch {
	case send.mode == trace.Synchronous:
		if !send.timed {
			return need
		}
		r.follow(&send.partner)
	case send.matched:
		if send.rendezvous = s.waitsForReceive(r, send); send.rendezvous && !send.timed {
			return need
		}
	case send.lost:
		send.rendezvous = false
	case send.rendezvous && level.strict && send.bytes >= level.eagerLimit:
		return eagerLimit
	default:
		if why := r.hesitate(send.rendezvous && !level.strict || r.backlog >= s.mostBacklog, s.paths != nil); why != none {
			return why
		}
		if send.rendezvous {
			send.rendezvous = false
			s.launch(send, send.entry.at)
		}
	}
	return none
}

// waitsForReceive is for a send that is matched. If the real one ended before its receive began, it was eager, whatever its size.
func (s *simulation) waitsForReceive(r *rank, send *operation) bool {
	return send.rendezvous && (s.levels[send.level].strict || send.partner.traced <= r.left)
}

func (s *simulation) finishSend(r *rank, send *operation) {
	if !send.unpaid {
		return
	}
	overhead := s.levels[send.level].price(send.bytes).send(float64(send.bytes))
	if !send.rendezvous || send.freed {
		r.clock += overhead
		return
	}
	r.spend(send.ready, overhead)
	r.waitUntil(send.arrival)
}

// loseUnreceived frees the senders of what a finished rank never received.
func (s *simulation) loseUnreceived(r *rank) {
	in := &s.inboxes[r.id]
	for i := range in.buckets {
		for line := &in.buckets[i]; *line != nil; {
			if (*line).kind != trace.Send {
				line = &(*line).sibling
				continue
			}
			send, _ := in.take(line)
			if send.lost = true; send.behind {
				s.ranks[send.owner].backlog--
			}
			s.unblock(send)
			s.drop(send)
		}
	}
}

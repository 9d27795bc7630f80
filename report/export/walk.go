package export

import (
	"container/heap"
	"errors"
	"io"
	"maps"
	"slices"
	"time"

	"commprof/profile/trace"
)

// An arrow starts and ends this far inside its calls, and calls are this far apart, so that no rounding parts or joins them.
const inset = 2 * time.Nanosecond

// lane is one rank on its way through its trace.
type lane struct {
	rank     int32
	source   *trace.Source
	event    trace.Event
	clock    time.Duration // the end of its last event
	drawnTo  time.Duration // likewise, as drawn
	delay    time.Duration // that arrows have added to its clock
	requests map[int32]request

	loaded   bool       // the event is read, and its receives are posted
	arriving []*message // the event completes these
	awaited  *message   // its send is still to come
	done     bool
}

// request is one that is outstanding.
type request struct {
	trace.Action
	since   time.Duration
	message *message // of a receive
}

// message is made by its send or its receive, whichever the walk meets first.
type message struct {
	from     *lane
	sent     bool
	at       time.Duration
	receiver *lane // while that waits for the send
}

// channel is the messages that MPI keeps in order.
type channel struct {
	from, to, tag int32
	comm          uint64
}

// walk goes through all ranks' traces in the order of time, so that it holds only the messages in flight.
// It never lets a message arrive before it was sent, and delays the receiver instead.
type walk struct {
	*eventWriter
	lanes     map[int32]*lane
	ready     laneHeap
	unmatched map[channel][]*message // all sends, or all receives
}

func walkOver(lanes []*lane, on *eventWriter) error {
	w := walk{eventWriter: on, lanes: map[int32]*lane{}, unmatched: map[channel][]*message{}}
	for _, l := range lanes {
		w.lanes[l.rank], l.requests = l, map[int32]request{}
		heap.Push(&w.ready, l)
	}
	for len(w.ready) > 0 || w.giveUp(lanes) {
		if err := w.advance(heap.Pop(&w.ready).(*lane)); err != nil {
			return err
		}
	}
	return nil
}

// giveUp lets lanes go on without an arrow: those whose sender has ended, or if there are none, all that wait for each other.
func (w *walk) giveUp(lanes []*lane) bool {
	for _, all := range []bool{false, true} {
		for _, l := range lanes {
			if lost := l.awaited; lost != nil && (all || lost.from.done) {
				l.arriving = slices.DeleteFunc(l.arriving, func(m *message) bool { return m == lost })
				w.wake(lost)
			}
		}
		if len(w.ready) > 0 {
			return true
		}
	}
	return false
}

func (w *walk) wake(m *message) {
	if l := m.receiver; l != nil {
		l.awaited, m.receiver = nil, nil
		heap.Push(&w.ready, l)
	}
}

// advance draws a lane's next event, unless that has to wait for a send.
func (w *walk) advance(l *lane) error {
	if !l.loaded {
		if err := l.source.Next(&l.event); errors.Is(err, io.EOF) || w.full(l.clock) {
			w.end(l)
			return nil
		} else if err != nil {
			return err
		}
		l.clock += l.event.Compute - l.event.Between
		w.post(l)
	}
	length := l.event.Between + l.event.Time
	for _, m := range l.arriving {
		if !m.sent {
			l.awaited, m.receiver = m, l
			return nil
		}
	}
	start := l.start()
	end := max(l.clock+length, start+3*inset)
	for _, m := range l.arriving {
		if early := m.at + 2*inset - end; early > 0 {
			l.clock, l.delay, end = l.clock+early, l.delay+early, end+early
			if !sends(l.event) { // else its arrow has been given its start
				start += early
			}
		}
	}
	w.call(l, start, end)
	for _, m := range l.arriving {
		w.arrow(m.from, m.at, l, end-inset)
	}
	w.settle(l, start, end)
	l.clock, l.drawnTo, l.loaded = l.clock+length, end, false
	heap.Push(&w.ready, l)
	return nil
}

func (l *lane) start() time.Duration { return max(l.clock, l.drawnTo+inset) }

func sends(event trace.Event) bool {
	return slices.ContainsFunc(event.Actions, func(action trace.Action) bool { return action.Kind == trace.Send })
}

// post matches sends and receives in the order in which they were posted, as MPI does.
func (w *walk) post(l *lane) {
	l.loaded, l.arriving = true, l.arriving[:0]
	for _, action := range l.event.Actions {
		switch peer := w.lanes[action.Peer]; {
		case action.Kind == trace.Send && peer != nil && !peer.done:
			m := w.match(channel{l.rank, peer.rank, action.Tag, action.Comm}, l, true)
			m.sent, m.at = true, l.start()+inset
			w.wake(m)
		case action.Kind == trace.Receive && peer != nil:
			m := w.match(channel{peer.rank, l.rank, action.Tag, action.Comm}, peer, false)
			if action.Request == 0 && m != nil {
				l.arriving = append(l.arriving, m)
			} else if action.Request != 0 {
				l.requests[action.Request] = request{message: m}
			}
		case action.Kind == trace.Complete:
			if m := l.requests[action.Request].message; m != nil {
				l.arriving = append(l.arriving, m)
			}
		}
	}
}

// match returns nil for a receive whose send can no longer come.
func (w *walk) match(c channel, from *lane, isSend bool) *message {
	queue := w.unmatched[c]
	switch {
	case len(queue) > 0 && queue[0].sent != isSend:
		if w.unmatched[c] = queue[1:]; len(queue) == 1 {
			delete(w.unmatched, c)
		}
		return queue[0]
	case from.done:
		return nil
	default:
		m := &message{from: from}
		w.unmatched[c] = append(queue, m)
		return m
	}
}

// settle opens and closes the event's requests.
func (w *walk) settle(l *lane, start, end time.Duration) {
	for _, action := range l.event.Actions {
		switch r, open := l.requests[action.Request]; {
		case action.Request == 0:
		case action.Kind != trace.Complete && action.Kind != trace.Release:
			l.requests[action.Request] = request{action, start, r.message}
		case open:
			w.request(l, r, end)
			delete(l.requests, action.Request)
		}
	}
}

func (w *walk) end(l *lane) {
	l.done = true
	for _, number := range slices.Sorted(maps.Keys(l.requests)) {
		w.request(l, l.requests[number], l.drawnTo)
	}
}

// laneHeap has the earliest lane on top.
type laneHeap []*lane

func (h laneHeap) Len() int           { return len(h) }
func (h laneHeap) Less(i, j int) bool { return h[i].clock < h[j].clock }
func (h laneHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *laneHeap) Push(l any)        { *h = append(*h, l.(*lane)) }

func (h *laneHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

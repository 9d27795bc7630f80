package replay

import (
	"unsafe"

	"commprof/profile"
	"commprof/profile/trace"
)

// batch holds a rank's next events. Among thousands of ranks, a decoder has left the cache by its next turn, so it does many at once.
type batch struct {
	source  *trace.Source
	events  []event
	next    int
	actions []trace.Action // which the events share
	err     error          // that follows them
}

type event struct {
	trace.Event
	site *site // if the run is being analysed
}

const (
	batchEvents  = 48
	batchActions = 80
	warmedEvents = 16
	manyRanks    = 256 // whose records do not fit a core's cache
)

// readersMemory bounds what reading takes. A decoder's tables grow with its first bytes.
func readersMemory(world *profile.World) (memory int) {
	for i := range world.Ranks {
		if trace := world.Ranks[i].Trace; trace != nil && trace.Data != nil {
			memory += 22<<10 + 20*int(min(trace.Data.Size(), 4<<10))
		}
	}
	return memory
}

// warm reads what a woken rank is about to need.
func (s *simulation) warm(r *rank) {
	if len(s.ranks) < manyRanks {
		return
	}
	sum := int64(r.event.Time)
	for _, op := range r.awaited {
		sum += int64(op.kind) + int64(op.ready) + int64(op.partner.path)
	}
	coming := r.batch.events[r.batch.next:min(r.batch.next+warmedEvents, len(r.batch.events))]
	for i := range coming {
		if len(coming[i].Actions) > 0 {
			sum += int64(coming[i].Actions[0].Kind)
		}
	}
	s.touched += float64(sum)
}

func (s *simulation) refill(r *rank) {
	b := &r.batch
	if b.events == nil {
		b.events, b.actions = make([]event, batchEvents), make([]trace.Action, batchActions)
	}
	b.events, b.next = b.events[:0], 0
	for used, widest := 0, 0; b.err == nil && len(b.events) < batchEvents && used+widest <= len(b.actions); {
		e := &b.events[:len(b.events)+1][len(b.events)]
		e.Actions = b.actions[used:used]
		if b.err = b.source.Next(&e.Event); b.err != nil {
			return
		}
		b.events, used, widest = b.events[:len(b.events)+1], used+len(e.Actions), max(widest, len(e.Actions))
		if s.paths != nil {
			e.site = s.siteOf(r, e.Place)
		}
		if used > len(b.actions) && 2*widest > len(b.actions) {
			s.memory += (2*widest - len(b.actions)) * int(unsafe.Sizeof(trace.Action{}))
			b.actions = make([]trace.Action, 2*widest)
			return
		}
	}
}

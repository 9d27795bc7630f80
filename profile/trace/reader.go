package trace

import (
	"encoding/binary"
	"fmt"
	"io"
	"math/bits"
	"time"

	"commprof/profile"
)

const (
	mostPlaces  = 1 << 14 // later ones lose their site
	mostActions = MostRequests + 2
	mostPolls   = 1 << 48
	longestRun  = 1 << 55 // nanoseconds: over a year
)

// Source gives one rank's events in order, from MPI_Init's return.
// It trusts nothing. Each event and each request costs it a byte or more, and its tables have fixed bounds.
type Source struct {
	input
	rank, worldSize  int
	events, promised uint64

	unit    uint64
	calls   map[uint16]Call
	modules []Module
	sites   map[profile.Site]*profile.Site
	places  map[address]*Place

	steps     []step
	newest    int
	history   uint32
	predicted [1 << ContextBits]uint16

	open  []bool // by request
	units uint64 // since MPI_Init's return
	clock standingClock
}

type address struct {
	call uint16
	site uint64
}

type step struct {
	Action
	address
	place *Place // nil unless it ends an event
}

func (s *step) fields() [Fields]uint64 {
	what := uint64(s.Kind)<<WhatKind | uint64(s.Mode)<<WhatMode | uint64(s.Operation)<<WhatOperation | uint64(s.call)<<WhatCall
	if s.Inter {
		what |= 1 << WhatInter
	}
	return [Fields]uint64{
		FieldSent: s.Sent, FieldPeer: uint64(s.Peer), FieldTag: uint64(s.Tag), FieldRequest: uint64(s.Request), FieldReceived: s.Received,
		FieldCount: uint64(s.CommSize), FieldSite: s.site, FieldWhat: what, FieldComm: s.Comm,
	}
}

func stepOf(fields *[Fields]uint64) step {
	what := fields[FieldWhat]
	return step{
		address: address{uint16(what >> WhatCall), fields[FieldSite]},
		Action: Action{
			Kind: Kind(what >> WhatKind & 15), Mode: Mode(what >> WhatMode & 7),
			Inter: what>>WhatInter&1 != 0, Operation: uint8(what >> WhatOperation),
			Request: int32(fields[FieldRequest]), Peer: int32(fields[FieldPeer]), Tag: int32(fields[FieldTag]),
			CommSize: int32(fields[FieldCount]), Comm: fields[FieldComm], Sent: fields[FieldSent], Received: fields[FieldReceived],
		},
	}
}

// Next fills in the event, and may reuse the memory of its Actions. It returns io.EOF after the last.
func (r *Source) Next(event *Event) error {
	event.Actions, event.Polls, event.Between = event.Actions[:0], 0, 0
	if r.need(LongestStep); r.at == len(r.buffer) && r.err == nil {
		if r.events == r.promised {
			return io.EOF
		}
		r.fail(fmt.Sprintf("it should have %d events", r.promised))
	}
	for r.err == nil {
		if r.readStep(event) && r.err == nil {
			r.events++
			return nil
		}
		if r.need(LongestStep); len(event.Actions) > mostActions {
			r.fail("a call has too many actions")
		}
	}
	return fmt.Errorf("cannot read the trace of rank %d at event %d: %w", r.rank, r.events+1, r.err)
}

// readStep reports whether the step ended the event.
func (r *Source) readStep(event *Event) bool {
	head := r.number()
	prediction := &r.predicted[r.history*ContextFactor>>(32-ContextBits)]
	if head&HeadSurprise != 0 {
		*prediction = r.readSlot()
	}
	r.history = (r.history<<SlotBits | uint32(*prediction)) & HistoryMask
	s := &r.steps[*prediction]
	if s.place != nil {
		event.Place, event.Compute, event.Time = s.place, r.advance(head>>HeadBits), r.advance(r.number())
	}
	switch s.Kind {
	case 0:
		if s.place == nil {
			r.fail("a step is empty")
		}
	case KindPolls:
		if event.Polls = r.number(); event.Polls == 0 || event.Polls > mostPolls || s.place == nil || len(event.Actions) > 0 {
			r.fail("a run of polls is malformed")
		}
		event.Between = time.Duration(min(float64(r.number())*float64(r.unit)/(1<<unitBits), float64(event.Compute)))
	case Complete, Release:
		r.closeRequests(event, s)
	default:
		r.begin(event, s, head&HeadVoid != 0)
	}
	return s.place != nil
}

// advance converts the whole time so far, so that rounding does not add up.
func (r *Source) advance(units uint64) time.Duration {
	r.units += units
	high, low := bits.Mul64(r.units, r.unit)
	if r.units < units || high >= longestRun>>(64-unitBits) {
		r.fail("it lasts for over a year")
		return 0
	}
	return r.clock.advance(time.Duration(high<<(64-unitBits) | low>>unitBits))
}

func (r *Source) begin(event *Event, s *step, void bool) {
	event.Actions = append(event.Actions, s.Action)
	action := &event.Actions[len(event.Actions)-1]
	if s.Peer == Wildcard {
		if action.Peer = int32(binary.LittleEndian.Uint32(r.bytes(4))); !void && !r.isRank(action.Peer) {
			r.fail("a receive matched a rank that the world lacks")
		}
	}
	if s.Tag == Wildcard {
		action.Tag = int32(binary.LittleEndian.Uint32(r.bytes(4)))
	}
	switch {
	case void:
		event.Actions = event.Actions[:len(event.Actions)-1]
	case s.Request == 0:
	case r.open[s.Request]:
		r.fail(fmt.Sprintf("request %d is started twice", s.Request))
	default:
		r.open[s.Request] = true
	}
}

func (r *Source) closeRequests(event *Event, s *step) {
	for request := s.Request; request < s.Request+s.CommSize; request++ {
		if int(request) >= len(r.open) || !r.open[request] {
			r.fail(fmt.Sprintf("request %d ends, but was not started", request))
			return
		}
		r.open[request] = false
		event.Actions = append(event.Actions, Action{Kind: s.Kind, Request: request})
	}
}

// readSlot returns one that exists, even after an error.
func (r *Source) readSlot() uint16 {
	number := r.number()
	if number>>1 >= uint64(len(r.steps)) {
		r.fail("it repeats a step that it never made")
		return 0
	}
	if number&1 == 0 {
		return uint16(number >> 1)
	}
	base := &r.steps[number>>1]
	fields := base.fields()
	for mask := r.number() & (1<<Fields - 1); mask != 0; mask &= mask - 1 {
		delta := r.number()
		fields[bits.TrailingZeros64(mask)] += delta>>1 ^ -(delta & 1)
	}
	s := stepOf(&fields)
	if s.place = base.place; s.address != base.address {
		s.place = r.place(s.address)
	}
	if why := r.fault(&s); why != "" {
		r.fail(why)
		return 0
	}
	if lacking := int(s.Request) + 1 - len(r.open); lacking > 0 {
		r.open = append(r.open, make([]bool, lacking)...)
	}
	if r.newest = (r.newest + 1) % Slots; r.newest == len(r.steps) {
		r.steps = append(r.steps, s)
	}
	r.steps[r.newest] = s
	return uint16(r.newest)
}

func (r *Source) isRank(peer int32) bool { return peer >= 0 && int(peer) < r.worldSize }

// fault says what is wrong with a new step, if anything.
func (r *Source) fault(s *step) string {
	if s.Request < 0 || s.Request >= MostRequests || s.Mode > Buffered || s.Operation >= operations {
		return "a request, mode or operation is out of range"
	}
	switch s.Kind {
	case 0, KindPolls:
	case Send, Receive, Probe:
		if !r.isRank(s.Peer) && (s.Kind != Receive || s.Peer != Wildcard) {
			return fmt.Sprintf("a world of %d has no rank %d", r.worldSize, s.Peer)
		}
	case Collective:
		if s.CommSize < 1 || int(s.CommSize) > r.worldSize || s.Peer != NoPeer && !r.isRank(s.Peer) {
			return fmt.Sprintf("a world of %d has no collective of %d ranks with root %d", r.worldSize, s.CommSize, s.Peer)
		}
	case Complete, Release:
		if s.CommSize < 1 || s.CommSize > MostRequests {
			return "the number of requests that end is out of range"
		}
	default:
		return "an action is of no known kind"
	}
	return ""
}

func (r *Source) place(at address) *Place {
	if at.call == 0 {
		return nil
	}
	if r.places[at] == nil && len(r.places) >= mostPlaces {
		at.site = 0
	}
	if place := r.places[at]; place != nil {
		return place
	}
	call, known := r.calls[at.call]
	if !known {
		r.fail("it makes a call that it does not name")
		return nil
	}
	place := &Place{Call: call.Name, Family: call.Family}
	for _, module := range r.modules {
		if module.Start <= at.site && at.site < module.End {
			place.Site = profile.Site{Module: module.Path, BuildID: module.BuildID, Offset: at.site - module.Base}
			if named := r.sites[place.Site]; named != nil {
				place.Site = *named
			}
			break
		}
	}
	r.places[at] = place
	return place
}

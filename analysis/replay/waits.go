package replay

import (
	"time"

	"commprof/profile"
	"commprof/profile/trace"
)

// A call that waits for several partners puts its time down to the kinds in this order.
const (
	lateSender = iota
	lateMember
	lateReceiver
)

var waitKinds = [...]string{lateSender: profile.LateSender, lateMember: profile.LateMember, lateReceiver: profile.LateReceiver}

// watch notes how long the real call waited for its partners. The critical path goes through the last of them.
func (s *simulation) watch(r *rank) {
	var last [len(waitKinds)]moment
	for _, op := range r.awaited {
		kind, partner := lateSender, op.partner
		switch {
		case op.freed:
			continue
		case op.gathering != nil:
			kind, partner = lateMember, op.gathering.lastBy(r.left)
		case !op.matched, op.mode == trace.Buffered:
			continue
		case op.kind == trace.Send:
			kind = lateReceiver
		}
		if partner.traced > last[kind].traced && partner.traced <= r.left {
			last[kind] = partner
		}
	}
	site, from := r.event.site, &r.entry
	for kind := range last {
		if partner := &last[kind]; partner.traced > from.traced {
			site.waits[kind].add(1, partner.traced-from.traced)
			from = partner
		}
	}
	r.path = s.paths.extend(from.path, site.callStep(), r.left-from.traced)
}

func (s *sites) waitStates() []profile.WaitState {
	var states, sums []profile.WaitState
	for _, site := range s.all {
		for kind, waited := range site.waits {
			if waited.count > 0 {
				states = append(states, profile.WaitState{
					Kind: waitKinds[kind], Call: site.Call, Site: site.Site, Count: waited.count, Time: duration(waited.time),
				})
			}
		}
	}
	for _, kind := range waitKinds {
		sums = append(sums, profile.WaitState{Kind: kind, Call: profile.OtherCalls})
	}
	add := func(sum *profile.WaitState, state profile.WaitState) {
		if state.Kind == sum.Kind {
			sum.Count, sum.Time = sum.Count+state.Count, sum.Time+state.Time
		}
	}
	return shortened(states, func(state profile.WaitState) time.Duration { return state.Time }, add, sums...)
}

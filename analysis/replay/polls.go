package replay

import "commprof/profile/trace"

// spinGap is the most time between polls, in nanoseconds, that is taken for a loop's turn and not for work.
const spinGap = 500

// spinShare of the time inside polls is allowed besides, as one that yields its core returns to a cold cache.
const spinShare = 0.05

// spin is polls with no work between them. If they lead straight to a message they are the start of a wait for it.
type spin struct {
	on              bool
	place           *trace.Place // of the first
	polls           uint64
	outside, inside float64
}

func (s *simulation) poll(r *rank) {
	event := r.event
	between := float64(event.Between)
	before, inside := float64(event.Compute)-between, float64(event.Time)
	spinning := between <= spinGap*float64(event.Polls)+spinShare*inside
	if r.spin.on && spinning && before <= lastGap {
		between += before
	} else {
		s.keepSpin(r)
		s.compute(r, before)
		r.spin = spin{on: true, place: event.Place}
	}
	r.pass(between, inside)
	r.spin.polls += event.Polls
	r.spin.outside += between
	r.spin.inside += inside
	if !spinning {
		s.keepSpin(r)
	}
	r.events++
}

// lastGap bounds a single gap, which is less even than their mean.
const lastGap = 10 * spinGap

// endsSpin reports whether a call comes at once, and only waits or receives.
func endsSpin(event *event) bool {
	waits := false
	for i := range event.Actions {
		action := &event.Actions[i]
		if action.Kind == trace.Send || action.Kind == trace.Collective {
			return false
		}
		waits = waits || action.Kind == trace.Complete || action.Request == 0
	}
	return waits && event.Compute <= lastGap
}

// keepSpin gives polls their measured time, as the trace does not show what they waited for.
func (s *simulation) keepSpin(r *rank) {
	if !r.spin.on {
		return
	}
	r.spin.on = false
	r.clock += r.spin.outside * s.slowness
	s.keep(r, r.spin.place, r.spin.polls, r.spin.inside)
	if s.paths != nil {
		site := s.siteOf(r, r.spin.place)
		r.path = s.paths.extend(s.paths.extend(r.path, site.computeStep(), r.spin.outside), site.callStep(), r.spin.inside)
	}
}

package samples

import (
	"slices"
	"time"

	"commprof/profile"
)

// This file holds the rules for what a thread's time counts as. Time on a CPU, or in the queue for one, always counts. A blocked
// thread counts only if a core is there for it, which is not so for a shell that waits for its child, or for one of MPI's helpers.

func (p *process) unsampled(t *thread) *trail {
	kind := profile.StackKind{State: profile.StateCompute, Worker: t != nil && !t.isMain(p)}
	return &trail{account: p.image.account, kind: kind}
}

func (p *process) queued() *trail {
	return &trail{account: p.image.account, kind: profile.StackKind{State: profile.StateQueued}}
}

// divide books the time since the last look. Children go first, as a parent that waits leaves its core to them.
func (s *sampler) divide(canTellWaits bool) {
	var held time.Duration
	var sleeper *process
	var idle *thread
	for _, p := range s.processes {
		p.held = 0
	}
	for _, p := range slices.Backward(s.processes) {
		s.bookMissedChildren(p)
		if main := s.divideProcess(p, canTellWaits); main != nil && sleeper == nil {
			sleeper, idle = p, main
		}
		p.tellParent()
		if p.parent != nil {
			p.parent.held += p.held
		} else {
			held += p.held
		}
	}
	// A job that does nothing else is waiting for whatever its latest process is.
	if sleeper != nil {
		s.bookAsleep(sleeper, idle, held)
	}
	if span := s.now - s.before; held.Seconds() < profile.OneCore*span.Seconds() {
		for _, p := range s.processes {
			for _, t := range p.threads {
				if t.lately.running > span/2 {
					p.image.account.alone += span
				}
			}
		}
	}
}

// divideProcess returns the first thread if that is asleep, and has no claim to a core unless the job has no other use for any.
func (s *sampler) divideProcess(p *process, canTellWaits bool) (idle *thread) {
	if p.isRoot {
		return nil
	}
	books, team := p.image.account, p.countTeam()
	if team > 0 && books.slot == unnumbered {
		s.number(p)
	}
	inKernel, ofChildren := s.bookTransfers(p), p.held
	hasCompany := team > 1 || ofChildren > (s.now-s.before)/2
	if hasCompany {
		p.together += s.now - s.before
	}
	var main *thread // if it sleeps
	for _, t := range p.threads {
		s.bookRunning(p, t, &inKernel, hasCompany)
		s.hold(p, t, p.queued(), t.lately.queued, 0)
		if canTellWaits && p.status.state != 'T' && (!t.isMain(p) || p.status.state != 'Z') && s.bookBlocked(p, t, team) {
			main = t
		}
	}
	if s.bookMissedThreads(p); main == nil {
		return nil
	}
	return s.judgeSleep(p, main, ofChildren)
}

func (s *sampler) judgeSleep(p *process, main *thread, ofChildren time.Duration) (idle *thread) {
	books, held := p.image.account, p.held
	if main.isPeerIn(p) && (books.isRank || !p.isLauncher) && !main.wait.isForAnother() {
		held, ofChildren = held-ofChildren, 0
	}
	books.children += min(main.lately.blocked, ofChildren)
	switch {
	case books.isRank || !main.wait.isForAnother() && (main.works() || main.wait.call == sleepCall):
		s.bookAsleep(p, main, held)
	case !main.wait.isForAnother():
		return main
	}
	return nil
}

// hold books some of a thread's time since the last look.
func (s *sampler) hold(p *process, t *thread, at *trail, spent time.Duration, flags spending) {
	if spent <= 0 {
		return
	}
	// A thread's first moments are too early to tell.
	const youth = 100 * time.Millisecond
	age := t.seen - t.born
	isEager := age < youth && t.total.running+t.total.queued > age/2
	isLent := at.kind.State == profile.StateAsleep && t.wait.isForAnother()
	if !isLent && (t.works() || t.isInTeam || isEager || p.image.account.isRank && t.isMain(p)) {
		flags |= inUse
	}
	p.held += spent
	s.book.spend(at, min(s.before, s.now-max(t.span, spent)), s.now, spent, flags)
}

// bookRunning divides a thread's time on a CPU among its new samples, or else its latest.
func (s *sampler) bookRunning(p *process, t *thread, inKernel *kernelIO, hasCompany bool) {
	const mostOwed = 6 // periods
	running, period, hasEnded := t.lately.running, s.events.options.Period, t.hasEnded || p.hasEnded
	if hasEnded {
		running += period * time.Duration(len(t.samples))
		t.lately.blocked = max(0, t.lately.blocked-running)
	}
	p.booked += running
	if part := min(running, inKernel.left); part > 0 {
		running, inKernel.left, t.useful = running-part, inKernel.left-part, t.useful+part
		s.hold(p, t, inKernel.trail, part, onCPU)
	}
	places := s.placesOf(p, t)
	if len(places) == 0 {
		if !hasEnded && !s.isEnding && !t.isUnsampled && (t.owed == 0 || t.owed+running < mostOwed*period) {
			if t.owed == 0 {
				t.owedSince = min(s.before, s.now-t.span)
			}
			t.owed, p.held = t.owed+running, p.held+running
			return
		}
		places = []*trail{p.unsampled(t)}
	}
	for _, place := range places {
		share, owed := running/time.Duration(len(places)), t.owed/time.Duration(len(places))
		if isUseful(place.kind.State) {
			if t.useful += share + owed; hasCompany {
				t.alongside += share
			}
		}
		t.isInTeam = t.isInTeam || isInOpenMP(place)
		if s.hold(p, t, place, share, onCPU); owed > 0 {
			s.book.spend(place, t.owedSince, max(s.before, t.owedSince+t.owed), owed, onCPU|inUse)
		}
	}
	t.owed = 0
}

// placesOf returns the samples that stand for a thread's latest time on a CPU.
func (s *sampler) placesOf(p *process, t *thread) []*trail {
	const mostRecent = 16
	if len(t.samples) > 0 {
		keep := 0
		if s.pace.hasRested {
			keep = min(len(t.recent), mostRecent)
		}
		t.recent, t.samples = append(t.recent[len(t.recent)-keep:], t.samples...), t.samples[:0]
	}
	t.recent = slices.DeleteFunc(t.recent, func(place *trail) bool { return place.account != p.image.account }) // of the program before
	return t.recent
}

func isInOpenMP(t *trail) bool {
	return t.kind.State == profile.StateThreadWait && slices.ContainsFunc(t.steps, isRuntime)
}

// bookBlocked returns true, and books nothing, for a first thread that only sleeps.
func (s *sampler) bookBlocked(p *process, t *thread, team int) (mainSleeps bool) {
	blocked := s.placeBlocked(p, t)
	if blocked == 0 {
		return false
	}
	w := t.wait
	t.isInTeam = t.isInTeam || isInOpenMP(w.trail)
	isMember := team > 1 && t.works() && w.isOwn && (!t.isMain(p) || t.isPeerIn(p))
	switch state := w.kind.State; {
	case state == profile.StateMPI || state == profile.StateMPIStartup || state == profile.StateIO || isInOpenMP(w.trail):
	case isMember && w.call == lockCall:
		w.trail = w.in(profile.StateThreadWait)
	case t.isMain(p):
		t.lately.blocked = blocked
		return true
	case t.works() && w.isOwn && !w.isForAnother():
		w.trail = w.in(profile.StateAsleep)
	default:
		return false
	}
	if w.kind.State == profile.StateIO {
		t.useful += blocked
	}
	s.hold(p, t, w.trail, blocked, 0)
	return false
}

// bookAsleep counts a first thread's sleep as far as others have not used its core.
func (s *sampler) bookAsleep(p *process, main *thread, held time.Duration) {
	main.wait.trail = main.wait.in(profile.StateAsleep)
	s.hold(p, main, main.wait.trail, min(main.lately.blocked, max(main.span, main.lately.blocked)-held), 0)
}

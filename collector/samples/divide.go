package samples

import (
	"slices"
	"time"

	"commprof/profile"
)

// This file holds the rules for what a thread's time counts as. Time on a CPU, or in the queue for one, always counts. A blocked
// thread counts only if a core is there for it, which is not so for a shell that waits for its child, or for one of MPI's helpers.

func (s *sampler) unsampled(p *process, t *thread) *trail {
	kind := profile.StackKind{State: profile.StateCompute, Worker: t != nil && !t.isMain(p)}
	return &trail{account: p.image.account, kind: kind}
}

// divide books the time since the last look. Children go first, as a parent that waits leaves its core to them.
func (s *sampler) divide(canTellWaits bool) {
	var held time.Duration
	var sleeper *process
	for _, p := range s.processes {
		p.held = 0
	}
	for _, p := range slices.Backward(s.processes) {
		if !p.isRoot && s.divideProcess(p, canTellWaits) && sleeper == nil {
			sleeper = p
		}
		s.bookMissed(p)
		if p.parent != nil {
			p.parent.held += p.held
		} else {
			held += p.held
		}
	}
	// A job that does nothing else is waiting for whatever its latest process is.
	if sleeper != nil {
		s.bookAsleep(sleeper, held)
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

// divideProcess reports whether the process is asleep, and has no claim to a core unless the job has no other use for any.
func (s *sampler) divideProcess(p *process, canTellWaits bool) (isIdle bool) {
	books, team := p.image.account, p.countTeam()
	if team > 0 && books.slot == unnumbered {
		s.number(p)
	}
	if team > 1 && len(p.threads) > 0 {
		p.together += p.threads[0].span
	}
	inKernel, ofChildren := s.bookTransfers(p), p.held
	mainSleeps := false
	for _, t := range p.threads {
		s.bookRunning(p, t, &inKernel, team)
		s.hold(p, t, &trail{account: books, kind: profile.StackKind{State: profile.StateQueued}}, t.lately.queued, 0)
		if canTellWaits && p.status.state != 'T' && !t.hasEnded && !(t.isMain(p) && p.status.state == 'Z') {
			mainSleeps = s.bookBlocked(p, t, team) || mainSleeps
		}
	}
	if !mainSleeps {
		return false
	}
	main := p.threads[0]
	books.children += min(main.lately.blocked, ofChildren)
	if books.isRank || !main.wait.isForAnother() && (main.works() || main.wait.call == sleepCall) {
		s.bookAsleep(p, p.held)
		return false
	}
	return !main.wait.isForAnother()
}

func (s *sampler) hold(p *process, t *thread, at *trail, spent time.Duration, flags spending) {
	if spent <= 0 {
		return
	}
	// A thread's first moments are too early to tell.
	const youth = 100 * time.Millisecond
	if t.works() || t.isInTeam || p.image.account.isRank && t.isMain(p) || t.total.running+t.total.queued > (t.seen-t.born)/2 && t.seen-t.born < youth {
		flags |= inUse
	}
	p.held += spent
	s.book.spend(at, s.now-max(t.span, spent), s.now, spent, flags)
}

// bookRunning divides a thread's time on a CPU among its new samples, or else its latest.
func (s *sampler) bookRunning(p *process, t *thread, inKernel *kernelIO, team int) {
	const leastCPU, mostOwed, mostRecent = 2 * time.Millisecond, 6, 16
	running, period := t.lately.running, s.events.options.Period
	if t.hasEnded || p.hasEnded {
		running += period * time.Duration(len(t.samples))
	}
	p.booked += running
	if part := min(running, inKernel.left); part > 0 {
		s.hold(p, t, inKernel.trail, part, onCPU)
		running, inKernel.left, t.useful = running-part, inKernel.left-part, t.useful+part
	}
	if len(t.samples) > 0 {
		keep := 0
		if s.pace.isBrief() {
			keep = min(len(t.recent), mostRecent)
		}
		t.recent, t.samples = append(t.recent[len(t.recent)-keep:], t.samples...), t.samples[:0]
	}
	isLast := t.hasEnded || p.hasEnded || s.isEnding
	isSampled := !isLast && (running == 0 || t.total.running < leastCPU || s.events.attach(t))
	if p.image.script.interpreter != nil && running > 0 {
		s.events.wakeFor(t)
	}
	places := t.recent
	if len(places) > 0 && places[0].account != p.image.account {
		t.recent, places = nil, nil // they are of the program before
	}
	if len(places) == 0 {
		if t.owed += running; isSampled && (t.owed == running || t.owed < mostOwed*period) {
			p.held, t.owedSpan = p.held+running, min(t.owedSpan+t.span, max(t.span, time.Second))
			return
		}
		running, places = 0, []*trail{s.unsampled(p, t)}
	}
	span := t.span
	running, t.span, t.owed, t.owedSpan = running+t.owed, t.span+t.owedSpan, 0, 0
	for _, place := range places {
		share := running / time.Duration(len(places))
		if isUseful(place.kind.State) {
			if t.useful += share; team > 1 {
				t.alongside += share
			}
		}
		t.isInTeam = t.isInTeam || isInOpenMP(place)
		s.hold(p, t, place, share, onCPU)
	}
	t.span = span
}

func isInOpenMP(t *trail) bool {
	return t.kind.State == profile.StateThreadWait && slices.ContainsFunc(t.steps, isRuntime)
}

// bookBlocked puts a thread's blocked time down to the wait that it was last seen in. It returns true, and books nothing, for a
// first thread that only sleeps.
func (s *sampler) bookBlocked(p *process, t *thread, team int) (mainSleeps bool) {
	const mostUnsighted = 6
	s.sight(p, t)
	blocked := t.lately.blocked + t.unplaced
	if t.unplaced = 0; !t.isWaiting && t.span > 0 {
		t.unsighted += float64(t.lately.blocked) / float64(t.span)
	}
	switch {
	case t.unsighted > mostUnsighted:
		// It is never found blocked, so its CPU was taken by a hypervisor or by interrupts.
		s.hold(p, t, &trail{account: p.image.account, kind: profile.StackKind{State: profile.StateQueued}}, blocked, 0)
		return false
	case t.wait == nil:
		t.unplaced = blocked
		return false
	}
	w := t.wait
	t.isInTeam = t.isInTeam || isInOpenMP(w.trail)
	isMember := team > 1 && t.works() && w.isOwn && (!t.isMain(p) || t.alongside > p.together/33)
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
func (s *sampler) bookAsleep(p *process, held time.Duration) {
	main := p.threads[0]
	main.wait.trail = main.wait.in(profile.StateAsleep)
	s.hold(p, main, main.wait.trail, min(main.lately.blocked, max(main.span, main.lately.blocked)-held), 0)
}

// bookMissed finds the CPU time of threads and children that came and went between two looks, in the process's own sums.
// A cgroup's samples have shown it already.
func (s *sampler) bookMissed(p *process) {
	ofThreads, ofChildren := p.status.cpu-p.booked, p.status.childrenCPU-p.bookedChildren-s.endedChildren[p]
	book := func(books *account, missed time.Duration) {
		if s.events.method() != profile.ByCgroup || s.events.isResting {
			unseen := &trail{account: books, kind: profile.StackKind{State: profile.StateCompute}}
			s.book.spend(unseen, s.now-max(s.now-s.before, missed/time.Duration(s.cpus)), s.now, missed, onCPU|inUse)
			p.held, s.missed = p.held+missed, s.missed+missed
		}
	}
	if ofThreads > tick && !p.isRoot {
		p.booked += ofThreads
		book(p.image.account, ofThreads)
	}
	if ofChildren > 0 {
		p.bookedChildren += ofChildren
		book(s.book.unnamed, ofChildren)
	}
	if p.hasEnded && p.parent != nil {
		s.endedChildren[p.parent] += p.booked + p.bookedChildren + s.endedChildren[p]
	}
}

// kernelIO is an estimate of the kernel's time on files, for when that cannot be sampled.
type kernelIO struct {
	trail *trail
	left  time.Duration
}

func (s *sampler) bookTransfers(p *process) (estimate kernelIO) {
	const perCall, perByte = 5 * time.Microsecond, 2 * time.Nanosecond // the most that they take
	books := p.image.account
	for _, t := range p.threads {
		if t.lately.running > 0 {
			moved, toDisk := t.readTransfers(p, s.buffer)
			for direction, more := range moved {
				books.transfers.Add(transfersOf(direction, more))
				p.files.unexplained[direction] = p.files.unexplained[direction].plus(more)
			}
			p.files.toDisk += toDisk
		}
	}
	var most time.Duration
	p.files.explain(p.folder, s.buffer, func(path string, direction int, moved flow) {
		s.book.tally.AddFile(profile.File{Path: path, Transfers: transfersOf(direction, moved)})
		cost := perCall*time.Duration(moved.calls) + perByte*time.Duration(moved.bytes)
		if estimate.left += cost; cost > most {
			most, estimate.trail = cost, &trail{account: books, file: path, onFile: true}
			estimate.trail.kind = profile.StackKind{State: profile.StateIO, InKernel: true}
		}
	})
	if s.events.options.Kernel && !s.events.isRefused {
		return kernelIO{}
	}
	for _, t := range p.threads {
		if w := t.wait; w != nil && estimate.trail != nil && w.file == estimate.trail.file && w.kind.State == profile.StateIO {
			estimate.trail.steps, estimate.trail.syncing, estimate.left = w.steps, w.syncing, p.inKernel
		}
	}
	estimate.left = min(estimate.left, p.inKernel)
	return estimate
}

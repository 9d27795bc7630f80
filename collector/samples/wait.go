package samples

import (
	"bytes"
	"slices"
	"time"

	"commprof/collector/perf"
	"commprof/collector/unwind"
	"commprof/profile"
	"commprof/profile/reason"
)

// wait is a blocked thread's place, and what it waits for.
type wait struct {
	*trail
	call   call
	at     [4]uint64 // the call's number, its first argument, and its place
	onPipe bool
	isOwn  bool // the user's code, or a BLAS, is among its frames
}

// isForAnother reports whether it waits for a process that then has the core.
func (w *wait) isForAnother() bool { return w.call == childCall || w.onPipe }

// sight looks at what a thread is waiting for, if that may have changed.
func (s *sampler) sight(p *process, t *thread) {
	if t.isWaiting && t.lately.running == 0 && t.lately.switches == 0 {
		return
	}
	t.isWaiting = false
	var line [2][256]byte
	var text []byte
	if p.image.isOwn {
		text = p.folder.readFile(t.folder+"syscall", line[0][:])
	}
	var found *wait
	switch {
	case len(text) == 0:
		found = s.waitByState(p, t)
	case !isRunning(text):
		found = s.waitIn(p, t, text, func() bool { return bytes.Equal(text, p.folder.readFile(t.folder+"syscall", line[1][:])) })
	}
	if found != nil {
		t.wait, t.isWaiting, t.wasSighted = found, true, true
		s.book.watch.Samples++
	}
}

func isRunning(call []byte) bool { return bytes.HasPrefix(call, []byte("running")) }

// waitIn takes a line of proc_pid_syscall(5): the call's number and its six arguments, or -1, and then the stack pointer and the pc.
func (s *sampler) waitIn(p *process, t *thread, line []byte, isStillThere func() bool) *wait {
	var numbers [9]uint64
	count := numbersIn(line, numbers[:])
	if count < 3 || numbers[count-1] == 0 {
		return nil // it is exiting
	}
	registers := unwind.FromPointers(numbers[count-2], numbers[count-1])
	m := moment{registers: registers, thread: t.id, isMain: t.isMain(p), isAsSeen: isStillThere}
	length, _ := p.image.memory.ReadAt(s.stack[:perf.StackBytes], int64(m.registers.SP()))
	at := [...]uint64{numbers[0], numbers[1], m.registers.SP(), m.registers.PC()}
	if isStillThere() {
		m.stack = s.stack[:length]
	} else if t.wait != nil && t.wait.at == at && t.wait.account == p.image.account {
		return t.wait // it has gone on, and its stack with it
	}
	w := &wait{trail: s.trace(p, m), at: at}
	w.isOwn = slices.ContainsFunc(w.steps, func(s step) bool { return s.mayBeOwn() || s.kind() == profile.ModuleBLAS })
	if w.call = s.calls.byNumber[numbers[0]]; count < len(numbers) {
		w.call = pathCall // a page is being read from a file, or from swap
	}
	if w.call == pollCall && numbers[1] == 0 {
		w.call = sleepCall
	}
	w.onPipe = bytes.HasPrefix(s.placeCall(p, w.trail, w.call, numbers[1], true), []byte("pipe:"))
	return w
}

// waitByState is for a process whose calls are hidden. A thread that waits for a disk is in the state D.
func (s *sampler) waitByState(p *process, t *thread) *wait {
	now, _, isAlive := parseStatus(p.folder.readFile(t.folder+"stat", s.buffer))
	if !isAlive || now.state != 'S' && now.state != 'D' {
		return nil
	}
	if t.works() && p.image.isOwn {
		s.book.note(profile.Gap{Reason: reason.WaitsHidden})
	}
	w := &wait{trail: p.unsampled(t), isOwn: true}
	if now.state == 'D' {
		w.kind.State, w.onFile = profile.StateIO, true
	}
	return w
}

// placeBlocked returns the blocked time that can now be put down to the thread's latest wait.
func (s *sampler) placeBlocked(p *process, t *thread) time.Duration {
	const leastShare = 50 // of the time between looks, below which it is not worth finding out
	blocked := t.lately.blocked + t.unplaced
	if t.unplaced = blocked; blocked*leastShare <= t.span {
		t.isWaiting, t.misses = false, 1
		return 0
	}
	switch s.sight(p, t); {
	case t.isWaiting:
		t.misses = 0
	case !t.hasSlept(p, s.buffer) && t.deferred == 0: // what has been deferred is known to be a wait
		t.unplaced = 0 // its CPU was taken by a hypervisor, or by interrupts
		s.hold(p, t, p.queued(), blocked, 0)
		return 0
	default:
		// Unless it was seen there a moment ago, this may be another wait, which the next looks will show.
		const patience = 4
		if t.misses++; t.wait == nil || t.misses > 1 && t.misses < patience && !s.isEnding {
			t.deferred += t.span
			return 0
		}
	}
	t.span, t.unplaced, t.deferred = t.span+t.deferred, 0, 0
	return blocked
}

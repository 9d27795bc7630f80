package samples

import (
	"encoding/binary"
	"time"

	"commprof/collector/symbols"
	"commprof/profile"
)

// lateLines makes up for Python's frames being read a moment after a sample, when the thread may be on another line. It holds what
// was last seen for sure: what each line had called, and the frames from which each thread had called each module.
type lateLines struct {
	called  map[*profile.Frame]callee
	callers map[visit][]*profile.Frame
}

// visit is a thread's time in a module, or without one in the interpreter.
type visit struct {
	thread int
	module *symbols.Object
}

type callee struct {
	module *symbols.Object
	waits  bool
}

func (l *lateLines) learn(frames []*profile.Frame, in visit, waits bool) {
	const mostLines = 4096
	if l.called == nil || len(l.called)+len(l.callers) > mostLines {
		l.called, l.callers = map[*profile.Frame]callee{}, map[visit][]*profile.Frame{}
	}
	if l.callers[in] = frames; in.module != nil {
		l.called[frames[0]] = callee{in.module, waits || l.called[frames[0]].waits}
	}
}

// likelyCallers takes frames that were read after a call into a module had returned. They will not do if their line calls another.
func (l *lateLines) likelyCallers(frames []*profile.Frame, in visit) []*profile.Frame {
	if other := l.called[frames[0]].module; other != nil && other != in.module && l.callers[in] != nil {
		return l.callers[in]
	}
	return frames
}

// callersAt takes the frames that were read, for a stack of which so many steps lie beneath the interpreter. If the thread has begun
// or ended a wait since, its latest sure frames stand in. If a native call has returned, and long ago, there are none.
func (p *process) callersAt(m moment, steps []step, native int, read []*profile.Frame) (frames []*profile.Frame, isSure bool) {
	const longestDelay, leastChance = 20 * time.Millisecond, 0.1
	lines, in, delay := &p.image.script.lines, visit{thread: m.thread}, sinceBoot()-m.at
	if native > 0 {
		in.module = steps[native-1].native.Object
	}
	switch isCut := native == len(steps); {
	case m.at == 0 || native == 0:
		mayHaveWaited := m.waitRate*delay.Seconds() > leastChance && lines.called[read[0]].waits && lines.callers[in] != nil
		if mayHaveWaited || !m.isAsSeen() {
			return lines.callers[in], false
		}
	case !isCut && p.stillShows(m, steps[max(0, native-2):native+1]):
	case delay > longestDelay:
		return nil, false
	case isCut:
		return read, false
	default:
		return lines.likelyCallers(read, in), false
	}
	lines.learn(read, in, m.at == 0)
	return read, true
}

// stillShows reports whether the process's stack still has the return addresses that a sample had.
func (p *process) stillShows(m moment, steps []step) bool {
	for _, step := range steps {
		var now [8]byte
		if then, isThere := m.word(step.slot); isThere {
			if _, err := p.image.memory.ReadAt(now[:], int64(step.slot)); err != nil || binary.NativeEndian.Uint64(now[:]) != then {
				return false
			}
		}
	}
	return true
}

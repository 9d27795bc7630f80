package python

import (
	"slices"

	"commprof/profile"
)

const (
	mostStates       = 2048 // of interpreters and threads together
	mostKnownThreads = 256
	mostUses         = 100 // of a known thread, which may have entered another interpreter since
)

// state is a PyThreadState.
type state struct{ address, next, id, frame uint64 }

// extent is where a thread's native stack lies. It is zero for the thread that the kernel started.
type extent struct{ low, high uint64 }

func (e extent) holds(address uint64) bool { return e.low <= address && address < e.high }

// thread is a state that was found before.
type thread struct {
	address, id uint64
	stack       extent
	isMain      bool
	uses        int
}

func (i *Interpreter) threadStack(isMain bool, stackPointer uint64) ([]*profile.Frame, error) {
	at := slices.IndexFunc(i.threads, func(t thread) bool { return t.isMain == isMain && (isMain || t.stack.holds(stackPointer)) })
	if at >= 0 {
		known := &i.threads[at]
		known.uses++
		// The state of a thread that has ended has no frames, and a new thread may have its stack.
		if s, err := i.readState(known.address); err == nil && s.id == known.id && known.uses < mostUses {
			if frames, err := i.walk(s); err != nil || len(frames) > 0 {
				return frames, err
			}
		}
		i.threads = slices.Delete(i.threads, at, at+1)
	}
	return i.searchStack(isMain, stackPointer)
}

func (i *Interpreter) searchStack(isMain bool, stackPointer uint64) ([]*profile.Frame, error) {
	states, interpreters, err := i.readStates()
	if err != nil {
		return nil, err
	}
	id, stack, err := i.identify(states, isMain, stackPointer)
	if err != nil || id == 0 {
		return nil, err
	}
	// A thread has a state in each interpreter that it has entered, and the newest that runs is the innermost.
	for _, s := range states {
		if s.id != id {
			continue
		}
		if s, err = i.readState(s.address); err != nil { // again, for a frame that is fresh
			return nil, err
		}
		frames, err := i.walk(s)
		if len(frames) > 0 && interpreters == 1 {
			i.threads = append(i.threads[max(0, len(i.threads)+1-mostKnownThreads):], thread{s.address, id, stack, isMain, 0})
		}
		if err != nil || len(frames) > 0 {
			return frames, err
		}
	}
	return nil, nil
}

// identify returns a thread's pthread_t, or 0 if it has no state. The C library puts what that points to at the top of the stack.
func (i *Interpreter) identify(states []state, isMain bool, stackPointer uint64) (id uint64, stack extent, err error) {
	for _, s := range states {
		if s.id > stackPointer && (id == 0 || s.id < id) {
			id = s.id
		}
	}
	if id != 0 {
		// The nearest may be a neighbour's, if this thread is one of OpenMP's, for example.
		if stack, err = i.stackOf(id); err != nil || stack.holds(stackPointer) {
			return id, stack, err
		}
	}
	if !isMain {
		return 0, extent{}, nil
	}
	for _, s := range slices.Backward(states) {
		if s.id == 0 {
			continue
		}
		// With no stack pointer to go by, the oldest is taken: it started Python, or is the one that a fork has left.
		if stack, err = i.stackOf(s.id); err != nil || stack == (extent{}) || stackPointer == 0 {
			return s.id, stack, err
		}
	}
	return 0, extent{}, nil
}

// stackOf searches the C library's description of a thread for an address and a size that enclose that description itself. They are
// stackblock and stackblock_size in glibc, whose offsets differ between its releases and between processors.
func (i *Interpreter) stackOf(id uint64) (tightest extent, err error) {
	const descriptionSize, mostAbove, largestStack = 2048, 64 << 20, 1 << 40 // on aarch64, thread-local variables lie above it
	description, err := i.memory.read(id, descriptionSize)
	if rest := pageSize - id%pageSize; err != nil && rest < descriptionSize { // it is smaller, and the stack ends with it
		description, err = i.memory.read(id, rest)
	}
	for at := uint64(0); at < uint64(len(description)); at += wordSize {
		low, size := description.word(at), description.word(at+wordSize)
		stack := extent{low, low + size}
		isStack := low != 0 && low%pageSize == 0 && size%16 == 0 && size <= largestStack
		if isStack && low < id && stack.holds(id) && stack.high-id <= mostAbove && (tightest.high == 0 || stack.high < tightest.high) {
			tightest = stack
		}
	}
	return tightest, err
}

func (i *Interpreter) newestInterpreter() (uint64, error) {
	address, err := i.memory.word(i.symbols.Runtime + i.layout.interpreters)
	if err == nil && address == 0 {
		err = errNotStarted
	}
	return address, err
}

// readStates lists the states of all interpreters, newest first.
func (i *Interpreter) readStates() (states []state, interpreters int, err error) {
	interpreter, err := i.memory.word(i.symbols.Runtime + i.layout.interpreters)
	for ; err == nil && interpreter != 0; interpreters++ {
		var s state
		s.next, err = i.memory.word(interpreter + i.layout.interpreter.threads)
		for err == nil && s.next != 0 && len(states)+interpreters < mostStates {
			s, err = i.readState(s.next)
			states = append(states, s)
		}
		if len(states)+interpreters >= mostStates {
			return nil, 0, errTooLarge
		}
		if err == nil {
			interpreter, err = i.memory.word(interpreter + i.layout.interpreter.next)
		}
	}
	return states, interpreters, err
}

func (i *Interpreter) readState(address uint64) (state, error) {
	l := i.layout.thread
	data, err := i.memory.read(address, max(l.next, l.id, l.frame)+wordSize)
	return state{address, data.word(l.next), data.word(l.id), data.word(l.frame)}, err
}

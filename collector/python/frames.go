package python

import (
	"slices"
	"strings"

	"commprof/profile"
)

const (
	mostFrames = 128
	mostLinks  = 3 * mostFrames // shims included
)

// The owners of a frame, from 3.11. A shim, which marks a call from C, has one of the last two.
const (
	ownedByThread = iota
	ownedByGenerator
	ownedByFrameObject
	ownedByInterpreter
	ownedByCStack
)

// call is what is read of a frame.
type call struct {
	address        uint64
	previous, code uint64
	instruction    uint64 // an index before 3.11, and then a pointer
	copyIndex      int32
	isShim         bool
	isLive         bool // false if it shows that it has returned or yielded
	isFromC        bool // its caller is C code, or may be
	mayBeOutermost bool
	isReadLater    bool // than the function that it has called
	hasMoved       bool // since, or may have, so the line of that call is unknown
	isEvaluating   bool // it runs an instruction or C code, and so is not waiting for a Python function
}

// walk reads all the frames before any code object, as the frames change fastest.
func (i *Interpreter) walk(s state) (frames []*profile.Frame, err error) {
	address := s.frame
	if hasCFrame := i.layout.minor == 11 || i.layout.minor == 12; hasCFrame && address != 0 {
		if address, err = i.memory.word(address + i.layout.thread.inCFrame); err != nil {
			return nil, err
		}
	}
	if err := i.readCalls(address); err != nil || len(i.calls) == 0 {
		return nil, err
	}
	i.markMoved()
	i.walks++
	frames = make([]*profile.Frame, 0, len(i.calls))
	for _, c := range i.calls {
		frame, err := i.frameOf(c)
		if err != nil {
			return nil, err
		}
		if frame != nil && (len(frames) == 0 || frame != i.importing || frames[len(frames)-1] != frame) {
			frames = append(frames, frame)
		}
	}
	if len(frames) == 0 {
		return nil, nil
	}
	return frames, nil
}

// readCalls fills i.calls, without the shims.
func (i *Interpreter) readCalls(address uint64) (err error) {
	size := i.layout.frame.size()
	var window record
	var start uint64
	var isReadLater bool
	callee := call{isFromC: true, mayBeOutermost: true}
	i.calls = i.calls[:0]
	for links := 0; address != 0 && len(i.calls) < mostFrames; links++ {
		if address%wordSize != 0 || links == mostLinks || slices.ContainsFunc(i.calls, func(c call) bool { return c.address == address }) {
			return errTorn
		}
		if address < start || uint64(len(window.from(address-start))) < size {
			// From 3.11 a frame's callers lie just below it, so one read gives most of them as they were at one moment.
			if start = address; i.layout.minor >= 11 {
				start -= address % pageSize
			}
			if window, err = i.memory.read(start, address-start+size); err != nil {
				return err
			}
			isReadLater = true
		}
		c := i.layout.decodeCall(window.from(address - start))
		if !c.isLive || c.isEvaluating && !callee.isFromC {
			return errTorn
		}
		if !c.isShim {
			c.address, c.isReadLater, isReadLater = address, isReadLater, false
			i.calls = append(i.calls, c)
		}
		address, callee = c.previous, c
	}
	if address == 0 && !callee.mayBeOutermost {
		return errTorn
	}
	return nil
}

// markMoved finds the callers that went on to another line between two reads. It stops at the first call that is still under way,
// as nothing further out can have moved. To try again instead would take time away from short functions.
func (i *Interpreter) markMoved() {
	again := func(old call) (now call, isSame bool) {
		data, err := i.memory.read(old.address, i.layout.frame.size())
		now = i.layout.decodeCall(data)
		return now, err == nil && now.isLive && now.code == old.code && now.previous == old.previous
	}
	for at := 1; at < len(i.calls); at++ {
		caller := &i.calls[at]
		if !caller.isReadLater {
			continue
		}
		if _, isSame := again(i.calls[at-1]); isSame {
			if now, isSame := again(*caller); isSame && now.instruction == caller.instruction {
				return
			}
		}
		caller.hasMoved = true
	}
}

func (l *layout) decodeCall(data record) call {
	const tagBits = 3 // of a _PyStackRef, from 3.14
	c := call{previous: data.word(l.frame.previous), code: data.word(l.frame.code) &^ tagBits, instruction: data.word(l.frame.instruction)}
	state := data.byte(l.frame.state)
	switch l.minor {
	case 9, 10:
		c.instruction = uint64(max(0, data.int32(l.frame.instruction)))
		c.isLive = l.minor == 9 && state == 1 || l.minor == 10 && state == 0
		c.isFromC, c.mayBeOutermost = true, true
	case 11:
		c.isLive = state <= ownedByGenerator
		c.isFromC = data.byte(l.frame.state-1) == 1            // is_entry
		c.mayBeOutermost = c.isFromC && state == ownedByThread // a generator that has yielded has no caller
	default:
		c.isShim = state == ownedByInterpreter || state == ownedByCStack
		c.isLive = c.isShim || state <= ownedByGenerator
		c.isFromC, c.mayBeOutermost = c.isShim, c.isShim
	}
	c.isEvaluating = l.frame.stackTop != 0 && !c.isShim && data.int32(l.frame.stackTop) < 0
	if l.frame.copyIndex != 0 {
		c.copyIndex = data.int32(l.frame.copyIndex)
	}
	return c
}

// frameOf returns nil for a shim that has a code object.
func (i *Interpreter) frameOf(c call) (*profile.Frame, error) {
	code, err := i.codeAt(c.code)
	if err != nil || code.isShim() {
		return nil, err
	}
	if strings.HasPrefix(code.file, "<frozen importlib.") {
		return i.importing, nil
	}
	index, err := i.instructionIndex(c, code)
	if err != nil {
		return nil, err
	}
	line := code.lines.at(index)
	if c.hasMoved {
		line = 0
	}
	if code.lastFrame == nil || code.lastFrame.Line != line {
		code.lastFrame = i.intern(code, line)
	}
	return code.lastFrame, nil
}

// instructionIndex counts in the bytecode's units of two bytes.
func (i *Interpreter) instructionIndex(c call, code *code) (index uint64, err error) {
	switch i.layout.minor {
	case 9:
		index = c.instruction / 2
	case 10:
		index = c.instruction
	default:
		first := c.code + i.layout.code.instructions
		if c.copyIndex != 0 { // the thread runs a copy of its own, which is listed after the list's length
			if first, err = i.memory.word(code.copies + wordSize*(1+uint64(uint32(c.copyIndex)))); err != nil {
				return 0, err
			}
		}
		if hasStarted := c.instruction != first-2; hasStarted {
			index = (c.instruction - first) / 2
		}
	}
	if index >= code.length {
		return 0, errTorn
	}
	return index, nil
}

package python

import (
	"bytes"
	"fmt"
)

// layout holds the offsets of the fields that are read. None follows a pthread mutex, so x86-64 and aarch64 have the same.
type layout struct {
	minor        int
	interpreters uint64 // in _PyRuntimeState
	interpreter  interpreterLayout
	thread       threadLayout
	frame        frameLayout
	code         codeLayout
	object       objectLayout
	text         textLayout
}

type interpreterLayout struct{ next, threads uint64 }

type threadLayout struct {
	next, id, frame uint64
	inCFrame        uint64 // in 3.11 and 3.12, frame points to a _PyCFrame, which has the frame here
}

type frameLayout struct {
	previous, code, instruction uint64
	state                       uint64 // f_executing in 3.9, f_state in 3.10, and then the owner
	stackTop                    uint64 // from 3.11 to 3.13
	copyIndex                   uint64 // tlbc_index, in free-threaded builds from 3.14
}

func (l frameLayout) size() uint64 {
	return max(l.previous+wordSize, l.code+wordSize, l.instruction+wordSize, l.copyIndex+4, l.state+1)
}

type codeLayout struct {
	file, name, firstLine, lines uint64
	instructions                 uint64 // from 3.11, before which a frame holds an index and not a pointer
	copies                       uint64 // co_tlbc, in free-threaded builds from 3.14
}

// objectLayout is that of any object of variable size, and where a bytes object's data starts.
type objectLayout struct{ kind, size, bytes uint64 }

type textLayout struct {
	length, state  uint64
	kindShift      uint64 // the bits of state from here are: 3 for the width, compact, ASCII
	ascii, compact uint64 // the sizes of the two headers
}

// fixedLayout is from the headers of the versions that do not publish their offsets.
func fixedLayout(minor int) layout {
	l := layout{minor: minor, object: objectLayout{kind: 8, size: 16, bytes: 32}}
	l.text = textLayout{length: 16, state: 32, kindShift: 2, ascii: 48, compact: 72}
	switch minor {
	case 9, 10:
		l.interpreters, l.interpreter.threads = 32, 8
		l.thread = threadLayout{next: 8, id: 176, frame: 24}
		l.frame = frameLayout{previous: 24, code: 32, instruction: 96, state: 108}
		if minor == 9 {
			l.frame.instruction, l.frame.state = 104, 116
		}
		l.code = codeLayout{file: 104, name: 112, firstLine: 40, lines: 120}
	case 11:
		l.interpreters, l.interpreter.threads = 40, 16
		l.thread = threadLayout{next: 8, id: 152, frame: 56, inCFrame: 8}
		l.frame = frameLayout{previous: 48, code: 32, instruction: 56, stackTop: 64, state: 69}
		l.code = codeLayout{file: 112, name: 128, firstLine: 72, lines: 136, instructions: 184}
	case 12:
		l.interpreters, l.interpreter.threads = 40, 72
		l.thread = threadLayout{next: 8, id: 136, frame: 56}
		l.frame = frameLayout{previous: 8, code: 0, instruction: 56, stackTop: 64, state: 70}
		l.code = codeLayout{file: 112, name: 128, firstLine: 68, lines: 136, instructions: 192}
		l.text.ascii, l.text.compact = 40, 56
	}
	return l
}

// sections says at which word of _Py_DebugOffsets each structure's offsets start.
type sections struct{ thread, threadID, frame, code, object, bytes, text uint64 }

func sectionsOf(minor int) (sections, bool) {
	s, isKnown := map[int]sections{
		13: {thread: 19, threadID: 24, frame: 28, code: 34, object: 44, bytes: 64, text: 67},
		14: {thread: 22, threadID: 27, frame: 31, code: 39, object: 50, bytes: 74, text: 77},
		15: {thread: 22, threadID: 30, frame: 39, code: 47, object: 58, bytes: 86, text: 89},
	}[minor]
	return s, isKnown
}

// publishedLayout reads _Py_DebugOffsets, with which _PyRuntime starts from 3.13.
func publishedLayout(offsets record, minor int, s sections) (l layout, isSound bool) {
	isSound = bytes.HasPrefix(offsets, []byte("xdebugpy"))
	word := func(index uint64) uint64 { return offsets.word(index * wordSize) }
	near := func(index uint64) uint64 {
		isSound = isSound && word(index) < pageSize/2
		return word(index)
	}
	l = layout{
		minor:        minor,
		interpreters: word(5),
		interpreter:  interpreterLayout{next: word(8), threads: word(9)},
		thread:       threadLayout{next: near(s.thread + 2), frame: near(s.thread + 4), id: near(s.threadID)},
		frame: frameLayout{
			previous: near(s.frame + 1), code: near(s.frame + 2), instruction: near(s.frame + 3), state: near(s.frame + 5),
		},
		code: codeLayout{
			file: near(s.code + 1), name: near(s.code + 3), lines: near(s.code + 4),
			firstLine: near(s.code + 5), instructions: near(s.code + 9),
		},
		object: objectLayout{kind: near(s.object + 1), size: near(s.bytes + 1), bytes: near(s.bytes + 2)},
		text:   textLayout{state: near(s.text + 1), length: near(s.text + 2), kindShift: 2, ascii: near(s.text + 3)},
	}
	l.text.compact = l.text.ascii + 2*wordSize
	if isFreeThreaded := word(2) != 0; minor == 13 {
		l.frame.stackTop = near(s.frame+3) + wordSize
	} else if isFreeThreaded {
		l.frame.copyIndex, l.code.copies, l.text.kindShift = near(s.frame+7), near(s.code+10), 8
	}
	// These hold in every build, and fail if a release has moved the sections.
	isSound = isSound && l.object.size == l.object.kind+wordSize && l.text.length == l.object.size && l.code.lines == l.code.name+wordSize
	return l, isSound
}

func readLayout(m *memory, symbols Symbols) (layout, error) {
	const firstCandidate = 0xc0 // the structures change between alphas and betas
	major, minor, name, isStable := 3, symbols.Minor, fmt.Sprintf("3.%d", symbols.Minor), true
	if symbols.Version != 0 {
		version, err := m.word(symbols.Version)
		if err != nil {
			return layout{}, fmt.Errorf("reading Python's version: %w", err)
		}
		major, minor, isStable = int(byte(version>>24)), int(byte(version>>16)), byte(version) >= firstCandidate
		name = fmt.Sprintf("%d.%d.%d", major, minor, byte(version>>8))
	} else if minor == 0 {
		name = "one before 3.11 whose number was not found"
	}
	s, isPublished := sectionsOf(minor)
	switch {
	case !isStable:
		return layout{}, fmt.Errorf("%w: an alpha or beta of %s", ErrUnknownVersion, name)
	case major == 3 && minor >= 9 && minor <= 12:
		return fixedLayout(minor), nil
	case major == 3 && isPublished:
		offsets, err := m.read(symbols.Runtime, (s.text+4)*wordSize)
		if err != nil {
			return layout{}, fmt.Errorf("reading Python's offsets: %w", err)
		}
		if l, isSound := publishedLayout(offsets, minor, s); isSound {
			return l, nil
		}
	}
	return layout{}, fmt.Errorf("%w: %s", ErrUnknownVersion, name)
}

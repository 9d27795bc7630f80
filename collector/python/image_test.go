package python

import (
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"testing"
	"unicode/utf8"
)

// image is a small memory that starts at address 0.
type image struct {
	bytes     []byte
	bytesRead int
}

func (m *image) ReadAt(data []byte, address int64) (int, error) {
	m.bytesRead += len(data)
	if count := copy(data, record(m.bytes).from(uint64(address))); count < len(data) {
		return count, io.EOF
	}
	return len(data), nil
}

func (m *image) set(address, value uint64) { binary.LittleEndian.PutUint64(m.bytes[address:], value) }

const (
	atRuntime = pageSize + 0x100*iota
	_
	_
	atVersion
	atInterpreter
	atState
	atCFrame
	atShim
	atOuter
	atInner
	atCode
	atName
	atFile
	atTable
	atCopies
	atThread
	imageSize = atThread + 2048
	codeType  = 0xc0de0
)

func imageSymbols() Symbols {
	return Symbols{Runtime: atRuntime, CodeType: codeType, Version: atVersion}
}

// newImage has a main thread in which a function has called itself, on line 7. From 3.13 the build is free-threaded.
func newImage(t testing.TB, minor int) *image {
	m := &image{bytes: make([]byte, imageSize)}
	m.set(atVersion, 3<<24|uint64(minor)<<16|0xf0)
	if s, isPublished := sectionsOf(minor); isPublished {
		copy(m.bytes[atRuntime:], "xdebugpy")
		for index, offset := range map[uint64]uint64{
			2: 1, 5: atVersion + 8 - atRuntime, 9: 8, s.thread + 2: 8, s.thread + 4: 16, s.threadID: 24,
			s.frame + 1: 8, s.frame + 3: 56, s.frame + 5: 78, s.frame + 7: 72,
			s.code + 1: 112, s.code + 3: 128, s.code + 4: 136, s.code + 5: 68, s.code + 9: 192,
			s.object + 1: 8, s.bytes + 1: 16, s.bytes + 2: 32, s.text + 1: 32, s.text + 2: 16, s.text + 3: 40,
		} {
			m.set(atRuntime+index*wordSize, offset)
		}
		m.set(atRuntime+(s.code+10)*wordSize, 184)
	}
	l, err := readLayout(&memory{process: m, allowance: mostBytesRead}, imageSymbols())
	check(t, err)
	m.set(atRuntime+l.interpreters, atInterpreter)
	m.set(atInterpreter+l.interpreter.threads, atState)
	m.set(atState+l.thread.id, atThread)
	m.set(atState+l.thread.frame, atInner)
	if minor == 11 || minor == 12 {
		m.set(atState+l.thread.frame, atCFrame)
		m.set(atCFrame+l.thread.inCFrame, atInner)
	}
	m.addFrames(l)
	m.addCode(l)
	return m
}

func (m *image) addFrames(l layout) {
	for _, frame := range []uint64{atInner, atOuter} {
		m.set(frame+l.frame.code, atCode)
		if l.minor >= 11 {
			m.set(frame+l.frame.instruction, atCode+l.code.instructions)
		} else if l.minor == 9 {
			m.bytes[frame+l.frame.state] = 1
		}
	}
	m.set(atInner+l.frame.previous, atOuter)
	if l.minor == 11 {
		m.bytes[atOuter+l.frame.state-1] = 1
	} else if l.minor > 11 {
		m.set(atOuter+l.frame.previous, atShim)
		m.bytes[atShim+l.frame.state] = ownedByInterpreter
	}
}

func (m *image) addCode(l layout) {
	m.set(atCode+l.object.kind, codeType)
	m.set(atCode+l.object.size, 1)
	m.set(atCode+l.code.firstLine, 7)
	m.set(atCode+l.code.firstLine+wordSize, atTable) // as co_code
	m.set(atCode+l.code.lines, atTable)
	m.set(atTable+l.object.size, 2)
	m.bytes[atTable+l.object.bytes] = 0x80
	if l.code.copies != 0 {
		m.set(atCode+l.code.copies, atCopies)
		m.set(atCopies+2*wordSize, atCode+l.code.instructions)
		m.bytes[atInner+l.frame.copyIndex] = 1
	}
	for _, text := range []struct {
		field, address uint64
		value          string
	}{{l.code.name, atName, "solve"}, {l.code.file, atFile, "a.py"}} {
		m.set(atCode+text.field, text.address)
		m.set(text.address+l.text.length, uint64(len(text.value)))
		m.set(text.address+l.text.state, (1|8|16)<<l.text.kindShift)
		copy(m.bytes[text.address+l.text.ascii:], text.value)
	}
}

func TestWhatDoesNotFitTogetherIsAnError(t *testing.T) {
	for minor := 9; minor <= 15; minor++ {
		whole, err := Attach(newImage(t, minor), imageSymbols())
		check(t, err)
		if frames, err := whole.Stack(true, 0); describe(frames) != "solve a.py:7\nsolve a.py:7\n" {
			t.Fatalf("3.%d: got %v and\n%s", minor, err, describe(frames))
		}
		l := whole.layout
		for name, change := range map[string][2]uint64{
			"a circle of threads":           {atState + l.thread.next, atState},
			"a circle of interpreters":      {atInterpreter + l.interpreter.next, atInterpreter},
			"a circle of frames":            {atOuter + l.frame.previous, atInner},
			"a caller that is not mapped":   {atInner + l.frame.previous, 1 << 40},
			"a caller at the last address":  {atInner + l.frame.previous, 1<<64 - wordSize},
			"a frame that has returned":     {atInner + l.frame.state, ownedByFrameObject},
			"an instruction beyond the end": {atInner + l.frame.instruction, 1 << 20},
			"an object that is not code":    {atCode + l.object.kind, codeType + 8},
			"a name without its end":        {atName + l.text.length, 3},
			"an endless name":               {atName + l.text.length, 1<<64 - 1},
			"an endless table":              {atTable + l.object.size, 1 << 62},
		} {
			m := newImage(t, minor)
			m.set(change[0], change[1])
			i, err := Attach(m, imageSymbols())
			check(t, err)
			if frames, err := i.Stack(true, 0); err == nil || frames != nil {
				t.Errorf("3.%d, %s: got\n%s", minor, name, describe(frames))
			}
		}
	}
}

func TestOnlyAnUnknownVersionIsFinal(t *testing.T) {
	unknown := map[uint64]string{0x030812f0: "3.8.18", 0x036300f0: "3.99.0", 0x040d00f0: "4.13.0", 0x030f00b1: "beta of 3.15"}
	for version, want := range unknown {
		m := newImage(t, 15)
		m.set(atVersion, version)
		if _, err := Attach(m, imageSymbols()); !errors.Is(err, ErrUnknownVersion) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", want, err)
		}
	}
	moved := newImage(t, 14)
	moved.set(atVersion, 0x030f00f0)
	if _, err := Attach(moved, imageSymbols()); !errors.Is(err, ErrUnknownVersion) {
		t.Errorf("with the offsets in other places: got %v", err)
	}
	early := newImage(t, 12)
	early.set(atRuntime+fixedLayout(12).interpreters, 0)
	for _, m := range []*image{early, {}} {
		if _, err := Attach(m, imageSymbols()); err == nil || errors.Is(err, ErrUnknownVersion) {
			t.Errorf("before Python has started: got %v", err)
		}
	}
}

func TestTheCacheIsBounded(t *testing.T) {
	m := newImage(t, 12)
	i, err := Attach(m, imageSymbols())
	check(t, err)
	for line := 1; line < 3*mostCachedBytes/entryBytes; line++ {
		m.set(atCode+i.layout.code.firstLine, uint64(line))
		frames, err := i.Stack(true, 0)
		check(t, err)
		if frames[0].Line != line || len(i.frames)+len(i.codes) > mostCachedBytes/entryBytes {
			t.Fatalf("line %d is %d, with %d frames and %d codes", line, frames[0].Line, len(i.frames), len(i.codes))
		}
	}
}

func TestLibraryOf(t *testing.T) {
	for file, want := range map[string]string{
		"/opt/env/lib/python3.12/site-packages/numpy/linalg/_linalg.py":   "numpy",
		"/usr/lib/python3/dist-packages/six.py":                           "six",
		"/sw/lib/python3.9/site-packages/ase-3.22-py3.9.egg/ase/atoms.py": "ase",
		"<__array_function__ internals>":                                  "numpy",
		"/usr/lib64/python3.9/json/decoder.py":                            "Python",
		"/opt/env/lib/python3.14t/threading.py":                           "Python",
		"/opt/lib/python312.zip/os.py":                                    "Python",
		"<frozen importlib._bootstrap>":                                   "Python",
		"/home/ada/python3.11/solve.py":                                   "",
		"/home/ada/lib/python3-tools/solve.py":                            "",
		"/home/ada/site-packages":                                         "",
		"<string>":                                                        "",
		"":                                                                "",
	} {
		if got := libraryOf(file); got != want {
			t.Errorf("%s is of %q, not %q", file, got, want)
		}
	}
}

// FuzzMemory changes an image between two reads of it. Each change is four bytes: an address, and two bytes to put there.
func FuzzMemory(f *testing.F) {
	for minor := range uint8(7) {
		f.Add(minor, []byte{0x08, 0x09, 0x00, 0x18}, true, uint64(0))
		f.Add(minor, []byte{0x10, 0x0b, 0xff, 0xff}, false, uint64(atCode))
	}
	f.Fuzz(func(t *testing.T, minor uint8, changes []byte, isMain bool, stackPointer uint64) {
		m := newImage(t, 9+int(minor%7))
		warm, err := Attach(m, imageSymbols())
		check(t, err)
		_, err = warm.Stack(true, 0)
		check(t, err)
		for ; len(changes) >= 4; changes = changes[4:] {
			copy(m.bytes[atRuntime+binary.LittleEndian.Uint16(changes)%(imageSize-atRuntime):], changes[2:4])
		}
		interpreters := []*Interpreter{warm}
		if cold, err := Attach(m, imageSymbols()); err == nil {
			interpreters = append(interpreters, cold)
		}
		for _, i := range interpreters {
			m.bytesRead = 0
			frames, err := i.Stack(isMain, stackPointer)
			if len(frames) > mostFrames || err != nil && frames != nil || m.bytesRead > mostBytesRead+mostTableBytes {
				t.Fatalf("got %d frames and %v from %d bytes", len(frames), err, m.bytesRead)
			}
			for _, frame := range frames {
				if frame.Line < 0 || !utf8.ValidString(frame.Function+frame.File) {
					t.Fatalf("got %+v", frame)
				}
			}
		}
	})
}

func FuzzLines(f *testing.F) {
	for minor := range uint8(3) {
		f.Add(minor, []byte{0xf0, 0x43, 0x01, 0x04, 0x80, 0xe9, 0x7f}, int32(1), true)
	}
	f.Fuzz(func(t *testing.T, minor uint8, data []byte, firstLine int32, isWhole bool) {
		table := decodeLines(9+int(minor%3), data, int(firstLine), isWhole)
		if len(table) > len(data)+2 {
			t.Fatalf("%d bytes gave %d spans", len(data), len(table))
		}
		for at, s := range table {
			if s.line < 0 || at > 0 && s.start <= table[at-1].start || table.at(uint64(s.start)) != int(s.line) {
				t.Fatalf("span %d of %v is wrong", at, table)
			}
		}
	})
}

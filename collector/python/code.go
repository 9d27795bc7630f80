package python

import (
	"strings"

	"commprof/profile"
)

const (
	mostCachedBytes = 1 << 20 // a node may have 128 interpreters
	mostTableBytes  = 256 << 10
	entryBytes      = 256 // about what a code or a frame takes, without its names and lines
	mostTrustedUses = 32
)

// identity tells a code object from an earlier one at its address. From 3.12 it includes co_version, which is a serial number.
type identity struct {
	file, name, lines uint64
	constants         [28]byte // the fields from co_firstlineno on
}

// code is what is kept of a code object.
type code struct {
	identity       identity
	function, file string
	library        string
	firstLine      int
	lines          lineTable
	length         uint64 // in instructions
	copies         uint64 // the address of the list of the threads' copies, which moves as it grows
	checked        uint64 // in this walk
	uses           int
	lastFrame      *profile.Frame
}

// isShim is true of the code that 3.13 and later put between a class's caller and its __init__.
func (c *code) isShim() bool { return c.firstLine == 0 && c.file == "__init__" }

// isTrusted says whether an equal identity is proof enough. Before 3.12, code that a program generates and frees again and again
// can repeat all the addresses of an earlier one. So that is read anew each time, and all other code now and then.
func (c *code) isTrusted(minor int) bool {
	isGenerated := c.library == "" && strings.HasPrefix(c.file, "<")
	return minor >= 12 || !isGenerated && c.uses < mostTrustedUses
}

func (i *Interpreter) codeAt(address uint64) (*code, error) {
	c := i.codes[address]
	if c != nil && c.checked == i.walks {
		return c, nil
	}
	l := i.layout.code
	data, err := i.memory.read(address, max(l.lines, l.copies)+wordSize)
	if err != nil {
		return nil, err
	}
	if data.word(i.layout.object.kind) != i.symbols.CodeType {
		return nil, errTorn
	}
	id := identity{file: data.word(l.file), name: data.word(l.name), lines: data.word(l.lines)}
	copy(id.constants[:], data.from(l.firstLine))
	copies, size := data.word(l.copies), data.word(i.layout.object.size)
	if c == nil || c.identity != id || !c.isTrusted(i.layout.minor) {
		old := c
		if c, err = i.readCode(id, size); err != nil {
			return nil, err
		}
		i.cached -= old.bytes()
		delete(i.codes, address)
		i.makeRoom(c.bytes())
		i.codes[address] = c
	}
	c.copies, c.checked = copies, i.walks
	c.uses++
	return c, nil
}

func (i *Interpreter) readCode(id identity, size uint64) (c *code, err error) {
	constants := record(id.constants[:])
	c = &code{identity: id, firstLine: int(constants.int32(0)), length: size}
	if i.layout.minor < 11 { // the instructions are in co_code, a bytes object that follows co_firstlineno
		if size, err = i.memory.word(constants.word(wordSize) + i.layout.object.size); err != nil {
			return nil, err
		}
		c.length = size / 2
	}
	if c.function, err = i.readText(id.name); err != nil {
		return nil, err
	}
	if c.file, err = i.readText(id.file); err != nil {
		return nil, err
	}
	table, isWhole, err := i.readBytes(id.lines, mostTableBytes)
	if err != nil {
		return nil, err
	}
	c.library, c.lines = libraryOf(c.file), decodeLines(i.layout.minor, table, c.firstLine, isWhole)
	return c, nil
}

func (c *code) bytes() int {
	if c == nil {
		return 0
	}
	return entryBytes + len(c.function) + len(c.file) + cap(c.lines)*spanBytes
}

type place struct {
	function, file string
	line           int
}

func (i *Interpreter) intern(c *code, line int) *profile.Frame {
	key := place{c.function, c.file, line}
	frame := i.frames[key]
	if frame == nil {
		frame = &profile.Frame{Function: c.function, File: c.file, Line: line}
		frame.Module = profile.Module{Kind: profile.ModuleScript, Library: c.library}
		i.makeRoom(entryBytes + len(c.function) + len(c.file))
		i.frames[key] = frame
	}
	return frame
}

// makeRoom empties a full cache. What is still in use is soon read again.
func (i *Interpreter) makeRoom(bytes int) {
	if i.cached+bytes > mostCachedBytes {
		i.forgetCode()
	}
	i.cached += bytes
}

func (i *Interpreter) forgetCode() {
	i.codes, i.frames, i.cached = map[uint64]*code{}, map[place]*profile.Frame{}, 0
}

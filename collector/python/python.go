// Package python reads the call stacks of a running CPython from outside its process, without stopping it. The memory is the user's and
// changes while it is read, so every loop, length and cache has a bound, and what does not fit together is an error.
package python

import (
	"errors"
	"fmt"
	"io"

	"commprof/profile"
)

// Symbols are an interpreter's, as addresses in the process.
type Symbols struct {
	Runtime  uint64 // _PyRuntime
	CodeType uint64 // PyCode_Type
	Version  uint64 // Py_Version, or 0 before 3.11
	Minor    int    // from the file's name or other symbols, or 0 if it is unknown
}

// ErrUnknownVersion is the one error of Attach after which it is of no use to try again.
var ErrUnknownVersion = errors.New("commprof cannot read this version of Python")

var (
	errNotStarted = errors.New("the Python interpreter has not started, or has ended")
	errTorn       = errors.New("the Python stack changed while it was read")
)

// A short function often returns between two reads, and another try costs a few microseconds.
const mostTries = 8

// Interpreter is the CPython of one process. It is for one goroutine at a time.
type Interpreter struct {
	memory  memory
	symbols Symbols
	layout  layout
	threads []thread // those that were found lately
	codes   map[uint64]*code
	frames  map[place]*profile.Frame
	cached  int    // bytes in codes and frames
	walks   uint64 // of a stack, so far
	calls   []call // kept for its capacity

	importing *profile.Frame // stands for all of the import machinery's frames in a row, which Python's tracebacks leave out too
}

// Attach finds the interpreter in a process's memory, which is /proc/PID/mem.
func Attach(process io.ReaderAt, symbols Symbols) (*Interpreter, error) {
	i := &Interpreter{memory: memory{process: process, allowance: mostBytesRead}, symbols: symbols}
	i.importing = &profile.Frame{Function: "import", Module: profile.Module{Kind: profile.ModuleScript, Library: standardLibrary}}
	i.forgetCode()
	var err error
	if i.layout, err = readLayout(&i.memory, symbols); err != nil {
		return nil, err
	}
	if _, err := i.newestInterpreter(); err != nil {
		return nil, err
	}
	return i, nil
}

// Stack returns a thread's innermost frames, innermost first, or none if it is not in Python code. The main thread is the process's
// first, and its stack pointer may be 0. Equal frames are one pointer until the cache is full, and must not be changed.
// A caller's Line is 0 if its call ended while the stack was read.
func (i *Interpreter) Stack(isMainThread bool, stackPointer uint64) (frames []*profile.Frame, err error) {
	i.memory.allowance = mostBytesRead
	for range mostTries {
		if frames, err = i.threadStack(isMainThread, stackPointer); err == nil {
			return frames, nil
		}
	}
	return nil, fmt.Errorf("reading a Python stack: %w", err)
}

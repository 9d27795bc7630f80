package symbols

import (
	"commprof/collector/unwind"
	"commprof/profile"
)

// Object is a program or a library.
type Object struct {
	Module profile.Module
	Err    error          // why it cannot be read, which may turn out only after Open
	Python *PythonSymbols // if it is CPython

	LinesErr error // why the latest Name could not read the lines that it has

	identity      identity
	file          Mapped // as it was last opened
	reopenings    int
	isFatalToName bool
}

// PythonSymbols are the addresses of CPython's _PyRuntime, PyCode_Type and Py_Version in its module. One that it lacks is 0.
type PythonSymbols struct {
	Runtime, CodeType, Version uint64
	Minor                      int // 12 for Python 3.12, or 0 if it cannot be told
}

// Location is an instruction in an object.
type Location struct {
	Object   *Object
	Address  uint64 // the module's own, or the offset in a file that cannot be read
	Start    uint64 // of its function, by symbol or unwind data
	Symbol   string // as the file has it, or ""
	Parallel bool   // it lies in the body of an OpenMP region
	Rule     unwind.Rule

	isNamed  bool
	function string
	linkedIn *profile.Module // of a library that is linked into the object
	calls    []call
}

// Kind is that of the module in the location's frames.
func (l *Location) Kind() profile.ModuleKind { return l.module().Kind }

func (l *Location) module() *profile.Module {
	if l.linkedIn != nil {
		return l.linkedIn
	}
	return &l.Object.Module
}

// Frames returns at least one frame, the innermost inlined one first. Only Reader.Name brings lines and inlined calls.
func (l *Location) Frames() []profile.Frame {
	calls := l.calls
	if len(calls) == 0 {
		calls = []call{{name{Function: l.function}, l.Parallel}}
	}
	frames := make([]profile.Frame, len(calls))
	for i, each := range calls {
		frames[i] = profile.Frame{
			Function: each.Function, File: each.File, Line: each.Line, Inlined: i < len(calls)-1, Parallel: each.isParallel,
			Module: *l.module(),
		}
		if each.Function == "" {
			frames[i].Offset = l.Start
		}
	}
	return frames
}

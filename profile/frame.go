package profile

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Module is a file of code that a process ran: its executable, a shared library or a Python file.
type Module struct {
	Path    string     `json:"path,omitempty"` // empty for a Python file, which the frame names
	Kind    ModuleKind `json:"kind,omitempty"`
	Library string     `json:"library,omitempty"` // the usual name of a known library or an installed Python package, such as "OpenBLAS"
}

// ModuleKind says what a module is for. It is empty for a shared library that commprof does not know, which may be the user's own.
type ModuleKind string

// The kinds of modules.
const (
	ModuleProgram     ModuleKind = "program"
	ModuleScript      ModuleKind = "script"      // Python's source
	ModuleInterpreter ModuleKind = "interpreter" // CPython itself, as an executable or a library
	ModuleSystem      ModuleKind = "system"      // the C library, the loader and the languages' runtimes
	ModuleMPI         ModuleKind = "mpi"         // and the probe
	ModuleOpenMP      ModuleKind = "openmp"
	ModuleBLAS        ModuleKind = "blas"
	ModuleLibrary     ModuleKind = "library" // any other known one, such as libm, FFTW or HDF5
)

func (m Module) isUnknown() bool { return m.Kind == "" && m.Path != "" }

// ReferenceBLAS is the Library of the BLAS that Netlib publishes as a model, which is not tuned.
const ReferenceBLAS = "reference BLAS"

// Frame is one call in a sampled stack.
type Frame struct {
	Function string `json:"function,omitempty"`
	Offset   uint64 `json:"offset,omitempty"` // where a function without a name starts, in its module's own addresses
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Inlined  bool   `json:"inlined,omitempty"`  // into the next frame outwards
	Parallel bool   `json:"parallel,omitempty"` // it is the body of an OpenMP region of the Function
	Begins   int    `json:"begins,omitempty"`   // the line at which that body does
	Module   Module `json:"module,omitzero"`
}

// Whole returns the frame's function, without the place in it. A script's keeps its file, as it has no module to tell it from others.
func (f Frame) Whole() Frame {
	whole := Frame{Function: f.Function, Offset: f.Offset, Module: f.Module}
	if f.Module.Kind == ModuleScript {
		whole.File = f.File
	}
	return whole
}

// MayBeOwn is false of a known library, and of what was inlined from the system's headers.
func (f Frame) MayBeOwn() bool {
	kind := f.Module.Kind
	isHeader := strings.HasPrefix(f.File, "/usr/include/") || strings.Contains(f.File, "/include/c++/") ||
		strings.Contains(f.File, "/lib/gcc/")
	isCandidate := f.Module.isUnknown() || kind == ModuleProgram || kind == ModuleScript
	return isCandidate && f.Module.Library == "" && !isHeader && f.Function != "_start"
}

// OwnFrame finds the innermost frame in the user's own code, or returns -1. Code with line numbers is taken to be the user's. An
// installed application has none, so there any frame outside the known libraries will do.
func OwnFrame(frames []Frame) int {
	if at := slices.IndexFunc(frames, func(f Frame) bool { return f.MayBeOwn() && f.Line > 0 }); at >= 0 {
		return at
	}
	return slices.IndexFunc(frames, Frame.MayBeOwn)
}

// pythonTag is what the files of Python's extensions have before their ".so".
var pythonTag = regexp.MustCompile(`\.cpython-[^.]*`)

// Nameless stands for the name of code that has none: "libsolver.so+0x9c40".
func Nameless(module string, offset uint64) string {
	return fmt.Sprintf("%s+%#x", pythonTag.ReplaceAllString(filepath.Base(module), ""), offset)
}

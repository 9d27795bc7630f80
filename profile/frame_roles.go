package profile

import (
	"slices"
	"strings"
)

// Roles are the frames of a stack to which its time is charged, as indexes from the innermost. Each is -1 where there is none.
// A light stack is folded to these frames, so that it counts in a report as it did before.
type Roles struct {
	Own     int // see OwnFrame
	Asker   int // the user's frame that asked for the time, if the innermost is not the user's
	Call    int // what the Asker called
	Library int // a frame in the library that is charged
	Entry   int // for an innermost function without a name, the nearest in its module that has one, or else the Call

	Runtime int // the outermost frame in OpenMP's runtime
	Body    int // of the parallel region that this runs
	Pragma  int // where that region was started
}

// RolesOf takes the frames innermost first.
func RolesOf(frames []Frame) Roles {
	r := Roles{Own: OwnFrame(frames), Asker: -1, Call: -1, Library: -1, Entry: -1, Runtime: -1, Body: -1, Pragma: -1}
	if len(frames) == 0 {
		return r
	}
	if leaf := frames[0]; leaf.Function == "" {
		r.Entry = slices.IndexFunc(frames, func(f Frame) bool { return f.Module == leaf.Module && f.Function != "" })
	}
	if r.Asker = askerOf(frames, r.Own); r.Asker > 0 {
		r.Call, r.Library = callIn(frames[:r.Asker]), libraryIn(frames[:r.Asker], frames[r.Asker].Module)
	} else if r.Own < 0 {
		r.Library = libraryWithoutAsker(frames)
	}
	if r.Entry < 0 && frames[0].Function == "" && r.Call > 0 {
		r.Entry = r.Call
	}
	r.findRegion(frames)
	return r
}

// askerOf takes an unknown shared library for someone else's if code with line numbers calls it from another module.
func askerOf(frames []Frame, own int) int {
	if leaf := frames[0].Module; leaf.isUnknown() {
		if at := slices.IndexFunc(frames, func(f Frame) bool { return f.Module != leaf && f.MayBeOwn() && f.Line > 0 }); at >= 0 {
			return at
		}
	}
	if own == 0 {
		return -1
	}
	return own
}

// callIn passes over what stands between a script and the function that it named: the interpreter, and a decorator's wrapper.
func callIn(beneath []Frame) int {
	return max(0, outermost(beneath, func(f Frame) bool {
		return f.Function != "" && f.Module.Kind != ModuleInterpreter && !strings.Contains(f.Function, "<locals>")
	}))
}

// libraryIn charges the innermost library that is known by name, or else the one that the asker called. The C library, the runtimes and
// the interpreter work for whichever library called them.
func libraryIn(beneath []Frame, asker Module) int {
	if at := slices.IndexFunc(beneath, inNamedLibrary); at >= 0 {
		return at
	}
	isOther := func(f Frame) bool { return f.Module != asker && f.Module.Kind != ModuleProgram && f.Module != Module{} }
	if at := outermost(beneath, func(f Frame) bool { return isOther(f) && f.Module.isUnknown() }); at >= 0 {
		return at
	}
	return outermost(beneath, isOther)
}

// libraryWithoutAsker is for a library's own threads, and for stacks that end before the user's code.
func libraryWithoutAsker(frames []Frame) int {
	if at := slices.IndexFunc(frames, inNamedLibrary); at >= 0 || frames[0].Module.Kind == ModuleProgram || frames[0].Module == (Module{}) {
		return at
	}
	return 0
}

func inNamedLibrary(f Frame) bool {
	kind := f.Module.Kind
	return kind == ModuleBLAS || kind == ModuleLibrary ||
		f.Module.Library != "" && kind != ModuleSystem && kind != ModuleInterpreter && kind != ModuleOpenMP
}

// findRegion goes by the runtime's frames, as a stripped program's bodies have no names to be known by.
func (r *Roles) findRegion(frames []Frame) {
	isCode := func(f Frame) bool { return f.Module.Kind != ModuleOpenMP && f.Module.Kind != ModuleSystem }
	r.Runtime = outermost(frames, func(f Frame) bool { return f.Module.Kind == ModuleOpenMP })
	if r.Body = outermost(frames, func(f Frame) bool { return f.Parallel }); r.Body > r.Runtime {
		r.Runtime = -1 // the stack ends in the body, and those frames are of a call that it made
	}
	if r.Runtime < 0 {
		return
	}
	if r.Body < 0 {
		r.Body = outermost(frames[:r.Runtime], isCode)
	}
	if at := slices.IndexFunc(frames[r.Runtime:], isCode); at >= 0 {
		r.Pragma = r.Runtime + at
	}
}

func outermost(frames []Frame, matches func(Frame) bool) int {
	for i, frame := range slices.Backward(frames) {
		if matches(frame) {
			return i
		}
	}
	return -1
}

package samples

import (
	"errors"
	"slices"
	"strings"

	"commprof/collector/python"
	"commprof/profile"
	"commprof/profile/reason"
)

// script is a process's Python, if it has one.
type script struct {
	interpreter *python.Interpreter
	isUnknown   bool
	lines       lateLines
}

// addScript puts Python's frames in the place of the interpreter's.
func (s *sampler) addScript(p *process, t *trail, m moment) {
	interpreter := s.interpreterOf(p, t)
	end := slices.IndexFunc(t.steps, func(s step) bool { return strings.HasPrefix(s.native.Symbol, "_PyEval_EvalFrame") })
	if interpreter == nil || end < 0 && t.kind.Cut == "" && !isInterpreters(t.steps) {
		return
	}
	isCut := end < 0 && t.kind.Cut != ""
	if end < 0 {
		end = len(t.steps)
	}
	for end > 0 && t.steps[end-1].kind() == profile.ModuleInterpreter {
		end--
	}
	frames, err := interpreter.Stack(m.isMain, m.registers.SP())
	if err != nil || len(frames) == 0 {
		return
	}
	frames, isSure := p.callersAt(m, t.steps, end, frames)
	if frames == nil {
		return
	} else if !isSure {
		t.kind.Inferred = len(frames)
	}
	if t.steps = t.steps[:end]; !isCut {
		t.kind.Cut = ""
	}
	for _, frame := range frames {
		t.steps = append(t.steps, step{named: frame})
	}
}

func isInterpreters(steps []step) bool {
	return len(steps) > 0 && steps[0].kind() == profile.ModuleInterpreter
}

// interpreterOf attaches to Python once a stack shows it.
func (s *sampler) interpreterOf(p *process, t *trail) *python.Interpreter {
	own := &p.image.script
	at := slices.IndexFunc(t.steps, func(s step) bool { return s.native.Object.Python != nil })
	if own.interpreter != nil || own.isUnknown || at < 0 || !p.image.memory.isOpen() {
		return own.interpreter
	}
	place := t.steps[at].native
	inFile, shift := place.Object.Python, s.addresses[at]-place.Address
	loaded := python.Symbols{Runtime: inFile.Runtime + shift, CodeType: inFile.CodeType + shift, Minor: inFile.Minor}
	if inFile.Version != 0 {
		loaded.Version = inFile.Version + shift
	}
	interpreter, err := python.Attach(&p.image.memory, loaded)
	if own.interpreter, own.isUnknown = interpreter, errors.Is(err, python.ErrUnknownVersion); own.isUnknown {
		s.book.note(profile.Gap{Reason: reason.PythonUnknown, Detail: err.Error()})
	}
	return own.interpreter
}

// scriptLine is the line of Python from which a thread has called MPI, if it has.
func scriptLine(t *trail) (place profile.Place, found bool) {
	if t == nil || t.kind.State != profile.StateMPI && t.kind.State != profile.StateMPIStartup || t.steps[0].named == nil {
		return place, false
	}
	at := slices.IndexFunc(t.steps, func(s step) bool { return s.kind() == profile.ModuleScript && s.mayBeOwn() })
	if at < 0 {
		at = slices.IndexFunc(t.steps, func(s step) bool { return s.kind() == profile.ModuleScript })
	}
	if at < 0 {
		return place, false
	}
	line := t.steps[at].named
	site := profile.Site{Function: line.Function, File: line.File, Line: line.Line}
	return profile.Place{Call: t.steps[0].named.Function, Site: site}, true
}

package samples

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"time"

	"commprof/collector/python"
	"commprof/collector/symbols"
	"commprof/profile"
	"commprof/profile/reason"
)

// script is a process's Python, if it has one.
type script struct {
	interpreter *python.Interpreter
	isUnknown   bool

	// As last seen for sure: what each line had called, and the frames that had called each module. No module is the interpreter.
	called  map[*profile.Frame]callee
	callers map[*symbols.Object][]*profile.Frame
}

type callee struct {
	module *symbols.Object
	waits  bool
}

func (s *script) learn(frames []*profile.Frame, made callee) {
	const mostLines = 4096
	if s.called == nil || len(s.called)+len(s.callers) > mostLines {
		s.called, s.callers = map[*profile.Frame]callee{}, map[*symbols.Object][]*profile.Frame{}
	}
	if s.callers[made.module] = frames; made.module != nil {
		s.called[frames[0]] = callee{made.module, made.waits || s.called[frames[0]].waits}
	}
}

// likelyCallers takes frames that were read after a call into a module had returned. They will not do if their line calls another.
func (s *script) likelyCallers(frames []*profile.Frame, module *symbols.Object) []*profile.Frame {
	if other := s.called[frames[0]].module; other != nil && other != module && s.callers[module] != nil {
		return s.callers[module]
	}
	return frames
}

// addScript puts Python's frames in the place of the interpreter's.
//
// They are read a moment after a sample. If the native call that it shows has returned by then, they are marked as inferred, and
// if the moment was long they are left out. If the thread has begun or ended a wait since, they are surely of another line.
func (s *sampler) addScript(p *process, t *trail, m moment) {
	const moment = 20 * time.Millisecond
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
	var module *symbols.Object
	if end > 0 {
		module = t.steps[end-1].native.Object
	}
	own, goesByState := &p.image.script, m.at == 0 || end == 0
	mayHaveMoved := m.oftenWaits && own.called[frames[0]].waits && own.callers[nil] != nil
	switch {
	case goesByState && !mayHaveMoved && m.isAsSeen(),
		!goesByState && end < len(t.steps) && p.stillShows(m, t.steps[max(0, end-2):end+1]):
		own.learn(frames, callee{module, m.at == 0})
	case goesByState && own.callers[module] != nil:
		frames, t.kind.Inferred = own.callers[module], len(own.callers[module])
	case goesByState || sinceBoot()-m.at > moment:
		return
	default:
		if end < len(t.steps) {
			frames = own.likelyCallers(frames, module)
		}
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

// stillShows reports whether the process's stack still has the return addresses that a sample had.
func (p *process) stillShows(m moment, steps []step) bool {
	for _, step := range steps {
		var now [8]byte
		if then, isThere := m.word(step.slot); isThere {
			if _, err := p.image.memory.ReadAt(now[:], int64(step.slot)); err != nil || binary.NativeEndian.Uint64(now[:]) != then {
				return false
			}
		}
	}
	return true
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

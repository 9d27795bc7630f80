package samples

import (
	"slices"
	"strconv"
	"time"

	"commprof/collector/perf"
	"commprof/collector/symbols"
	"commprof/collector/unwind"
	"commprof/profile"
)

// trail is where a thread was seen, and the time that has been put down to that and not yet named.
type trail struct {
	account *account
	kind    profile.StackKind
	steps   []step // innermost first
	seconds float64

	wants   *callers // while it has none of the user's frames
	file    string
	onFile  bool
	syncing bool
}

// step is a frame of native code, which has its names later, or any other.
type step struct {
	native *symbols.Location
	named  *profile.Frame
	slot   uint64            // where in the stack the address was
	start  *symbols.Location // of the function, if that is a parallel region's body
}

// frames needs the step's locations to have been named.
func (s step) frames() []profile.Frame {
	if s.native == nil {
		return []profile.Frame{*s.named}
	}
	frames := s.native.Frames()
	if s.start != nil {
		first := s.start.Frames()
		frames[len(frames)-1].Begins = first[len(first)-1].Line
	}
	return frames
}

func (s step) kind() profile.ModuleKind {
	if s.native != nil {
		return s.native.Kind()
	}
	return s.named.Module.Kind
}

func (s step) mayBeOwn() bool {
	if s.native == nil {
		return s.named.MayBeOwn()
	}
	module := s.native.Object.Module
	module.Kind = s.native.Kind()
	return profile.Frame{Function: s.native.Symbol, Module: module}.MayBeOwn()
}

// in returns the trail with a state.
func (t *trail) in(state profile.State) *trail {
	if t.kind.State == state {
		return t
	}
	other := *t
	other.kind.State, other.seconds = state, 0
	return &other
}

// moment is a thread's state in user space. The stack is the user's data, and nothing but return addresses is taken from it.
type moment struct {
	registers unwind.Registers
	stack     []byte
	thread    int
	isMain    bool
	at        time.Duration // of a sample; 0 for a thread that stands still
	isAsSeen  func() bool   // the thread still runs, or still stands there
	waitRate  float64       // how often in a second it has lately slept or waited for a file
}

// trace unwinds a stack, and tells the state from its frames.
func (s *sampler) trace(p *process, m moment) *trail {
	t := &trail{account: p.image.account, kind: profile.StackKind{State: profile.StateCompute, Worker: !m.isMain}}
	isOwn := p.image.isOwn
	var cut profile.Cut
	s.steps, s.addresses = s.steps[:0], s.addresses[:0]
	t.kind.Cut = unwind.Walk(m.registers, m.stack, func(address, slot uint64) *unwind.Rule {
		location := s.locate(p, address)
		if location == nil {
			return nil
		}
		next := step{native: location, slot: slot}
		if location.Parallel {
			next.start = s.locate(p, address-(location.Address-location.Start))
		}
		switch s.steps, s.addresses = append(s.steps, next), append(s.addresses, address); {
		case !isOwn:
			cut = profile.CutProcessGone
		case location.Object.Err != nil:
			cut = profile.CutUnreadable
		case len(s.steps) == profile.MostFrames:
			cut = profile.CutTooDeep
		default:
			return &location.Rule
		}
		return nil
	})
	if cut != "" {
		t.kind.Cut = cut
	}
	t.steps = slices.Clone(s.steps)
	s.addScript(p, t, m)
	s.classify(t, m.isMain && p.image.account.isRank)
	if t.kind.State == profile.StateCompute || t.kind.State == profile.StateThreadWait {
		p.image.callers.complete(t, m)
	}
	return t
}

// prepare unwinds samples side by side, so that one question to the helper gets each of them a frame further.
func (s *sampler) prepare(samples []perf.Record) {
	const mostRounds = 64
	for round := 0; len(samples) > 1 && round < mostRounds; round++ {
		var unfinished []perf.Record
		wanted := map[*symbols.Object][]uint64{}
		for _, r := range samples {
			p := s.byID[r.Process]
			if p == nil || p.isRoot || !p.image.isOwn || r.Time < p.image.since || len(r.Registers) == 0 {
				continue
			}
			depth := 0
			unwind.Walk(unwind.FromPerf(r.Registers), r.Stack, func(address, _ uint64) *unwind.Rule {
				object, offset := s.placeOf(p, address)
				if depth++; object == nil || object.Err != nil || depth == profile.MostFrames {
					return nil
				}
				if known := s.reader.Known(object, offset); known != nil {
					return &known.Rule
				}
				wanted[object], unfinished = append(wanted[object], offset), append(unfinished, r)
				return nil
			})
		}
		for object, offsets := range wanted {
			slices.Sort(offsets)
			s.reader.Locate(s.context, object, slices.Compact(offsets))
		}
		samples = unfinished
	}
}

// locate returns nil for an address that is in no file, as that of code which was made at run time.
func (s *sampler) locate(p *process, address uint64) *symbols.Location {
	object, offset := s.placeOf(p, address)
	if object == nil {
		return nil
	}
	return s.reader.At(s.context, object, offset)
}

func (s *sampler) placeOf(p *process, address uint64) (object *symbols.Object, fileOffset uint64) {
	m := p.space.find(address)
	if (m == nil || p.space.listed == 0) && p.image.isOwn {
		s.mapped += p.space.list(p.folder, s.now)
		m = p.space.find(address)
	}
	if m == nil || m.inode == 0 && m.path != "[vdso]" {
		return nil, 0
	}
	return s.objectOf(p, m), address - m.start + m.offset
}

func (s *sampler) objectOf(p *process, m *mapping) *symbols.Object {
	if m.object == nil {
		isProgram := pathOf([]byte(m.path)) == pathOf([]byte(p.space.program)) || p.space.program == "" && m == &p.space.mappings[0]
		file := symbols.Mapped{Process: p.id, Path: m.path, Inode: m.inode, IsProgram: isProgram, Seen: s.book.timeOf(s.now)}
		m.object = s.reader.Open(s.context, file)
	}
	return m.object
}

// callOf names the system call that a sample in the kernel is in. The C library may make it from a function or two further in.
func (s *sampler) callOf(t *trail) call {
	const deepest = 3
	for _, step := range t.steps[:min(len(t.steps), deepest)] {
		if step.native == nil {
			break
		}
		if found := s.calls.named(step.native.Symbol); found != otherCall || step.kind() != profile.ModuleSystem {
			return found
		}
	}
	return otherCall
}

// placeCall makes a trail I/O if its call is on a file. It returns what the call's descriptor leads to.
func (s *sampler) placeCall(p *process, t *trail, made call, descriptor uint64, isNow bool) (target []byte) {
	if !made.isIO() {
		return nil
	}
	if made.hasDescriptor() && p.image.isOwn {
		target = p.folder.link("fd/"+strconv.FormatUint(descriptor, 10), s.buffer)
	}
	// Pipes and sockets stay open for long, so a descriptor that has been closed since was a file's.
	if t.onFile = len(target) == 0 && (p.image.isOwn || !made.hasDescriptor()) || isFile(target); t.onFile {
		if t.file, p.usesFiles = pathOf(target), true; !isNow && !p.files.holds(descriptor, t.file) {
			t.file = "" // the descriptor may have been another file's at the time
		}
		t.syncing = made == syncCall || (made == writeCall || made == writeAtCall) && p.files.isSynced(t.file)
		if t.kind.State == profile.StateCompute {
			t.kind.State = profile.StateIO
		}
	}
	p.files.sight(made, t.file, t.onFile)
	return target
}

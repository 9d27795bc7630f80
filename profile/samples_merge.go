package profile

import (
	"cmp"
	"maps"
	"slices"

	"commprof/profile/reason"
)

// Tally sums samples, from a node's threads or from sections. Its zero value is ready.
type Tally struct {
	watches  []Watch
	joined   int // watches that were left when they were last joined
	programs map[string]*Program
	members  map[memberKey]*tallyMember
	files    map[string]*File
	stacks   map[stackKey]float64
	listed   int // bytes in the stacks' lists of frames
	frames   []Frame
	indexes  map[Frame]int
}

type memberKey struct {
	program, node string
	number        int
	isRank        bool
}

type tallyMember struct {
	seconds   Seconds
	functions map[int]float64
	children  float64
}

type stackKey struct {
	StackKind
	frames string
}

func entry[Key comparable, Value any](table *map[Key]*Value, key Key, first Value) *Value {
	if *table == nil {
		*table = map[Key]*Value{}
	}
	if (*table)[key] == nil {
		(*table)[key] = &first
	}
	return (*table)[key]
}

func (t *Tally) index(frame Frame) int {
	index, isKnown := t.indexes[frame]
	if !isKnown {
		if t.indexes == nil {
			t.indexes = map[Frame]int{}
		}
		index, t.indexes[frame], t.frames = len(t.frames), len(t.frames), append(t.frames, frame)
	}
	return index
}

// AddProgram adds some of a program's processes.
func (t *Tally) AddProgram(more Program) {
	p := entry(&t.programs, more.Name, Program{Name: more.Name, Seconds: Seconds{}})
	p.Processes, p.CPU, p.PeakMemory = p.Processes+more.Processes, p.CPU+more.CPU, max(p.PeakMemory, more.PeakMemory)
	p.Alone += more.Alone
	if cmp.Or(more.Threads-p.Threads, p.CPUs-more.CPUs) > 0 {
		p.Threads, p.CPUs = more.Threads, more.CPUs
	}
	p.Add(more.Transfers)
	addAll(p.Seconds, more.Seconds)
}

// AddMember takes the member's functions as frames, in the place of its own indexes.
func (t *Tally) AddMember(more Member, functions map[Frame]float64) {
	m := entry(&t.members, memberKey{more.Program, more.Node, more.Number, more.IsRank}, tallyMember{Seconds{}, map[int]float64{}, 0})
	addAll(m.seconds, more.Seconds)
	m.children += more.Children
	for function, seconds := range functions {
		m.functions[t.index(function)] += seconds
	}
}

// AddFile adds some use of a file.
func (t *Tally) AddFile(more File) {
	f := entry(&t.files, more.Path, File{Path: more.Path})
	f.Add(more.Transfers)
	f.Seconds, f.SyncSeconds = f.Seconds+more.Seconds, f.SyncSeconds+more.SyncSeconds
}

// AddStack takes the frames innermost first.
func (t *Tally) AddStack(kind StackKind, frames []Frame, seconds float64) {
	if lost := len(frames) - MostFrames; lost > 0 {
		frames, kind.Inferred, kind.Cut = frames[:MostFrames], max(0, kind.Inferred-lost), CutTooDeep
	}
	var list FrameList
	for _, frame := range frames {
		list = list.With(t.index(frame))
	}
	t.addList(kind, list, seconds)
}

func (t *Tally) addList(kind StackKind, list FrameList, seconds float64) {
	if t.stacks == nil {
		t.stacks = map[stackKey]float64{}
	}
	before := len(t.stacks)
	t.stacks[stackKey{kind, string(list)}] += seconds
	t.listed += (len(t.stacks) - before) * len(list)
}

func addAll(sum, more Seconds) {
	for state, seconds := range more {
		sum[state] += seconds
	}
}

// Add adds a whole section.
func (t *Tally) Add(s Samples) {
	t.watches = append(t.watches, s.Watches...)
	for _, program := range s.Programs {
		t.AddProgram(program)
	}
	for _, member := range s.Members {
		functions := map[Frame]float64{}
		for index, seconds := range member.Functions {
			functions[s.Frames[index]] += seconds
		}
		t.AddMember(member, functions)
	}
	for _, file := range s.Files {
		t.AddFile(file)
	}
	indexes := make([]int, len(s.Frames)) // looking each frame up for every stack would be most of a merge
	for i, frame := range s.Frames {
		indexes[i] = t.index(frame)
	}
	var list FrameList
	for _, stack := range s.Stacks {
		list = list[:0]
		for index := range stack.Frames.indexes() {
			list = list.With(indexes[index])
		}
		t.addList(stack.StackKind, list, stack.Seconds)
	}
}

// Compact folds what has grown far past the bounds, so that the memory stays within some multiple of them.
func (t *Tally) Compact(multiple int) {
	const mostListed = 2 * MostStacks * MostFrames // as folding needs each of them as a whole Frame
	items := len(t.stacks) + len(t.files) + len(t.programs) + len(t.frames)/8
	if items > multiple*MostStacks || t.listed > mostListed || len(t.watches) > t.joined*2+MostStacks {
		sums := t.Samples()
		*t = Tally{joined: len(sums.Watches)}
		t.Add(sums)
	}
}

// Samples returns the sums, heaviest first and within the bounds. What goes beyond those is folded, so no time is lost.
func (t *Tally) Samples() Samples {
	const ofAllMembers, leastFunctions = 400_000, 3
	return t.within(MostStacks, max(leastFunctions, min(MostFunctions, ofAllMembers/(len(t.members)+1))))
}

func (t *Tally) within(stacks, functions int) Samples {
	kept := &Tally{}
	programs := t.heaviestPrograms()
	for _, program := range programs {
		kept.AddProgram(program)
	}
	rename := func(name string) string {
		if kept.programs[name] == nil && len(t.programs) > MostPrograms {
			return ""
		}
		return name
	}
	for _, file := range t.heaviestFiles() {
		kept.AddFile(file)
	}
	for _, stack := range foldStacks(t.sortedStacks(), stacks) {
		stack.Program = rename(stack.Program)
		kept.AddStack(stack.StackKind, stack.frames, stack.seconds)
	}
	s := Samples{Watches: joinWatches(t.watches), Programs: kept.heaviestPrograms(), Files: kept.heaviestFiles()}
	final := &Tally{} // numbers the frames in the order of the stacks, so that the result does not depend on that of the input
	for _, stack := range kept.sortedStacks() {
		var list FrameList
		for _, frame := range stack.frames {
			list = list.With(final.index(frame))
		}
		s.Stacks = append(s.Stacks, SampledStack{stack.StackKind, list, stack.seconds})
	}
	for _, member := range t.sortedMembers() {
		if rename(member.program) == member.program {
			s.Members = append(s.Members, t.memberOf(member, functions, final))
		}
	}
	s.Frames = final.frames
	return s
}

func (t *Tally) heaviestPrograms() (list []Program) {
	for _, program := range t.programs {
		list = append(list, *program)
	}
	slices.SortFunc(list, func(a, b Program) int {
		return cmp.Or(cmp.Compare(max(b.CPU, b.Seconds.Sum()), max(a.CPU, a.Seconds.Sum())), cmp.Compare(a.Name, b.Name))
	})
	for i := MostPrograms - 1; len(list) > MostPrograms && i < len(list); i++ {
		list[i].Name = ""
	}
	return list
}

// heaviestFiles goes by time, and counts bytes at a fast disk's rate for the files that no sample fell in.
func (t *Tally) heaviestFiles() (list []File) {
	for _, file := range t.files {
		list = append(list, *file)
	}
	weight := func(f File) float64 { return f.Seconds + (float64(f.Read)+float64(f.Written))/1e10 }
	slices.SortFunc(list, func(a, b File) int { return cmp.Or(cmp.Compare(weight(b), weight(a)), cmp.Compare(a.Path, b.Path)) })
	for i := MostFiles - 1; len(list) > MostFiles && i < len(list); i++ {
		list[i].Path = ""
	}
	return list
}

func (t *Tally) sortedMembers() []memberKey {
	return slices.SortedFunc(maps.Keys(t.members), func(a, b memberKey) int {
		return cmp.Or(cmp.Compare(a.program, b.program), compareFlags(b.isRank, a.isRank), cmp.Compare(a.number, b.number),
			cmp.Compare(a.node, b.node))
	})
}

func (t *Tally) memberOf(key memberKey, functions int, frames *Tally) Member {
	sums := t.members[key]
	member := Member{Program: key.program, Node: key.node, Number: key.number, IsRank: key.isRank, Seconds: maps.Clone(sums.seconds)}
	member.Children = sums.children
	heaviest := slices.SortedFunc(maps.Keys(sums.functions), func(a, b int) int {
		return cmp.Or(cmp.Compare(sums.functions[b], sums.functions[a]), compareFrames(t.frames[a], t.frames[b]))
	})
	for _, index := range heaviest[:min(len(heaviest), functions)] {
		if member.Functions == nil {
			member.Functions = map[int]float64{}
		}
		member.Functions[frames.index(t.frames[index])] = sums.functions[index]
	}
	return member
}

// Merge sums sections.
func (s Samples) Merge(more []Section) Section {
	if len(more) == 0 {
		return s
	}
	var t Tally
	t.Add(s)
	for _, other := range more {
		t.Add(other.(Samples))
		t.Compact(16)
	}
	return t.Samples()
}

// Members counts them, as they are all that no bound limits.
func (t *Tally) Members() int { return len(t.members) }

// Outline is small enough to be sent every few seconds.
func (s Samples) Outline() Samples {
	const stacks, points = 48, 16
	var t Tally
	t.Add(Samples{Watches: s.Watches, Programs: s.Programs, Frames: s.Frames})
	for _, stack := range s.Stacks {
		frames := withRolesOnly(fullStack{frames: s.FramesOf(stack)}).frames
		t.AddStack(StackKind{Program: stack.Program, State: stack.State, Cut: CutFolded}, frames, stack.Seconds)
	}
	outline := t.within(stacks, 0)
	outline.Programs = outline.Programs[:min(len(outline.Programs), points)]
	for i, watch := range outline.Watches {
		outline.Watches[i] = watch.Within(points)
	}
	return outline
}

// Shrink folds stacks and coarsens the timelines, and then drops the members.
func (s Samples) Shrink(level Level, why Gap) (Section, []Gap) {
	stacks, points := MostStacks>>(3*level), WatchPoints>>(2*level)
	var t Tally
	t.Add(s)
	lighter := t.within(stacks, MostFunctions/4)
	if level >= DropPeers {
		lighter.Members = nil
	}
	for i, watch := range lighter.Watches {
		lighter.Watches[i] = watch.Within(points)
	}
	if lighter.Weight() >= s.Weight() {
		return s, nil
	}
	return lighter, []Gap{why.About(reason.Samples)}
}

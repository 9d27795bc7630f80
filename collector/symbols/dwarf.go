package symbols

import (
	"cmp"
	"debug/dwarf"
	"slices"
	"sort"
)

// callsIn gives each address the calls that it lies in: the innermost inlined one first, and last the function that holds them all.
// Each has the line at which it stands, and its symbol for a name. It reads only the compilation units that hold an address.
func callsIn(sections map[string][]byte, addresses []uint64) (calls [][]name) {
	calls = make([][]name, len(addresses))
	defer func() { _ = recover() }() // a malformed unit costs only itself and those after it
	data, err := newDWARF(sections)
	if err != nil {
		return calls
	}
	targets := make([]*target, len(addresses))
	for i, address := range addresses {
		targets[i] = &target{address: address, index: i}
	}
	slices.SortFunc(targets, func(a, b *target) int { return cmp.Compare(a.address, b.address) })
	for units := data.Reader(); ; units.SkipChildren() {
		entry, err := units.Next()
		if err != nil || entry == nil {
			return calls
		}
		// Several units may claim a C++ function that each had a copy of.
		within := slices.DeleteFunc(targetsOf(data, entry, targets), func(t *target) bool { return calls[t.index] != nil })
		if len(within) == 0 {
			continue
		}
		slices.SortFunc(within, func(a, b *target) int { return cmp.Compare(a.address, b.address) })
		u := unit{Data: data, entry: entry, targets: slices.Compact(within), symbols: map[dwarf.Offset]string{}}
		u.readLines()
		u.readFunctions()
		for _, t := range u.targets {
			calls[t.index] = t.calls()
		}
	}
}

// target is an address that is being looked up.
type target struct {
	address uint64
	index   int
	place   name   // its own file and line
	scopes  []name // its function, and then the inlined ones, each with the place that called it
}

func (t *target) calls() (calls []name) {
	place := t.place
	for _, scope := range slices.Backward(t.scopes) {
		calls = append(calls, name{scope.Function, place.File, place.Line})
		place = scope
	}
	if calls == nil && place.File != "" {
		return []name{place}
	}
	return calls
}

// between returns the targets in a range of addresses. A linker moves the code that it drops to address 0 or 1.
func between(targets []*target, start, end uint64) []*target {
	if start <= 1 || end <= start {
		return nil
	}
	targets = targets[sort.Search(len(targets), func(i int) bool { return targets[i].address >= start }):]
	return targets[:sort.Search(len(targets), func(i int) bool { return targets[i].address >= end })]
}

func targetsOf(data *dwarf.Data, entry *dwarf.Entry, targets []*target) (within []*target) {
	ranges, _ := data.Ranges(entry)
	for _, span := range ranges {
		within = append(within, between(targets, span[0], span[1])...)
	}
	return within
}

// unit is a compilation unit, with its targets by address.
type unit struct {
	*dwarf.Data
	entry   *dwarf.Entry
	targets []*target
	files   []*dwarf.LineFile

	symbols     map[dwarf.Offset]string
	definitions []declaration // of all its functions, once they are needed
}

// readLines scans the whole table, because LineReader.SeekPC assumes an order that compilers do not keep.
func (u *unit) readLines() {
	lines, err := u.LineReader(u.entry)
	if err != nil || lines == nil {
		return
	}
	previous, isDropped := dwarf.LineEntry{EndSequence: true}, false
	for row := (dwarf.LineEntry{}); lines.Next(&row) == nil; previous = row {
		if previous.EndSequence {
			isDropped = row.Address <= 1
		} else if !isDropped && previous.File != nil {
			for _, t := range between(u.targets, previous.Address, row.Address) {
				t.place = name{File: previous.File.Name, Line: previous.Line}
			}
		}
	}
	u.files = lines.Files()
}

func (u *unit) readFunctions() {
	entries := u.Reader()
	entries.Seek(u.entry.Offset)
	// A function may be defined within another, or within a type of another's, but not within any other type.
	for depth, outerDepth := 0, 0; ; {
		entry, err := entries.Next()
		if err != nil || entry == nil {
			return
		}
		isWanted := true
		switch entry.Tag {
		case 0:
			depth--
		case dwarf.TagSubprogram, dwarf.TagInlinedSubroutine:
			isWanted = u.enter(entry) || entry.Tag == dwarf.TagSubprogram
			if outerDepth == 0 {
				outerDepth = depth
			}
		case dwarf.TagClassType, dwarf.TagStructType, dwarf.TagUnionType, dwarf.TagEnumerationType:
			isWanted = outerDepth > 0
		}
		if entry.Children && isWanted {
			depth++
		} else {
			entries.SkipChildren()
		}
		if depth <= outerDepth {
			outerDepth = 0
		}
		if depth <= 0 {
			return
		}
	}
}

// enter notes a function, or an inlined copy of one, in the targets that it holds. It reports whether there are any.
func (u *unit) enter(entry *dwarf.Entry) bool {
	within := targetsOf(u.Data, entry, u.targets)
	if len(within) == 0 {
		return false
	}
	line, _ := entry.Val(dwarf.AttrCallLine).(int64)
	scope := name{Function: u.symbolOf(entry), Line: int(line)}
	if file, ok := entry.Val(dwarf.AttrCallFile).(int64); ok && uint64(file) < uint64(len(u.files)) && u.files[file] != nil {
		scope.File = u.files[file].Name
	}
	for _, t := range within {
		if entry.Tag == dwarf.TagSubprogram {
			t.scopes = nil
		} else if t.scopes == nil {
			t.scopes = []name{{}}
		}
		t.scopes = append(t.scopes, scope)
	}
	return true
}

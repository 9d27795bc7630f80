package unwind

import (
	"encoding/binary"
	"slices"
	"testing"

	"commprof/profile"
)

// Real programs' stacks are tested in collector/symbols. Here are the cases that samples seldom fall on.

const (
	function = 0x1000
	top      = 0x7000 // of the stack
)

// section is a .debug_frame for 256 bytes at function. Its common entry is that of every function on x86-64.
func section(instructions ...byte) []byte {
	entry := func(body ...[]byte) []byte {
		return slices.Concat(binary.LittleEndian.AppendUint32(nil, uint32(len(slices.Concat(body...)))), slices.Concat(body...))
	}
	return slices.Concat(entry([]byte{0xff, 0xff, 0xff, 0xff, 1, 0, 1, 0x78, 16, 0x0c, 7, 8, 0x90, 1}),
		entry(make([]byte, 4), words(function, 256), instructions))
}

func words(values ...uint64) (bytes []byte) {
	for _, value := range values {
		bytes = binary.LittleEndian.AppendUint64(bytes, value)
	}
	return bytes
}

func TestOneStep(t *testing.T) {
	stub := []byte{0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22}
	stack := words(0xa1, top+32, 0xc1, 0xd1)
	for what, c := range map[string]struct {
		instructions []byte
		at           uint64
		caller, slot uint64
		cut          profile.Cut
	}{
		"at the entry":                 {nil, 0, 0xa0, top, ""},
		"before a push":                {[]byte{0x44, 0x0e, 24}, 3, 0xa0, top, ""},
		"after it":                     {[]byte{0x44, 0x0e, 24}, 4, 0xc0, top + 16, ""},
		"a restored return address":    {[]byte{0x90, 2, 0xd0}, 0, 0xa0, top, ""},
		"an undefined one":             {[]byte{0x07, 16}, 0, 0, 0, ""},
		"one in a register":            {[]byte{0x0e, 0, 0x09, 16, 5}, 0, 0xd0d0, 0, ""},
		"a computed one":               {[]byte{0x16, 16, 2, 0x75, 1}, 0, 0, 0, profile.CutNoUnwindData},
		"a signed one":                 {[]byte{0x2d, 0x0e, 0x2d, 0x2d, 0x0e, 24}, 0, 0xc0, top + 16, ""},
		"a stub before its push":       {stub, 6, 0xa0, top, ""},
		"a stub after it":              {stub, 11, top + 31, top + 8, ""},
		"a realigned stack":            {[]byte{0x0f, 3, 0x76, 0x78, 0x06}, 0, 0xd0, top + 24, ""},
		"an unknown expression":        {[]byte{0x0f, 1, 0x9c}, 0, 0, 0, profile.CutNoUnwindData},
		"an unknown instruction":       {[]byte{0x30}, 0, 0, 0, profile.CutNoUnwindData},
		"nothing remembered":           {[]byte{0x0b}, 0, 0, 0, profile.CutNoUnwindData},
		"an unknown register":          {[]byte{0x0d, 12}, 0, 0, 0, profile.CutNoRegister},
		"a caller below the stack":     {[]byte{0x12, 7, 1}, 0, 0, 0, profile.CutNoUnwindData},
		"a frame beyond the copy":      {[]byte{0x0e, 40}, 0, 0, 0, profile.CutTooDeep},
		"an address past the function": {nil, 256, 0, 0, profile.CutNoUnwindData},
	} {
		table, registers := NewTable(section(c.instructions...), 0), FromPerf(words(0, 0, 0, 0, 0, 0xd0d1, top+16, top, function+c.at))
		var caller, slot uint64
		cut := Walk(registers, stack, func(address, from uint64) *Rule {
			if address == registers.PC() {
				return new(table.Rule(address))
			}
			caller, slot = address, from
			return &Rule{Kind: outermost}
		})
		if caller != c.caller || slot != c.slot || cut != c.cut {
			t.Errorf("%s: %#x from %#x, cut by %q", what, caller, slot, cut)
		}
	}
}

func TestACallerCountsOnlyOnPreservedRegisters(t *testing.T) {
	for what, c := range map[string]struct {
		callee, caller []byte
		want           profile.Cut
	}{
		"untouched":        {nil, []byte{0x0c, 6, 16}, ""},
		"popped":           {[]byte{0x86, 2}, []byte{0x0c, 6, 16}, ""},
		"scratch":          {nil, []byte{0x0c, 5, 16}, profile.CutNoRegister},
		"undefined":        {[]byte{0x07, 6}, []byte{0x0c, 6, 16}, profile.CutNoRegister},
		"beyond the copy":  {[]byte{0x11, 6, 0x70}, []byte{0x0c, 6, 16}, profile.CutTooDeep},
		"in the same spot": {nil, []byte{0x0e, 0}, profile.CutNoUnwindData},
	} {
		callee, caller := NewTable(section(c.callee...), 0), NewTable(section(c.caller...), 0)
		rules := []Rule{callee.Rule(function), caller.Rule(function), {Kind: outermost}}
		registers, stack, next := FromPerf(words(0, 0, 0, 0, 0, top+8, top+8, top, function)), words(1, 2, 3), 0
		var cut profile.Cut
		allocations := testing.AllocsPerRun(10, func() {
			next = 0
			cut = Walk(registers, stack, func(_, _ uint64) *Rule { next++; return &rules[next-1] })
		})
		if cut != c.want || allocations > 0 {
			t.Errorf("%s: cut by %q, with %v allocations", what, cut, allocations)
		}
	}
}

func FuzzTable(f *testing.F) {
	f.Add(section(0x44, 0x0e, 24, 0x86, 2, 0x0a, 0x0f, 3, 0x76, 0x78, 0x06, 0x10, 3, 2, 0x76, 0, 0x41, 0x0b), uint64(0))
	f.Add([]byte{16, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8,
		15, 0, 0, 0, 24, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0x90, 1}, uint64(function-28))
	f.Fuzz(func(t *testing.T, content []byte, address uint64) {
		table := NewTable(content, address)
		for at := uint64(function); at < function+8; at++ {
			if start, end := table.Function(at); table.Rule(at) != (Rule{}) && (at < start || at >= end) {
				t.Errorf("a rule at %#x, outside its function", at)
			}
		}
	})
}

// FuzzWalk holds that any rules end, and give only addresses that were in the stack or a register.
func FuzzWalk(f *testing.F) {
	f.Add([]byte{1, 2, 7, 8, 0, 0, 0, 0, 0, 0, 0, 3, 128, 0xf8, 0xff, 0xff, 0xff},
		words(1, 2, 3), words(1, 2, 3, 4, 5, 6, top, top, function))
	f.Fuzz(func(t *testing.T, encoded, stack, values []byte) {
		var rule Rule
		_, _ = binary.Decode(append(slices.Clone(encoded), make([]byte, binary.Size(rule))...), binary.LittleEndian, &rule)
		registers, visits := FromPerf(values), 0
		Walk(registers, stack, func(address, slot uint64) *Rule {
			if visits++; visits > len(stack)/8+2 {
				t.Fatal("it has more frames than the stack has words")
			}
			if slot != 0 && binary.LittleEndian.Uint64(stack[slot-registers.SP():])-address > 1 {
				t.Fatalf("%#x is not at %#x", address, slot)
			}
			return &rule
		})
	})
}

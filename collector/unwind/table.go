package unwind

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/go-delve/delve/pkg/dwarf/frame"
	"github.com/go-delve/delve/pkg/dwarf/leb128"
)

// Table is one section of unwind data. Reading a malformed one may take much time and memory, so root must not.
//
// It keeps the parser's entries in less than half of their room, as a library such as PyTorch's has some 300,000.
type Table struct {
	functions    []extent // by address
	instructions []byte
	commons      []frame.CommonInformationEntry
	blank        frame.FrameDescriptionEntry // at address 0; only the parser can make one
}

// extent is a function, or a part of one.
type extent struct {
	start        uint64
	size, common uint32
	from, to     uint32 // its instructions
}

// NewTable reads .eh_frame, which has an address, or .debug_frame, for which that is 0. A malformed section gives an empty table.
func NewTable(section []byte, address uint64) (t Table) {
	defer func() { _ = recover() }() // the parser panics on some
	entries, _ := frame.Parse(section, binary.NativeEndian, 0, 8, address)
	// A linker leaves the entries of the functions that it drops, at address 0.
	entries = slices.DeleteFunc(entries, func(entry *frame.FrameDescriptionEntry) bool {
		return entry.Begin() == 0 || entry.End() <= entry.Begin() || entry.End()-entry.Begin() > math.MaxUint32
	})
	if len(entries) == 0 || !isKnownMachine {
		return t
	}
	slices.SortFunc(entries, func(a, b *frame.FrameDescriptionEntry) int { return cmp.Compare(a.Begin(), b.Begin()) })
	size, commons := 0, map[*frame.CommonInformationEntry]uint32{}
	for _, entry := range entries {
		if _, isListed := commons[entry.CIE]; !isListed {
			common := *entry.CIE
			common.InitialInstructions = bytes.Clone(common.InitialInstructions)
			commons[entry.CIE], t.commons = uint32(len(t.commons)), append(t.commons, common)
		}
		size += len(entry.Instructions)
	}
	t.functions, t.instructions, t.blank = make([]extent, len(entries)), make([]byte, 0, size), *entries[0]
	t.blank.CIE, t.blank.Instructions = nil, nil
	t.blank.Translate(-t.blank.Begin())
	for i, entry := range entries {
		from := uint32(len(t.instructions))
		t.instructions = append(t.instructions, entry.Instructions...)
		t.functions[i] = extent{entry.Begin(), uint32(entry.End() - entry.Begin()), commons[entry.CIE], from, uint32(len(t.instructions))}
	}
	return t
}

// Weight is the memory that the table takes.
func (t Table) Weight() int { return 24*len(t.functions) + len(t.instructions) + 128*len(t.commons) }

func (t Table) last(address uint64) extent {
	if after := sort.Search(len(t.functions), func(i int) bool { return t.functions[i].start > address }); after > 0 {
		return t.functions[after-1]
	}
	return extent{}
}

// Function returns the bounds of the last function that starts at or before an address, or zeros.
func (t Table) Function(address uint64) (start, end uint64) {
	found := t.last(address)
	return found.start, found.start + uint64(found.size)
}

// Rule returns the rule at one of the module's own addresses.
func (t Table) Rule(address uint64) (rule Rule) {
	defer func() { _ = recover() }() // the interpreter panics on some malformed instructions
	found := t.last(address)
	if address-found.start >= uint64(found.size) {
		return Rule{}
	}
	entry, common := t.blank, realigned(t.commons[found.common])
	entry.CIE, common.InitialInstructions = &common, adapted(common.InitialInstructions)
	entry.Translate(found.start)
	initial, err := entry.EstablishFrame(address)
	if err != nil {
		return Rule{}
	}
	entry.Instructions = adapted(t.instructions[found.from:found.to])
	row, err := entry.EstablishFrame(address)
	if err != nil {
		return Rule{}
	}
	return ruleOf(row, initial, address, strings.Contains(common.Augmentation, "S"))
}

// realigned mends a common entry of version 4, as LLVM writes in .debug_frame. The parser does not know its two fields of sizes,
// and has taken them for the next two.
func realigned(common frame.CommonInformationEntry) frame.CommonInformationEntry {
	if common.Version >= 4 {
		rest := bytes.NewBuffer(common.InitialInstructions)
		common.CodeAlignmentFactor = common.ReturnAddressRegister
		common.DataAlignmentFactor, _ = leb128.DecodeSigned(rest)
		common.ReturnAddressRegister, _ = leb128.DecodeUnsigned(rest)
		common.InitialInstructions = rest.Bytes()
	}
	return common
}

func ruleOf(row, initial *frame.FrameContext, address uint64, isSignal bool) Rule {
	columnOf := func(number uint64) frame.DWRule {
		if column := row.Regs[number]; column.Rule != frame.RuleUndefined {
			return column
		}
		return initial.Regs[number] // it was never set, or has been restored: see adapted
	}
	returns := columnOf(row.RetAddrReg)
	if returns.Rule == frame.RuleRegister && returns.Reg == noRegister {
		return Rule{Kind: outermost}
	}
	rule := Rule{Kind: called, Return: placeOf(returns, address)}
	if isSignal {
		rule.Kind = signalled
	}
	if rule.Return.How == unchanged && row.RetAddrReg == linkRegister {
		rule.Return = place{sum, linkRegister, 0}
	}
	switch row.CFA.Rule {
	case frame.RuleCFA:
		rule.CFA = newPlace(sum, row.CFA.Reg, row.CFA.Offset)
	case frame.RuleValExpression:
		rule.CFA, rule.CFAPlus = evaluate(row.CFA.Expression, address)
	}
	if rule.CFA.How < sum || rule.Return.How < sum {
		return Rule{}
	}
	for i, number := range preserved() {
		rule.Saved[i] = placeOf(columnOf(uint64(number)), address)
	}
	return rule
}

func placeOf(column frame.DWRule, address uint64) place {
	switch column.Rule {
	case frame.RuleUndefined, frame.RuleSameVal:
		return place{}
	case frame.RuleOffset:
		if offset := int32(column.Offset); int64(offset) == column.Offset {
			return place{stored, baseCFA, offset}
		}
	case frame.RuleRegister:
		return newPlace(sum, column.Reg, 0)
	case frame.RuleExpression:
		if at, _ := evaluate(column.Expression, address); at.How == sum {
			return place{stored, at.Base, at.Offset}
		}
	case frame.RuleValExpression:
		if at, plus := evaluate(column.Expression, address); plus == 0 {
			return at
		}
	}
	return place{How: lost}
}

func newPlace(how how, register uint64, offset int64) place {
	if register >= programCounter || int64(int32(offset)) != offset {
		return place{How: lost}
	}
	return place{how, uint8(register), int32(offset)}
}

package unwind

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"sort"
	"strings"

	"github.com/go-delve/delve/pkg/dwarf/frame"
	"github.com/go-delve/delve/pkg/dwarf/leb128"
)

// Table is one section of unwind data. Reading a malformed one may take much time and memory, so root must not.
type Table struct{ entries frame.FrameDescriptionEntries }

// NewTable reads .eh_frame, which has an address, or .debug_frame, for which that is 0. A malformed section gives an empty table.
func NewTable(section []byte, address uint64) (table Table) {
	defer func() { _ = recover() }() // the parser panics on some
	if !isKnownMachine {
		return table
	}
	entries, _ := frame.Parse(section, binary.NativeEndian, 0, 8, address)
	// A linker leaves the entries of the functions that it drops, at address 0.
	entries = slices.DeleteFunc(entries, func(entry *frame.FrameDescriptionEntry) bool {
		return entry.Begin() == 0 || entry.End() <= entry.Begin()
	})
	slices.SortFunc(entries, func(a, b *frame.FrameDescriptionEntry) int { return cmp.Compare(a.Begin(), b.Begin()) })
	return Table{entries}
}

// Weight is the memory that the table takes, besides its section.
func (t Table) Weight() int { return 72 * len(t.entries) }

func (t Table) last(address uint64) *frame.FrameDescriptionEntry {
	if after := sort.Search(len(t.entries), func(i int) bool { return t.entries[i].Begin() > address }); after > 0 {
		return t.entries[after-1]
	}
	return nil
}

// Function returns the bounds of the last function that starts at or before an address, or zeros.
func (t Table) Function(address uint64) (start, end uint64) {
	if entry := t.last(address); entry != nil {
		return entry.Begin(), entry.End()
	}
	return 0, 0
}

// Rule returns the rule at one of the module's own addresses.
func (t Table) Rule(address uint64) (rule Rule) {
	defer func() { _ = recover() }() // the interpreter panics on some malformed instructions
	found := t.last(address)
	if found == nil || !found.Cover(address) {
		return Rule{}
	}
	entry, common := *found, realigned(*found.CIE)
	entry.CIE, entry.Instructions, common.InitialInstructions = &common, nil, adapted(common.InitialInstructions)
	initial, err := entry.EstablishFrame(address)
	if err != nil {
		return Rule{}
	}
	entry.Instructions = adapted(found.Instructions)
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

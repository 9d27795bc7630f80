package unwind

// Rule says how to get from a frame to its caller. The zero value means that there is no unwind data.
//
// The fields are exported only so that a rule can pass between processes. Walk is safe with any values in them.
type Rule struct {
	Kind    frameKind             `json:"k,omitzero"`
	CFA     place                 `json:"c,omitzero"` // the canonical frame address, which is the caller's stack pointer
	CFAPlus int32                 `json:"p,omitzero"` // is added to it
	Return  place                 `json:"r,omitzero"`
	Saved   [preservedCount]place `json:"s,omitzero"`
}

type frameKind uint8

const (
	called    frameKind = iota + 1
	outermost           // it has no caller
	signalled           // its caller was interrupted, and made no call
)

// place says where a value is.
type place struct {
	How    how   `json:"h,omitzero"`
	Base   uint8 `json:"b,omitzero"` // a register, or baseCFA
	Offset int32 `json:"o,omitzero"`
}

type how uint8

const (
	unchanged how = iota // a preserved register still has its caller's value
	lost
	sum    // the value is the base plus the offset
	stored // at that address
)

const baseCFA = noRegister + 1

// InLinkageTable is the rule at an offset in a procedure linkage table, for the linkers that write no unwind data for one.
// It covers the instructions at which a stub is sure to have left the stack as the call did.
func InLinkageTable(offset uint64, hasHeader bool) Rule {
	if !isKnownMachine || hasHeader && (offset < linkageHeader || offset%linkageStep != 0) {
		return Rule{}
	}
	rule := Rule{Kind: called, CFA: place{sum, stackPointer, pushedByCall}, Return: place{stored, baseCFA, -pushedByCall}}
	if linkRegister != noRegister {
		rule.Return = place{sum, linkRegister, 0}
	}
	return rule
}

// InSignalReturn is the rule for the kernel's __kernel_rt_sigreturn, which has no unwind data on aarch64.
func InSignalReturn() Rule {
	if signalContext == 0 {
		return Rule{}
	}
	saved := func(number uint8) place { return place{stored, stackPointer, signalContext + 8*int32(number)} }
	rule := Rule{Kind: signalled, CFA: saved(stackPointer), Return: saved(programCounter)}
	for i, number := range preserved() {
		rule.Saved[i] = saved(number)
	}
	return rule
}

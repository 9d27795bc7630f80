// Package unwind finds the callers in a copy of a thread's stack, from the unwind data that compilers write. It does no I/O.
//
// It never scans the stack and never follows a frame pointer on trust, as both invent frames.
package unwind

import (
	"encoding/binary"

	"commprof/profile"
)

// Walk calls visit for each frame, the innermost first, and says why it stopped, or "" if it reached the outermost one.
//
// The stack starts at the stack pointer. The address is the program counter, less 1 where that is a return address, and the slot is
// where in the stack it was read, or 0. Visit returns the address's rule, or nil to stop.
func Walk(registers Registers, stack []byte, visit func(address, slot uint64) *Rule) profile.Cut {
	if _, isKnown := registers.get(programCounter); !isKnown {
		return profile.CutNoRegister
	}
	w := walker{Registers: registers, stack: stack, start: registers.SP(), isInterrupted: true}
	// Each frame but the first takes a word at least, so only wrong rules get to the end of this loop.
	for range len(stack)/8 + 2 {
		address := w.values[programCounter]
		if !w.isInterrupted {
			address-- // within the call, which may be its function's last instruction
		}
		rule := visit(address, w.slot)
		if rule != nil && rule.Kind == outermost {
			return ""
		}
		if rule == nil || rule.Kind != called && rule.Kind != signalled {
			return profile.CutNoUnwindData
		}
		if cut := w.toCaller(rule); cut != "" {
			return cut
		}
	}
	return profile.CutTooDeep
}

type walker struct {
	Registers
	stack            []byte
	start, cfa, slot uint64
	isInterrupted    bool   // the frame stands at any instruction, and not at a call
	pastTheCopy      uint64 // a bit for each register that is unknown only because the copy ends
}

func (w *walker) toCaller(rule *Rule) profile.Cut {
	if rule.CFA.Base == baseCFA || rule.Return.How == sum && (rule.Return.Offset != 0 || rule.Return.Base == baseCFA) {
		return profile.CutNoUnwindData
	}
	cfa, _, cut := w.find(rule.CFA)
	if cut != "" {
		return cut
	}
	w.cfa = cfa + uint64(rule.CFAPlus)
	// A caller's frame lies above, unless a signal's handler has a stack of its own.
	if sp := w.values[stackPointer]; rule.Kind == called && (w.cfa < sp || w.cfa == sp && !w.isInterrupted) {
		return profile.CutNoUnwindData
	}
	pc, slot, cut := w.find(rule.Return)
	if cut != "" {
		return cut
	}
	if pc &= addressMask; pc == 0 {
		return profile.CutNoUnwindData
	}
	w.restore(rule)
	w.set(stackPointer, w.cfa)
	w.set(programCounter, pc)
	w.slot, w.isInterrupted = slot, rule.Kind == signalled
	return ""
}

// restore leaves only the registers that the caller can count on.
func (w *walker) restore(rule *Rule) {
	var caller Registers
	var pastTheCopy uint64
	for i, number := range preserved() {
		if number == linkRegister && rule.Kind != signalled {
			continue
		}
		value, slot, cut := w.find(rule.Saved[i])
		// Compilers do not note that an epilogue has popped a register. Its place then lies below the stack pointer.
		if rule.Saved[i].How == unchanged || w.isInterrupted && slot != 0 && slot < w.values[stackPointer] {
			value, _, cut = w.find(place{How: sum, Base: number})
		}
		switch cut {
		case "":
			caller.set(number, value)
		case profile.CutTooDeep:
			pastTheCopy |= 1 << number
		}
	}
	w.Registers, w.pastTheCopy = caller, pastTheCopy
}

func (w *walker) find(at place) (value, slot uint64, cut profile.Cut) {
	if at.How != sum && at.How != stored {
		return 0, 0, profile.CutNoUnwindData
	}
	base, isKnown := w.get(at.Base)
	switch {
	case at.Base == baseCFA:
		base = w.cfa
	case w.pastTheCopy&(1<<at.Base) != 0:
		return 0, 0, profile.CutTooDeep
	case !isKnown:
		return 0, 0, profile.CutNoRegister
	}
	if value = base + uint64(at.Offset); at.How == sum {
		return value, 0, ""
	}
	if index := value - w.start; index < uint64(len(w.stack)) && uint64(len(w.stack))-index >= 8 {
		return binary.NativeEndian.Uint64(w.stack[index:]), value, ""
	}
	return 0, value, profile.CutTooDeep
}

package unwind

import (
	"bytes"

	"github.com/go-delve/delve/pkg/dwarf/leb128"
)

// The operations of DWARF expressions that unwind data uses.
const (
	opDeref      = 0x06
	opAnd        = 0x1a
	opMinus      = 0x1c
	opPlus       = 0x22
	opPlusUconst = 0x23
	opShl        = 0x24
	opGe         = 0x2a
	opLit0       = 0x30
	opBreg0      = 0x70
)

// term is a constant, plus the value at a place if it has one.
type term struct {
	at       place
	constant int64
}

// evaluate reduces an expression to a place and a number to add, as the program counter is known. That is enough for the stubs
// of a linkage table, for a realigned stack and for a signal's frame. Of any other expression it says that the value is lost.
func evaluate(expression []byte, address uint64) (at place, plus int32) {
	var terms []term
	for rest := bytes.NewBuffer(expression); rest.Len() > 0; {
		if terms = operate(terms, rest, address); len(terms) == 0 {
			break
		}
	}
	if len(terms) == 1 {
		switch result := terms[0]; {
		case result.at.How == sum:
			return newPlace(sum, uint64(result.at.Base), result.constant), 0
		case result.at.How == stored && int64(int32(result.constant)) == result.constant:
			return result.at, int32(result.constant)
		}
	}
	return place{How: lost}, 0
}

// operate applies the next operation to the expression's stack. It returns nil if it cannot.
func operate(terms []term, rest *bytes.Buffer, address uint64) []term {
	op, _ := rest.ReadByte()
	top := len(terms) - 1
	switch {
	case op >= opLit0 && op < opLit0+32:
		return append(terms, term{constant: int64(op - opLit0)})
	case op >= opBreg0 && op < opBreg0+32:
		offset, _ := leb128.DecodeSigned(rest)
		if int(op-opBreg0) == programCounter {
			return append(terms, term{constant: int64(address) + offset}) // loading keeps the low bits, which are all that a stub tests
		}
		return append(terms, term{place{How: sum, Base: op - opBreg0}, offset})
	case top < 0:
	case op == opDeref && terms[top].at.How == sum:
		return append(terms[:top], term{at: newPlace(stored, uint64(terms[top].at.Base), terms[top].constant)})
	case op == opPlusUconst:
		plus, _ := leb128.DecodeUnsigned(rest)
		terms[top].constant += int64(plus)
		return terms
	case top > 0 && terms[top].at == place{}:
		if result, ok := terms[top-1].with(op, terms[top].constant); ok {
			return append(terms[:top-1], result)
		}
	}
	return nil
}

func (t term) with(op byte, operand int64) (_ term, ok bool) {
	switch {
	case op == opPlus:
		t.constant += operand
	case op == opMinus:
		t.constant -= operand
	case t.at != place{}:
		return t, false
	case op == opAnd:
		t.constant &= operand
	case op == opShl:
		t.constant <<= uint64(operand)
	case op == opGe && t.constant >= operand:
		t.constant = 1
	case op == opGe:
		t.constant = 0
	default:
		return t, false
	}
	return t, true
}

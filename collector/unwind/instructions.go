package unwind

import (
	"bytes"

	"github.com/go-delve/delve/pkg/dwarf/frame"
	"github.com/go-delve/delve/pkg/dwarf/leb128"
)

// negateReturnAddressState says on aarch64 that the return address is signed from here on, or no longer is.
const negateReturnAddressState = 0x2d

// adapted rewrites the two instructions that the interpreter cannot be given as they are.
//
// It refuses negateReturnAddressState, which Walk has no need of. And it reports a restored register as undefined, which would make
// each epilogue on aarch64 the outermost frame. So a register that really is undefined is said to be in noRegister.
func adapted(instructions []byte) (result []byte) {
	for rest := bytes.NewBuffer(instructions); rest.Len() > 0; {
		from := rest.Bytes()
		opcode, _ := rest.ReadByte()
		skipOperands(opcode, rest)
		switch whole := from[:len(from)-rest.Len()]; opcode {
		case negateReturnAddressState:
		case frame.DW_CFA_undefined:
			result = append(append(append(result, frame.DW_CFA_register), whole[1:]...), noRegister)
		default:
			result = append(result, whole...)
		}
	}
	return result
}

func skipOperands(opcode byte, rest *bytes.Buffer) {
	number := func() uint64 { value, _ := leb128.DecodeUnsigned(rest); return value }
	if opcode&0xc0 == frame.DW_CFA_offset {
		number()
	}
	switch opcode {
	case frame.DW_CFA_set_loc:
		rest.Next(8)
	case frame.DW_CFA_advance_loc1, frame.DW_CFA_advance_loc2, frame.DW_CFA_advance_loc4:
		rest.Next(1 << (opcode - frame.DW_CFA_advance_loc1))
	case frame.DW_CFA_restore_extended, frame.DW_CFA_undefined, frame.DW_CFA_same_value, frame.DW_CFA_def_cfa_register,
		frame.DW_CFA_def_cfa_offset, frame.DW_CFA_def_cfa_offset_sf, frame.DW_CFA_GNU_args_size:
		number()
	case frame.DW_CFA_offset_extended, frame.DW_CFA_register, frame.DW_CFA_def_cfa, frame.DW_CFA_offset_extended_sf,
		frame.DW_CFA_def_cfa_sf, frame.DW_CFA_val_offset, frame.DW_CFA_val_offset_sf:
		number()
		number()
	case frame.DW_CFA_expression, frame.DW_CFA_val_expression:
		number()
		fallthrough
	case frame.DW_CFA_def_cfa_expression:
		rest.Next(int(min(number(), uint64(rest.Len()))))
	}
}

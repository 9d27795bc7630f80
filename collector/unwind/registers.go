package unwind

import "encoding/binary"

// noRegister is a number that no register has.
const noRegister = 127

// Registers are those of one thread at one moment, as far as they are known.
type Registers struct {
	values [programCounter + 1]uint64
	known  uint64 // a bit for each
}

// FromPerf takes the registers of PerfMask, as perf_event lays them out.
func FromPerf(values []byte) (r Registers) {
	for _, number := range perfOrder() {
		if len(values) < 8 {
			break
		}
		r.set(number, binary.NativeEndian.Uint64(values))
		values = values[8:]
	}
	return r
}

// FromPointers takes the two registers that /proc shows of a waiting thread.
func FromPointers(sp, pc uint64) (r Registers) {
	r.set(stackPointer, sp)
	r.set(programCounter, pc)
	return r
}

// PC is the program counter.
func (r Registers) PC() uint64 { return r.values[programCounter] }

// SP is the stack pointer.
func (r Registers) SP() uint64 { return r.values[stackPointer] }

// FirstArgument is the register that holds the first argument of a function or a system call, or 0 if it is not known.
func (r Registers) FirstArgument() uint64 { return r.values[firstArgument] }

func (r *Registers) set(number uint8, value uint64) {
	r.values[number] = value
	r.known |= 1 << number
}

func (r *Registers) get(number uint8) (value uint64, isKnown bool) {
	if int(number) >= len(r.values) || r.known&(1<<number) == 0 {
		return 0, false
	}
	return r.values[number], true
}

package unwind

// PerfMask is perf_event's sample_regs_user: the general registers and the program counter.
const PerfMask uint64 = 1<<33 - 1

// Registers have their DWARF numbers.
const (
	isKnownMachine = true
	stackPointer   = 31
	programCounter = 32
	firstArgument  = 0
	preservedCount = 12
	addressMask    = 1<<48 - 1 // pointer authentication signs a return address in the bits above

	pushedByCall, linkRegister = 0, 30
	// Only the table's first entry moves the stack pointer.
	linkageHeader, linkageStep = 32, 4
	// Where the kernel's rt_sigframe has the interrupted registers, in the order of their numbers.
	signalContext = 312
)

// preserved lists the registers that a caller can count on after a call, and the link register, which a signal preserves.
func preserved() [preservedCount]uint8 {
	return [...]uint8{19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30}
}

// perfOrder gives the number of each register of PerfMask.
func perfOrder() []uint8 {
	return []uint8{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32}
}

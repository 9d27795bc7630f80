package unwind

// PerfMask is perf_event's sample_regs_user: the general registers and the program counter.
const PerfMask uint64 = 0xff01ff

// Registers have their DWARF numbers.
const (
	isKnownMachine = true
	stackPointer   = 7
	programCounter = 16
	firstArgument  = 5
	preservedCount = 6
	addressMask    = 1<<64 - 1

	// A call pushes its return address.
	pushedByCall, linkRegister = 8, noRegister
	// The table's first entry, and each later one after its first instruction, push words for the loader.
	linkageHeader, linkageStep = 16, 16
	// The C library has unwind data for its return from a signal handler.
	signalContext = 0
)

// preserved lists the registers that a caller can count on after a call.
func preserved() [preservedCount]uint8 { return [...]uint8{3, 6, 12, 13, 14, 15} }

// perfOrder gives the number of each register of PerfMask.
func perfOrder() []uint8 { return []uint8{0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15} }

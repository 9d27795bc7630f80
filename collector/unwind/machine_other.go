//go:build !amd64 && !arm64

package unwind

// PerfMask is perf_event's sample_regs_user. It is empty here, as this machine's stacks cannot be unwound.
const PerfMask uint64 = 0

const (
	isKnownMachine = false
	stackPointer   = 1
	programCounter = 2
	firstArgument  = 0
	preservedCount = 0
	addressMask    = 1<<64 - 1

	pushedByCall, linkRegister = 0, noRegister
	linkageHeader, linkageStep = 0, 1
	signalContext              = 0
)

func preserved() (none [preservedCount]uint8) { return none }

func perfOrder() []uint8 { return nil }

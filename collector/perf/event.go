// Package perf samples other processes through the kernel's perf_event. The kernel's timer interrupts a thread and copies its
// registers and the top of its stack into a ring. So the program gets no signal, and none of its system calls fails with EINTR.
package perf

import (
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// StackBytes is how much of a stack each sample holds.
const StackBytes = 32 << 10

// ringBytes holds seven samples.
const ringBytes = 256 << 10

// Clock dates the records. It is the one by which /proc dates the start of a process.
const Clock = unix.CLOCK_BOOTTIME

// Options say what to sample.
type Options struct {
	Period    time.Duration // of CPU time
	Registers uint64        // a mask, by the kernel's numbers
	Kernel    bool          // time in the kernel too, which not every user may sample
}

// Event is one source of samples, with its ring.
type Event struct {
	fd        int
	registers int // bytes
	mapped    []byte
	joined    []byte // a record that wraps around the ring's end
}

// OfThread samples one thread, wherever it runs. Its children are not sampled, so they start at no extra cost.
func OfThread(id int, options Options) (*Event, error) {
	return open(options, id, -1, 0)
}

// OfCgroup samples all of a cgroup's threads on one CPU.
func OfCgroup(folder *os.File, cpu int, options Options) (*Event, error) {
	return open(options, int(folder.Fd()), cpu, unix.PERF_FLAG_PID_CGROUP)
}

func open(options Options, target, cpu, flags int) (*Event, error) {
	var bits uint64 = unix.PerfBitTask | unix.PerfBitMmap | unix.PerfBitMmap2 | unix.PerfBitComm | unix.PerfBitCommExec |
		unix.PerfBitSampleIDAll | unix.PerfBitUseClockID | unix.PerfBitExcludeHv
	if !options.Kernel {
		bits |= unix.PerfBitExcludeKernel
	}
	attributes := unix.PerfEventAttr{
		Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_CPU_CLOCK, Sample: uint64(options.Period), Bits: bits, Wakeup: 1,
		Sample_type:      unix.PERF_SAMPLE_TID | unix.PERF_SAMPLE_TIME | unix.PERF_SAMPLE_REGS_USER | unix.PERF_SAMPLE_STACK_USER,
		Sample_regs_user: options.Registers, Sample_stack_user: StackBytes, Clockid: Clock, Size: unix.PERF_ATTR_SIZE_VER3,
	}
	fd, err := unix.PerfEventOpen(&attributes, target, cpu, -1, flags|unix.PERF_FLAG_FD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	mapped, err := unix.Mmap(fd, 0, os.Getpagesize()+ringBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		_ = unix.Close(fd)
		return nil, os.NewSyscallError("mmap", err)
	}
	return &Event{fd: fd, registers: registerBytes(options.Registers), mapped: mapped}, nil
}

// Descriptor becomes readable with each sample.
func (e *Event) Descriptor() int { return e.fd }

// SetPeriod takes effect at once. It can fail only for a thread that has ended.
func (e *Event) SetPeriod(period time.Duration) {
	_, _, _ = unix.Syscall(unix.SYS_IOCTL, uintptr(e.fd), unix.PERF_EVENT_IOC_PERIOD, uintptr(unsafe.Pointer(&period)))
}

// Close ends the sampling.
func (e *Event) Close() {
	_, _ = unix.Munmap(e.mapped), unix.Close(e.fd)
}

package perf

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Kind tells records apart.
type Kind int

// The kinds.
const (
	Sampled  Kind = iota + 1
	Mapped        // code
	Executed      // another program
	Forked
	Exited
)

// Record is something that a thread did. Its bytes lie in the ring, and last until the next one is read.
type Record struct {
	Kind            Kind
	Process, Thread int
	Time            time.Duration // by Clock

	InKernel         bool
	Registers, Stack []byte // of user space; none for a 32-bit program, or one that is exiting

	Name                      []byte // of the file that was mapped, or the program
	Start, End, Offset, Inode uint64
	Parent                    int
}

func registerBytes(mask uint64) int { return 8 * bits.OnesCount64(mask) }

func (e *Event) page() *unix.PerfEventMmapPage {
	return (*unix.PerfEventMmapPage)(unsafe.Pointer(&e.mapped[0]))
}

// Records gives those that have come since the last call. The kernel drops new ones while the ring is full.
func (e *Event) Records() iter.Seq[Record] {
	const headerBytes = 8
	return func(yield func(Record) bool) {
		page, ring := e.page(), e.mapped[len(e.mapped)-ringBytes:]
		for head, tail := atomic.LoadUint64(&page.Data_head), page.Data_tail; tail < head; atomic.StoreUint64(&page.Data_tail, tail) {
			rest := ring[tail%ringBytes:]
			size := max(int(binary.NativeEndian.Uint16(rest[6:])), headerBytes)
			if tail += uint64(size); size > len(rest) {
				e.joined = append(append(e.joined[:0], rest...), ring[:size-len(rest)]...)
				rest = e.joined
			}
			kind, flags := binary.NativeEndian.Uint32(rest), binary.NativeEndian.Uint16(rest[4:])
			if record := parse(kind, flags, rest[headerBytes:size], e.registers); record.Kind != 0 && !yield(record) {
				return
			}
		}
	}
}

// fields reads a record from its start, and gives zeros past its end.
type fields []byte

func (f *fields) take(size uint64) (taken []byte) {
	size = min(size, uint64(len(*f)))
	taken, *f = (*f)[:size], (*f)[size:]
	return taken
}

func (f *fields) word() uint64 {
	var word [8]byte
	copy(word[:], f.take(8))
	return binary.NativeEndian.Uint64(word[:])
}

func (f *fields) ids() (first, second int) {
	var ids [8]byte
	copy(ids[:], f.take(8))
	return int(binary.NativeEndian.Uint32(ids[:])), int(binary.NativeEndian.Uint32(ids[4:]))
}

func (f *fields) text() []byte {
	text, _, _ := bytes.Cut(*f, []byte{0})
	return text
}

// parse follows perf_event_open(2). Every record but a sample ends with the time.
func parse(kind uint32, flags uint16, body fields, registers int) (r Record) {
	tail := body[max(0, len(body)-8):]
	r.Time = time.Duration(tail.word())
	switch {
	case kind == unix.PERF_RECORD_SAMPLE:
		r.Kind, r.InKernel = Sampled, flags&unix.PERF_RECORD_MISC_CPUMODE_MASK == unix.PERF_RECORD_MISC_KERNEL
		r.Process, r.Thread = body.ids()
		r.Time = time.Duration(body.word())
		if body.word() == unix.PERF_SAMPLE_REGS_ABI_64 && len(body) >= registers {
			r.Registers = body.take(uint64(registers))
			room := body.take(body.word())
			r.Stack = room[:min(uint64(len(room)), body.word())]
		}
	case kind == unix.PERF_RECORD_MMAP2:
		r.Kind = Mapped
		r.Process, r.Thread = body.ids()
		r.Start = body.word()
		r.End, r.Offset = r.Start+body.word(), body.word()
		body.take(8) // the device
		r.Inode = body.word()
		body.take(16) // the inode's generation, and the mapping's rights and flags
		r.Name = body.text()
	case kind == unix.PERF_RECORD_COMM && flags&unix.PERF_RECORD_MISC_COMM_EXEC != 0:
		r.Kind = Executed
		r.Process, r.Thread = body.ids()
		r.Name = body.text()
	case kind == unix.PERF_RECORD_FORK || kind == unix.PERF_RECORD_EXIT:
		if r.Kind = Forked; kind == unix.PERF_RECORD_EXIT {
			r.Kind = Exited
		}
		r.Process, r.Parent = body.ids()
		r.Thread, _ = body.ids()
	}
	return r
}

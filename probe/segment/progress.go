package segment

import (
	"time"
	"unsafe"
)

// Progress is how far a running rank has come.
type Progress struct {
	Elapsed   time.Duration // since MPI_Init's return, and at most until MPI_Finalize's entry
	InMPI     time.Duration // within that, paused or not
	Finalized bool
}

// Progress reads only the header and the threads in use, into a buffer that the caller may reuse.
func (f *File) Progress(live *Live, now time.Time) (Progress, bool) {
	threads := min(max(f.threadsUsed, 1), MaxThreads)
	size := unsafe.Offsetof(live.Threads) + uintptr(threads)*unsafe.Sizeof(live.Threads[0])
	if _, err := f.file.ReadAt(unsafe.Slice((*byte)(unsafe.Pointer(live)), size), 0); err != nil {
		return Progress{}, false
	}
	header := &live.Header
	if f.threadsUsed = min(header.ThreadsUsed, MaxThreads); f.threadsUsed > threads {
		return f.Progress(live, now)
	}
	if header.TicksPerSecond == 0 {
		return Progress{}, false
	}
	end := max(header.at(header.RunBegin), header.age(now))
	if header.RunEnd != 0 {
		end = header.at(header.RunEnd)
	}
	f.motion.note(live.Threads[:f.threadsUsed], now)
	progress := Progress{Finalized: header.RunEnd != 0, Elapsed: max(0, end-header.at(header.RunBegin))}
	for _, thread := range live.Threads[:f.threadsUsed] {
		inside := header.duration(thread.Ticks)
		if thread.Call != 0 {
			inside += max(0, end-header.at(thread.Since))
		}
		if header.ThreadsOverlap == 0 {
			inside += progress.InMPI
		}
		progress.InMPI = min(max(progress.InMPI, inside), progress.Elapsed)
	}
	progress.InMPI = min(max(progress.InMPI, header.disjointTime(live.Threads[:f.threadsUsed], end)), progress.Elapsed)
	return progress, true
}

package segment

import (
	"slices"
	"time"
	"unsafe"

	"commprof/profile"
)

// Viewer holds the buffers through which running ranks are looked at. Its zero value is ready.
type Viewer struct {
	live     Live
	cells    [1024]Cell
	modules  [MaxModules]Module
	rawCalls [len(Layout{}.CallNames)]byte
	callText string // that calls was made from
	calls    callTable
}

// Look is what a rank is doing now.
type Look struct {
	Progress
	Activity profile.Activity
	Place    profile.Place
	For      time.Duration
}

// motion is when a rank last entered or left MPI, as seen from outside. Its own clock says so more finely, but
// drifts from ours over days.
type motion struct {
	ticks                       uint64
	looked, notBefore, notAfter time.Time
}

func (m *motion) note(threads []Thread, now time.Time) {
	if ticks := lastMoved(threads).Since; ticks != m.ticks {
		m.ticks, m.notBefore, m.notAfter = ticks, m.looked, now
	}
	m.looked = now
}

func (m *motion) stillFor(header *Header, now time.Time) time.Duration {
	byItsClock := header.age(now) - header.at(m.ticks)
	return max(0, min(max(byItsClock, now.Sub(m.notAfter)), now.Sub(m.notBefore), longest))
}

// Look reads a few small parts of the segment.
func (f *File) Look(v *Viewer, now time.Time) (Look, bool) {
	// A rank that sleeps between polls is taken to sleep for less than this.
	const longestNap = 15 * time.Second
	progress, ok := f.Progress(&v.live, now)
	if !ok {
		return Look{}, false
	}
	if f.stops.ongoing {
		length := f.stops.list[len(f.stops.list)-1].length + max(0, f.steady(now).Sub(f.stops.seen))
		return Look{Progress: progress, Activity: profile.Stopped, For: length}, true
	}
	header, threads := &v.live.Header, v.live.Threads[:f.threadsUsed]
	look := Look{Progress: progress, Activity: profile.Computing, For: f.motion.stillFor(header, f.clock(now))}
	last := lastMoved(threads)
	poll, wasPoll := f.polls.sites[last.Site]
	if !wasPoll {
		f.polls.since = time.Time{}
	}
	inCall := slices.IndexFunc(threads, Thread.isInCall)
	mainRests := f.outside.mainRested()
	switch {
	case !f.polls.since.IsZero() && look.For < longestNap:
		look.Activity, look.Place, look.For = profile.Polling, f.place(v, poll, last.Site), f.polls.at.Sub(f.polls.since)
	// A thread that listens in MPI does not hold up a main thread that works.
	case inCall == 0 || inCall > 0 && (mainRests || threads[inCall] == last && look.For < time.Second):
		look.Activity, look.Place = profile.InCall, f.place(v, threads[inCall].Call, threads[inCall].Site)
	case header.RunEnd != 0:
		look.Activity = profile.Finished
	}
	return look, true
}

func (f *File) place(v *Viewer, call, address uint64) profile.Place {
	f.readNames(v)
	place := profile.Place{Call: v.calls.at(call).name}
	modules := v.modules[:min(v.live.Header.ModulesUsed, MaxModules)]
	if readAt(f.file, modules, unsafe.Offsetof(Layout{}.Modules)) == nil {
		for i := range modules {
			if module := &modules[i]; module.holds(address) {
				place.Site = module.site()
				place.Site.Offset = address - module.Base
				break
			}
		}
	}
	return place
}

func (f *File) readNames(v *Viewer) {
	if readAt(f.file, v.rawCalls[:], unsafe.Offsetof(Layout{}.CallNames)) == nil && string(v.rawCalls[:]) != v.callText {
		v.callText, v.calls = string(v.rawCalls[:]), callTableOf(v.rawCalls[:])
	}
}

// Progress is how far a running rank has come.
type Progress struct {
	Elapsed   time.Duration // since MPI_Init's return, and at most until MPI_Finalize's entry
	InMPI     time.Duration // within that, paused or not
	Finalized bool
}

// readLive reads only the header and the threads in use.
func (f *File) readLive(live *Live) bool {
	threads := min(max(f.threadsUsed, 1), MaxThreads)
	size := unsafe.Offsetof(live.Threads) + uintptr(threads)*unsafe.Sizeof(live.Threads[0])
	if _, err := f.file.ReadAt(unsafe.Slice((*byte)(unsafe.Pointer(live)), size), 0); err != nil {
		return false
	}
	if f.threadsUsed = min(live.Header.ThreadsUsed, MaxThreads); f.threadsUsed > threads {
		return f.readLive(live)
	}
	return live.Header.TicksPerSecond != 0
}

// Progress reads little, into a buffer that the caller may reuse. Its times leave out the rank's stops.
func (f *File) Progress(live *Live, now time.Time) (Progress, bool) {
	if !f.readLive(live) {
		return Progress{}, false
	}
	header := &live.Header
	f.owed = f.stops.takeOut(header, live.Threads[:f.threadsUsed], nil)
	now = f.clock(now)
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

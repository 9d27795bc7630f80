package segment

import (
	"cmp"
	"slices"
	"time"

	"commprof/profile"
)

// mostStopEntries bounds the stops of a rank, and the threads noted in them. Gang scheduling takes some days to fill it.
const mostStopEntries = 1 << 15

// stops are the times in which a rank was seen to stand still, as in a suspended job. Its clock runs on through them, so a thread
// books them to the call that it was in, or else as work. They are taken out of what is read, and the probe need not know.
type stops struct {
	list    []stop
	total   time.Duration
	ongoing bool // the last
	entries int

	seen     time.Time     // the last look, by the steady clock
	runnable time.Duration // the main thread's time on a CPU or queued for one, by then
}

type stop struct {
	from        uint64 // ticks
	length      time.Duration
	pausedSince uint64
	threads     []stoppedThread
}

// stoppedThread is a thread's slot as it was during a stop.
type stoppedThread struct {
	Thread
	index  int
	inCall bool
}

// IsStopped reports whether the rank stood still at the last Survey.
func (f *File) IsStopped() bool { return f.stops.ongoing }

// IsWatched reports whether a Survey would see the rank stop.
func (f *File) IsWatched() bool { return !f.stops.seen.IsZero() && f.stops.entries < mostStopEntries }

// NoChangeUntil narrows down the next stop or start, for a caller who knows that there has been none since the last Survey.
func (f *File) NoChangeUntil(at time.Time) {
	s := &f.stops
	if passed := f.steady(at).Sub(s.seen); f.IsWatched() && passed > 0 {
		if s.seen = s.seen.Add(passed); s.ongoing {
			s.lengthen(passed)
		} else {
			s.runnable += time.Duration(float64(passed) * f.runnableShare())
		}
	}
}

func (s *stops) lengthen(by time.Duration) {
	s.list[len(s.list)-1].length, s.total = s.list[len(s.list)-1].length+by, s.total+by
}

// steady gives the time by the wall clock as it was set when the file was opened, whatever has set it since.
func (f *File) steady(now time.Time) time.Time {
	if now.IsZero() || f.opened.IsZero() {
		return now
	}
	return f.opened.Round(0).Add(now.Sub(f.opened))
}

// clock is the steady one, but stands still while the rank does.
func (f *File) clock(now time.Time) time.Time {
	if now = f.steady(now); f.stops.ongoing && now.After(f.stops.seen) {
		now = f.stops.seen
	}
	return now.Add(-f.stops.total)
}

func (f *File) runnableShare() float64 {
	return min(1, f.stops.runnable.Seconds()/max(1e-3, (f.Header.age(f.stops.seen)-f.stops.total).Seconds()))
}

// noteState takes what the kernel says of the rank now. The time for which it was runnable since the last look tells when it
// stopped or went on. Of a rank that mostly sleeps that tells little, so the middle is taken.
func (f *File) noteState(now time.Time, stopped bool, runnable time.Duration) {
	const longestGuess = time.Second
	s := &f.stops
	now = f.steady(now)
	if s.seen.IsZero() {
		s.seen, s.runnable = now, runnable
	}
	passed := max(0, now.Sub(s.seen))
	active := min(max(0, runnable-s.runnable), passed)
	active += time.Duration(float64(min((passed-active)/2, longestGuess)) * (1 - f.runnableShare()))
	switch {
	case stopped && s.ongoing:
		s.lengthen(passed - min(max(0, runnable-s.runnable), passed))
	case stopped && s.entries < mostStopEntries:
		f.beginStop(now, passed-active)
	case s.ongoing:
		f.endStop(passed, active)
	}
	s.seen, s.runnable = now, runnable
}

func (f *File) beginStop(now time.Time, length time.Duration) {
	live, s := new(Live), &f.stops
	if !f.readLive(live) {
		return
	}
	header, threads := &live.Header, live.Threads[:f.threadsUsed]
	age, moved := max(0, header.age(now)), lastMoved(threads).Since
	length = max(0, min(length, age-header.at(max(moved, header.RunBegin))))
	begun := stop{from: max(header.StartTicks+header.ticks(age-length), moved, header.RunBegin), pausedSince: header.PausedSince}
	for i, thread := range threads {
		begun.threads = append(begun.threads, stoppedThread{thread, i, thread.isInCall()})
	}
	s.list, s.ongoing, s.entries = append(s.list, begun), true, s.entries+1+len(threads)
	s.lengthen(length)
}

// endStop looks at where each thread has booked the stop. One that was caught between reading its clock and marking its slot
// looked as if it were on the other side.
func (f *File) endStop(passed, active time.Duration) {
	live, s := new(Live), &f.stops
	s.lengthen(passed - active)
	s.ongoing = false
	last := &s.list[len(s.list)-1]
	if !f.readLive(live) || last.length < 2*passed || live.Header.RunEnd != 0 && live.Header.RunEnd <= last.from {
		return
	}
	for i := range last.threads {
		was, is := &last.threads[i], live.Threads[last.threads[i].index]
		if is.Since > last.from || is.Ticks != was.Ticks {
			was.inCall = live.Header.between(was.Ticks, is.Ticks) > (last.length+passed)/2
		}
	}
}

func less(ticks, by uint64) uint64 { return ticks - min(ticks, by) }

// takeOut makes the figures what they would be had the rank's clock stood still. The layout is nil if only its start was read.
// It returns the ticks that are still to be taken from finished calls.
func (s *stops) takeOut(header *Header, threads []Thread, layout *Layout) map[callPlace]uint64 {
	if header.TicksPerSecond == 0 || len(s.list) == 0 {
		return nil
	}
	owed := map[callPlace]uint64{}
	// The latest goes first, so that each is held against times that the others have not yet moved past it.
	for _, stop := range slices.Backward(s.list) {
		length := header.ticks(stop.length)
		shift := func(at *uint64) { *at -= min(length, less(*at, stop.from)) }
		var anyInCall bool
		for _, was := range stop.threads[:min(len(stop.threads), len(threads))] {
			is, paused := &threads[was.index], stop.pausedSince != 0
			if was.inCall && is.Since > was.Since {
				owed[callPlace{uint64(was.index + 1), was.Call, was.Site * oneIf(was.Call != 0)}] += length * oneIf(!paused)
				if header.RunEnd == 0 || header.RunEnd > stop.from { // MPI_Finalize is not in a thread's total
					is.Ticks, is.PausedTicks, anyInCall = less(is.Ticks, length), less(is.PausedTicks, length*oneIf(paused)), !paused
				}
			}
			if is.RegionSince > was.RegionSince && !paused {
				is.RegionSince = max(was.RegionSince+1, less(is.RegionSince, length))
				if layout != nil && was.Region < MaxRegions {
					region := &layout.Regions[was.Region]
					region.Ticks, region.CountedTicks = less(region.Ticks, length), less(region.CountedTicks, length*oneIf(was.index == 0))
				}
			}
		}
		for i := range threads {
			shift(&threads[i].Since)
		}
		if anyInCall && header.ThreadsOverlap != 0 {
			header.ThreadsOverlap = max(1, less(header.ThreadsOverlap, length))
		}
		if stop.pausedSince != 0 && header.PausedSince != stop.pausedSince {
			header.PausedTicks = less(header.PausedTicks, length)
		}
		shift(&header.RunEnd)
		shift(&header.PausedSince)
		if layout != nil {
			counted := header.RunBegin + layout.Counted.Ticks
			shift(&counted)
			shift(&layout.LastUsage.Ticks)
			layout.Counted.Ticks = counted - header.RunBegin
		}
	}
	return owed
}

func oneIf(holds bool) uint64 {
	if holds {
		return 1
	}
	return 0
}

// callPlace is all that a thread's slot says of its call. The call is 0 if the slot did not show it yet.
type callPlace struct{ thread, call, site uint64 }

// takeFromCalls takes ticks from the cells of each place, first from those that waited most, and from the stacks that stand for them.
func (l *Layout) takeFromCalls(owed map[callPlace]uint64) {
	if len(owed) == 0 {
		return
	}
	waited := func(cell *Cell) uint64 { return less(cell.Ticks, cell.MinTicks*(cell.Count-1)) }
	var cells []*Cell
	for i := range l.Cells {
		if l.Cells[i].Count > 0 {
			cells = append(cells, &l.Cells[i])
		}
	}
	slices.SortStableFunc(cells, func(a, b *Cell) int { return cmp.Compare(waited(b), waited(a)) })
	ofStacks := map[uint64]uint64{} // by call
	take := func(cell *Cell, call uint64, place callPlace) {
		if taken := min(owed[place], cell.Ticks); taken > 0 {
			owed[place], cell.Ticks, ofStacks[call] = owed[place]-taken, cell.Ticks-taken, ofStacks[call]+taken
			cell.MinTicks = min(cell.MinTicks, cell.Ticks/max(1, cell.Count))
		}
	}
	for _, cell := range cells {
		thread, call := field(cell.Tag, TagThread, TagRegion), field(cell.Tag, TagCall, TagClass)
		take(cell, call, callPlace{thread, call, cell.Site})
		take(cell, call, callPlace{thread: thread})
	}
	for place := range owed {
		if place.call < MaxCalls {
			take(&l.OtherCells[place.call], place.call, place)
		}
	}
	stacks := l.Stacks[:]
	slices.SortStableFunc(stacks, func(a, b Stack) int { return cmp.Compare(b.Ticks, a.Ticks) })
	for i := range stacks {
		taken := min(ofStacks[uint64(stacks[i].Call)], stacks[i].Ticks)
		stacks[i].Ticks, ofStacks[uint64(stacks[i].Call)] = stacks[i].Ticks-taken, ofStacks[uint64(stacks[i].Call)]-taken
	}
}

// ofTrace gives the stops as a trace's reader needs them.
func (s *stops) ofTrace(header *Header) (list []profile.Stop) {
	const most = 1024 // a trace is cut off long before
	for _, stop := range s.list[:min(len(s.list), most)] {
		list = append(list, profile.Stop{From: header.between(header.RunBegin, stop.from), Length: stop.length})
	}
	return list
}

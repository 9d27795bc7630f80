package segment

import (
	"time"
	"unsafe"

	"commprof/profile"
)

// polls is what two counts of a rank's calls tell: whether it has done nothing between them but poll.
type polls struct {
	sites              map[uint64]uint64 // the call at each address
	polls, others      uint64
	inMPI, cpu, queued time.Duration
	at, since          time.Time // since is zero unless it has only polled
}

// Count adds the rank's calls so far to the totals. It reads half the segment, so ranks take turns.
func (f *File) Count(v *Viewer, now time.Time, totals map[string]profile.CallTotal) bool {
	const mostPollSites = 64
	f.Survey(now)
	progress, ok := f.Progress(&v.live, now)
	if !ok {
		return false
	}
	f.readNames(v)
	header, now := &v.live.Header, f.clock(now)
	counted := polls{
		sites: map[uint64]uint64{}, at: now,
		inMPI: progress.InMPI, cpu: f.outside.cpuOr(progress.Elapsed), queued: time.Duration(f.outside.usage.MainQueued),
	}
	add := func(number uint64, cell *Cell) {
		call := v.calls.at(number)
		if call.family == profile.FamilyLifecycle {
			return
		}
		sent := cell.Bytes
		if profile.TraitsOf(call.name).ReadsFile {
			sent = 0
		}
		addCall(totals, call.name, cell.Count, sent, header.duration(cell.Ticks))
		if call.family != profile.FamilyPoll {
			counted.others += cell.Count
		} else if counted.polls += cell.Count; len(counted.sites) < mostPollSites {
			counted.sites[cell.Site] = number
		}
	}
	// OtherCells follows Cells.
	for first := 0; first < MaxCells+MaxCalls; first += len(v.cells) {
		cells := v.cells[:min(len(v.cells), MaxCells+MaxCalls-first)]
		if readAt(f.file, cells, unsafe.Offsetof(Layout{}.Cells)+uintptr(first)*unsafe.Sizeof(Cell{})) != nil {
			return false
		}
		for i := range cells {
			switch cell := &cells[i]; {
			case cell.Count == 0 || field(cell.Tag, TagPiece, TagComm) != 0:
			case first < MaxCells:
				add(field(cell.Tag, TagCall, TagClass), cell)
			default:
				add(uint64(i), cell)
			}
		}
	}
	for _, thread := range v.live.Threads[:f.threadsUsed] {
		if thread.isInCall() && v.calls.at(thread.Call).family != profile.FamilyPoll {
			add(thread.Call, &Cell{Count: 1, Ticks: header.ticks(max(0, header.age(now)-header.at(thread.Since)))})
		}
	}
	for place, ticks := range f.owed {
		if total, found := totals[v.calls.at(place.call).name]; found {
			total.Time = max(0, total.Time-header.duration(ticks))
			totals[total.Call] = total
		}
	}
	f.polls = counted.after(f.polls)
	return true
}

// after tells waiting from a computation that polls now and then to help its messages along: a rank that waits
// sleeps, or has next to nothing between its polls. Time in MPI alone would not do, as a poll may give up the CPU.
func (p polls) after(before polls) polls {
	const dearestPoll = 100 * time.Microsecond
	cpu := p.cpu - before.cpu
	sleeps := cpu+p.queued-before.queued < p.at.Sub(before.at)/20
	spins := p.inMPI-before.inMPI >= cpu/4 && float64(cpu) < float64(p.polls-before.polls)*float64(dearestPoll)
	if !before.at.IsZero() && p.others == before.others && p.polls > before.polls && (sleeps || spins) {
		if p.since = before.since; p.since.IsZero() {
			p.since = before.at
		}
	}
	return p
}

package segment

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"syscall"
	"time"

	"commprof/internal/cgroup"
)

// outside is a rank's usage as /proc shows it to others. The probe reads its own only in MPI calls, which a rank that
// runs out of memory may not have made for long.
type outside struct {
	stat, schedstat *os.File
	process         int
	at              time.Time // by the clock that stands still with the rank
	freezer         string
	usage           Usage
	markAt          time.Time // of the reading that mainRested last compared with
	markCPU         uint64
	rested          bool
}

// open takes only a process of the owner's. The open files stay with it, whoever gets its id later.
func (o *outside) open(id int, owner uint32) {
	process, err := os.OpenRoot(fmt.Sprint("/proc/", id))
	if err != nil {
		return
	}
	defer func() { _ = process.Close() }()
	info, err := process.Stat(".")
	if err != nil {
		return
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Uid == owner {
		o.process = id
		o.stat, _ = process.Open("stat")
		o.schedstat, _ = process.Open("schedstat")
		cgroups, _ := process.ReadFile("cgroup")
		o.freezer = cgroup.Freezer(cgroups, cgroup.Root)
	}
}

func (o *outside) close() {
	_, _ = o.stat.Close(), o.schedstat.Close()
}

// fieldsOf parses by hand, as opening and scanning each file anew would take several times the collector's budget.
func fieldsOf(file *os.File, buffer []byte) statFields {
	length, _ := syscall.Pread(int(file.Fd()), buffer, 0)
	content := buffer[:max(length, 0)]
	return bytes.Fields(content[bytes.LastIndexByte(content, ')')+1:])
}

type statFields [][]byte

func (s statFields) number(index int) uint64 {
	number, _ := strconv.ParseUint(string(s[index]), 10, 64)
	return number
}

// Survey reads the running rank's state, CPU time and memory from outside, once FindProcess has found it.
func (f *File) Survey(now time.Time) {
	// Counted from the field after the name in proc_pid_stat(5).
	const userTicks, systemTicks, threads, residentPages, nanosPerTick = 11, 12, 17, 21, 1e7
	o := &f.outside
	if o.stat == nil || o.schedstat == nil {
		return
	}
	var buffers [2][512]byte
	status, scheduling := fieldsOf(o.stat, buffers[0][:]), fieldsOf(o.schedstat, buffers[1][:])
	if len(status) <= residentPages || len(scheduling) < 2 {
		return
	}
	state, stat, schedule := status[0][0], status.number, scheduling.number
	mayBeFrozen := state != 'R' && o.freezer != ""
	f.noteState(now, state == 'T' || mayBeFrozen && cgroup.IsFrozen(o.freezer), time.Duration(schedule(0)+schedule(1)))
	o.at = f.clock(now)
	o.usage = Usage{
		CPU: max((stat(userTicks)+stat(systemTicks))*nanosPerTick, schedule(0)), SystemCPU: stat(systemTicks) * nanosPerTick,
		MainCPU: schedule(0), MainQueued: schedule(1),
		PeakMemory: max(o.usage.PeakMemory, stat(residentPages)*uint64(os.Getpagesize())), Threads: max(o.usage.Threads, stat(threads)),
	}
}

// cpuOr returns the rank's CPU time at the last Survey, or the fallback if that cannot be seen.
func (o *outside) cpuOr(fallback time.Duration) time.Duration {
	if o.at.IsZero() {
		return fallback
	}
	return time.Duration(o.usage.CPU)
}

// mainRested reports whether the main thread is known to have had next to no CPU time since the call before.
func (o *outside) mainRested() bool {
	if span := o.at.Sub(o.markAt); span > 0 {
		o.rested = !o.markAt.IsZero() && time.Duration(o.usage.MainCPU-o.markCPU) < span/50
		o.markAt, o.markCPU = o.at, o.usage.MainCPU
	}
	return o.rested
}

// update brings the probe's last reading up to date, for a rank that never made its final one.
func (o *outside) update(layout *Layout) {
	header, last := &layout.Header, &layout.LastUsage
	since := header.age(o.at)
	if header.RunEnd != 0 || o.at.IsZero() || header.TicksPerSecond == 0 || since <= header.at(last.Ticks) {
		return
	}
	last.Ticks = header.StartTicks + header.ticks(since)
	last.CPU, last.MainCPU, last.MainQueued = max(last.CPU, o.usage.CPU), max(last.MainCPU, o.usage.MainCPU), o.usage.MainQueued
	last.SystemCPU = max(last.SystemCPU, o.usage.SystemCPU)
	last.PeakMemory, last.Threads = max(last.PeakMemory, o.usage.PeakMemory), max(last.Threads, o.usage.Threads)
}

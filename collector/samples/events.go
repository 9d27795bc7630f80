package samples

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"commprof/collector/perf"
	"commprof/collector/unwind"
	"commprof/internal/cgroup"
	"commprof/internal/cpus"
	"commprof/profile"
	"commprof/profile/reason"
)

// events are what perf samples of a job: its cgroup on each of its CPUs, or else each thread that runs. An event that children
// inherit would also catch the short-lived, but costs each fork a copy for every CPU, and its period cannot be changed.
type events struct {
	options perf.Options
	room    *Room
	alarm   *alarm
	note    func(profile.Gap)

	all        []*perf.Event
	folder     *os.File // the cgroup, while it is what is sampled
	ofCgroup   []*perf.Event
	cgroupWake bool
	isRefused  bool // for good
	isResting  bool

	backlog []perf.Record
	held    int    // bytes that its records hold
	bytes   []byte // the latest of those
	spare   []byte
}

func newEvents(room *Room, alarm *alarm, note func(profile.Gap)) *events {
	options := perf.Options{Period: shortestPeriod, Registers: unwind.PerfMask, Kernel: true}
	return &events{options: options, room: room, alarm: alarm, note: note}
}

func (e *events) method() profile.Method {
	switch {
	case e.folder != nil:
		return profile.ByCgroup
	case e.isRefused:
		return profile.Unsampled
	}
	return profile.ByThread
}

func (e *events) seeKernel() bool { return e.options.Kernel && !e.isRefused }

// open asks for less if the kernel refuses, and says what that costs.
func (e *events) open(room *limit, with func(perf.Options) (*perf.Event, error)) (*perf.Event, error) {
	if !room.take() {
		return nil, unix.EMFILE
	}
	event, err := with(e.options)
	if e.options.Kernel && err == unix.EACCES { //nolint:errorlint // a failure of mmap is wrapped, and means something else
		userOnly := e.options
		userOnly.Kernel = false
		if event, err = with(userOnly); err == nil {
			e.options = userOnly
			e.note(profile.Gap{Reason: reason.KernelUnsampled})
		}
	}
	if err != nil {
		room.give()
		return nil, err
	}
	e.all = append(e.all, event)
	return event, nil
}

func (e *events) close(room *limit, event *perf.Event) {
	e.all = slices.DeleteFunc(e.all, func(other *perf.Event) bool { return other == event })
	event.Close()
	room.give()
}

// attach sees to it that a thread which runs is sampled. It reports whether it is.
func (e *events) attach(t *thread) bool {
	if e.folder != nil || t.event != nil || e.isResting {
		return true
	}
	if e.isRefused || t.isRefused {
		return false
	}
	var err error
	t.event, err = e.open(&e.room.ofThreads, func(options perf.Options) (*perf.Event, error) { return perf.OfThread(t.id, options) })
	switch t.isRefused, t.wakes = err != nil, false; {
	case err == nil, errors.Is(err, unix.ESRCH):
	case errors.Is(err, unix.EMFILE):
		t.isRefused = false // there may be room later
		e.note(profile.Gap{Reason: reason.TooManyToSample})
	case errors.Is(err, unix.EACCES):
		e.isRefused = len(e.all) == 0 && e.options.Kernel
		e.note(profile.Gap{Reason: reason.SamplingForbidden})
	default:
		e.isRefused = !errors.As(err, new(*os.SyscallError))
		e.note(profile.Gap{Reason: reason.SamplingRefused, Detail: err.Error()})
	}
	return err == nil
}

func (e *events) detach(t *thread) {
	if t.event != nil {
		e.close(&e.room.ofThreads, t.event)
		t.event = nil
	}
}

// wakeFor has the sampler woken by each of a thread's samples, and not only when it is time to look.
func (e *events) wakeFor(t *thread) {
	if t.event != nil && !t.wakes {
		e.alarm.listen(t.event.Descriptor(), true)
		t.wakes = true
	}
}

// wakeForCgroup is the same for all of the job's threads.
func (e *events) wakeForCgroup(isWanted bool) {
	for i := 0; isWanted != e.cgroupWake && i < len(e.ofCgroup); i++ {
		e.alarm.listen(e.ofCgroup[i].Descriptor(), isWanted)
	}
	e.cgroupWake = isWanted && len(e.ofCgroup) > 0
}

// useCgroup samples the cgroup of a slurmstepd's job, if it has one and the kernel allows that.
func (e *events) useCgroup(stepd int) {
	process, _ := procfs.NewProc(stepd)
	groups, _ := process.Cgroups()
	for _, group := range groups {
		if job, found := cgroup.JobOf(group.Path); found && group.HierarchyID == 0 {
			e.folder, _ = os.Open(filepath.Join(cgroup.Root, job))
		}
	}
	e.openCgroup()
}

func (e *events) openCgroup() {
	if e.folder == nil {
		return
	}
	list, _ := os.ReadFile(filepath.Join(e.folder.Name(), "cpuset.cpus.effective"))
	own := cpus.Parse(strings.TrimSpace(string(list)))
	if len(own) == 0 {
		own = onlineCPUs()
	}
	for _, cpu := range own {
		event, err := e.open(&e.room.ofCgroups, func(options perf.Options) (*perf.Event, error) {
			return perf.OfCgroup(e.folder, cpu, options)
		})
		if err != nil {
			e.dropCgroup() // the threads are tried next, and tell why if that fails too
			return
		}
		e.ofCgroup = append(e.ofCgroup, event)
	}
}

func (e *events) closeCgroup() {
	for _, event := range e.ofCgroup {
		e.close(&e.room.ofCgroups, event)
	}
	e.ofCgroup, e.cgroupWake = nil, false
}

func (e *events) dropCgroup() {
	if e.closeCgroup(); e.folder != nil {
		_, e.folder = e.folder.Close(), nil
	}
}

// rest closes all events for a time, or opens them again.
func (e *events) rest(isResting bool, threads map[int]*thread) {
	if isResting == e.isResting {
		return
	}
	if e.isResting = isResting; !isResting {
		e.openCgroup()
		return
	}
	e.closeCgroup()
	for _, t := range threads {
		e.detach(t)
	}
}

// setPeriod passes over small changes, as each interrupts every sampled thread.
func (e *events) setPeriod(period time.Duration) {
	if now := e.options.Period; period > now*9/8 || period < now*3/4 {
		e.options.Period = period
		for _, event := range e.all {
			event.SetPeriod(period)
		}
	}
}

// gather copies the new records out of the rings, which fill up quickly. Samples past a limit are dropped.
func (e *events) gather() {
	const mostBytes, mostRecords = 8 << 20, 1 << 16
	keep := func(data []byte) []byte {
		if e.held += len(data); len(data) > cap(e.bytes)-len(e.bytes) { // append would copy what earlier records still point to
			e.bytes = make([]byte, 0, max(len(data), min(2*cap(e.bytes), mostBytes/4)))
		}
		e.bytes = append(e.bytes, data...)
		return e.bytes[len(e.bytes)-len(data):]
	}
	for _, event := range e.all {
		for r := range event.Records() {
			if e.held < mostBytes && len(e.backlog) < mostRecords {
				r.Registers, r.Stack, r.Name = keep(r.Registers), keep(r.Stack), keep(r.Name)
				e.backlog = append(e.backlog, r)
			} else if r.Kind == perf.Executed {
				r.Name = nil // it says that a process may no longer be the user's
				e.backlog = append(e.backlog[:min(len(e.backlog), 2*mostRecords)], r)
			}
		}
	}
}

// drain hands over the new records in the order of their times. Taking them may gather more, for the next time.
func (e *events) drain(take func([]perf.Record)) {
	e.gather()
	records, bytes := e.backlog, e.bytes
	e.backlog, e.held, e.bytes = nil, 0, e.spare[:0]
	slices.SortStableFunc(records, func(a, b perf.Record) int { return cmp.Compare(a.Time, b.Time) })
	take(records)
	e.spare = bytes
}

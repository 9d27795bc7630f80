package samples

import (
	"strconv"
	"time"

	"commprof/collector/perf"
	"commprof/profile"
)

// thread is followed through the kernel's count of its time on a CPU and in the queue for one. The rest of its life it was blocked.
type thread struct {
	id            int
	folder        string // within its process's
	schedstat, io procFile
	event         *perf.Event
	isRefused     bool // an event
	isUnsampled   bool
	wakes         bool // the sampler, with each sample

	born, since, seen time.Duration // the second is when its counting began
	total             counts        // so far
	lately            counts        // since the look before
	span              time.Duration
	hasEnded          bool
	ranBefore         bool // between the two looks before
	transfers         [2]flow
	toDisk            uint64
	runningAtRead     time.Duration // of those

	samples, recent []*trail      // since the last look, and the latest before
	owed            time.Duration // on a CPU, before its first sample
	owedSince       time.Duration

	wait       *wait         // the latest that it was seen in
	isWaiting  bool          // in that, at the last look
	misses     int           // looks that have not found it blocked since, though it has been
	wasSighted bool          // since hasSlept was last asked
	sleeps     uint64        // as of when it last read them
	deferred   time.Duration // for which it has had the next
	unplaced   time.Duration // blocked, and not yet put down to a wait

	useful, alongside time.Duration // at work, and of that while it had company
	isInTeam          bool          // it has waited in OpenMP
}

type counts struct {
	running, queued, blocked time.Duration
	switches                 uint64
}

func (t *thread) isMain(p *process) bool { return t.id == p.id }

// works reports whether the thread does enough to be given a core of its own, as MPI's helpers and a shell do not.
func (t *thread) works() bool {
	const least, leastShare = 15 * time.Millisecond, 33
	return t.useful >= max(least, (t.seen-t.since)/leastShare)
}

// isPeerIn reports whether a first thread works beside the other threads or the children, and does not only wait for their end.
func (t *thread) isPeerIn(p *process) bool {
	const leastShare = 20
	return t.works() && t.alongside > p.together/leastShare
}

// newThread counts it from its birth, or from now if that is not known to be within the watch.
func newThread(p *process, id int, now time.Duration, isYoung bool, buffer []byte) *thread {
	t := &thread{id: id, folder: "task/" + strconv.Itoa(id) + "/", since: now, seen: now}
	t.schedstat = p.folder.open(t.folder + "schedstat")
	first, _ := t.readCounts(buffer)
	if t.born = now - first.running - first.queued; !isYoung {
		t.total = first
		t.readTransfers(p, buffer)
		return t
	}
	if t.isMain(p) {
		t.born = min(t.born, p.status.started+tick)
	}
	t.since, t.seen = t.born, t.born
	return t
}

func (t *thread) readCounts(buffer []byte) (now counts, isAlive bool) {
	var numbers [3]uint64
	isAlive = numbersIn(t.schedstat.glance(buffer), numbers[:]) == len(numbers)
	return counts{running: time.Duration(numbers[0]), queued: time.Duration(numbers[1]), switches: numbers[2]}, isAlive
}

// read finds what the thread has done since the last look. The kernel's counts lag by up to a tick, or by a wait in the queue
// that has not ended. So time that passed for blocked is made up for later.
func (t *thread) read(now time.Duration, buffer []byte) {
	total, isAlive := t.readCounts(buffer)
	t.ranBefore, t.lately, t.span, t.seen = t.lately.running > 0, counts{}, now-t.seen, now
	if t.hasEnded = !isAlive; t.hasEnded {
		if t.isWaiting && len(t.samples) == 0 {
			t.lately.blocked = t.span / 2 // on average
		}
		return
	}
	total.blocked = max(t.total.blocked, now-t.born-total.running-total.queued)
	t.lately = counts{
		max(0, total.running-t.total.running), max(0, total.queued-t.total.queued), min(t.span, total.blocked-t.total.blocked),
		total.switches - min(total.switches, t.total.switches),
	}
	t.total = total
}

// readTransfers returns the growth of the counts in proc_pid_io(5).
func (t *thread) readTransfers(p *process, buffer []byte) (moved [2]flow, toDisk uint64) {
	if !t.io.isOpen() {
		t.io = p.folder.open(t.folder + "io")
	}
	var numbers [12]uint64 // each follows its label
	if numbersIn(t.io.read(buffer), numbers[:]) < len(numbers) {
		return moved, 0
	}
	growth := func(now uint64, before *uint64) (more uint64) {
		more, *before = now-min(now, *before), now
		return more
	}
	for direction := range moved {
		before := &t.transfers[direction]
		moved[direction] = flow{growth(numbers[1+2*direction], &before.bytes), growth(numbers[5+2*direction], &before.calls)}
	}
	return moved, growth(numbers[11], &t.toDisk)
}

// hasSlept reports whether the thread has given up its CPU lately.
func (t *thread) hasSlept(p *process, buffer []byte) bool {
	if t.wasSighted {
		t.wasSighted = false
		return true
	}
	before := t.sleeps
	t.sleeps = numberAfter(p.folder.readFile(t.folder+"status", buffer), "\nvoluntary_ctxt_switches:")
	return t.sleeps != before
}

// waitRate leaves out waits on a lock, as Python's own is taken on any line. It is 0 of a thread that is not followed.
func (t *thread) waitRate() float64 {
	if t == nil || t.wait == nil || t.wait.call == lockCall || t.lately.blocked <= 0 {
		return 0
	}
	return float64(t.lately.switches) / t.span.Seconds()
}

// latest is where the thread was last seen.
func (t *thread) latest() *trail {
	switch {
	case t.isWaiting:
		return t.wait.trail
	case len(t.recent) > 0:
		return t.recent[len(t.recent)-1]
	}
	return nil
}

func isUseful(state profile.State) bool {
	return state == profile.StateCompute || state == profile.StateIO || state == profile.StateMPI
}

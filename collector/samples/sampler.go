package samples

import (
	"context"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"commprof/collector/perf"
	"commprof/collector/source"
	"commprof/collector/symbols"
	"commprof/internal/cgroup"
	"commprof/profile"
	"commprof/profile/reason"
)

// sampler follows one job's processes. It has a goroutine of its own, as reading a process's memory or files may hang.
type sampler struct {
	context context.Context // for the reader
	job     source.Job
	room    Room
	link    *link
	reader  *symbols.Reader
	book    *book
	events  *events
	pace    pace
	calls   callTable
	cpus    int
	isLocal bool // it runs under commprof run, and so is stopped with the job

	origin, before, now time.Duration // the start of the watch, the look before, and this one
	due, cost           time.Duration // of the next look, and in CPU time since the last
	isEnding            bool
	missed              time.Duration // of the CPU time since the look before, in processes that were never seen

	processes   []*process // parents first
	unread      int        // how many of them there were at the look before
	byID        map[int]*process
	threads     map[int]*thread
	followed    map[string]bool // steps
	passing     map[int]*passing
	adoptable   []*passing
	load        procFile
	newest      uint64 // the node's latest process id
	runnable    int    // the node's threads that run or are ready to
	searches    int    // for new processes, in the looks to come
	isUnordered bool   // a process has been given a parent that may come after it
	strays      []stray
	mapped      int // bytes that mappings may take
	cgroupTries int

	mpiCalls      map[string]*profile.Frame
	buffer, stack []byte
	steps         []step
	addresses     []uint64 // of the steps
}

func newSampler(ctx context.Context, job source.Job, room Room, link *link, first source.Step) *sampler {
	// What began a moment ago is counted from its start. Of anything older, only the sums could be had.
	const longestDelay = 5 * time.Second
	s := &sampler{
		context: ctx, job: job, room: room, link: link, reader: link.reader, calls: newCallTable(), cpus: max(1, len(onlineCPUs())),
		isLocal: first.Child != 0,
		pace:    pace{credit: allowance}, origin: sinceBoot(), load: openProc("/proc/loadavg"),
		byID: map[int]*process{}, threads: map[int]*thread{}, followed: map[string]bool{}, passing: map[int]*passing{},
		mpiCalls: map[string]*profile.Frame{},
		buffer:   make([]byte, 8192), stack: make([]byte, perf.StackBytes),
	}
	if late := time.Since(first.Start); late > 0 && late < longestDelay && first.Start.After(link.notBefore) {
		s.origin -= late
	}
	s.before, s.book = s.origin, newBook(first.Node, s.origin, job.NotForNode)
	s.events = newEvents(&s.room, link.alarm, s.book.note)
	s.reader.Meanwhile = s.events.gather
	return s
}

// run returns when it is asked to end.
func (s *sampler) run(ctx context.Context) {
	defer s.close()
	for ctx.Err() == nil && !s.isEnding {
		s.wake(s.link.take())
		if !s.isEnding {
			s.link.alarm.sleep(s.due - sinceBoot())
		}
	}
}

// wake takes a look if one is due or needed, and else only the new samples.
func (s *sampler) wake(asked request) {
	runtime.LockOSThread() // for its clock
	defer runtime.UnlockOSThread()
	used := clock(unix.CLOCK_THREAD_CPUTIME_ID)
	defer func() { s.cost += clock(unix.CLOCK_THREAD_CPUTIME_ID) - used + wakeCost }()
	if s.now, s.isEnding = sinceBoot(), asked.isLast; s.now >= s.due || asked.isLast || asked.turns || asked.hasNewStep {
		elapsed := s.now - s.before
		seen := s.look(asked, s.due > 0 && s.now-s.due > longestPause)
		s.due, s.cost = s.now+s.pace.next(s.cost, elapsed, s.now-s.origin, seen), 0
		s.events.setPeriod(s.pace.period())
	} else {
		s.events.drain(s.takeAll)
	}
	if asked.answer != nil || s.book.isFull() {
		s.book.settle(s.context, s.reader)
	}
	if asked.answer != nil {
		s.book.watch.Method = s.events.method()
		asked.answer <- s.book.section()
	}
	if asked.turns {
		s.book.turn()
	}
}

// look accounts for the time since the look before.
func (s *sampler) look(asked request, isLate bool) overview {
	s.followSteps(asked.steps)
	s.chooseMethod(asked.steps)
	s.adopt()
	s.readAll()
	for id, rank := range asked.ranks {
		if s.isLocal {
			s.follow(id, nil, false) // srun has its ranks started by a daemon
		}
		if p := s.byID[id]; p != nil && !p.isRoot && rank >= 0 {
			p.image.account.rank, p.image.account.isRank = rank, true
			for above := p.parent; above != nil; above = above.parent {
				above.isLauncher = true
			}
		}
	}
	span, now := s.now-s.before, s.survey()
	s.attachAll()
	s.events.drain(s.takeAll)
	s.bookStrays()

	isStopped := now.isStopped || s.isLocal && isLate && now.running < span/10
	rests := s.pace.rests(float64(now.mostSwitches) / max(span, time.Millisecond).Seconds())
	if s.missed = 0; s.events.isResting && !s.pace.hasRested {
		for _, t := range s.threads {
			t.recent = nil // the job has changed, so its time is owed to the next samples
		}
	}
	s.divide(!isStopped && !isLate)
	if s.book.add(profile.SeriesWatched, s.before, s.now, span); isStopped {
		s.book.add(profile.SeriesStopped, s.before, s.now, span)
	} else if isLate {
		s.book.add(profile.SeriesLate, s.before, s.now, span)
	}
	s.book.watch.PeakMemory = max(s.book.watch.PeakMemory, memoryInUse(s.processes))
	s.link.show(s.scriptLines())
	s.dropEnded()
	s.events.rest(rests, s.threads)
	if s.before = s.now; s.missed > span/10 {
		now.youngest = 0
	}
	return now
}

// attachAll has each thread sampled that has run for long enough to be worth that.
func (s *sampler) attachAll() {
	const leastCPU = 2 * time.Millisecond
	runsPython := false
	for _, p := range s.processes {
		for _, t := range p.threads {
			if t.lately.running == 0 || t.total.running < leastCPU || p.hasEnded || s.isEnding {
				continue
			}
			if !p.image.isOwn && t.works() && p.status.layout[0] != 0 {
				s.book.note(profile.Gap{Reason: reason.ProcessHidden, Name: p.image.account.name})
			}
			if t.isUnsampled = !p.image.isOwn || !s.events.attach(t); p.image.script.interpreter != nil {
				s.events.wakeFor(t)
				runsPython = true
			}
		}
	}
	s.events.wakeForCgroup(runsPython)
}

// chooseMethod samples the job's cgroup, unless that holds steps which are not to be profiled.
func (s *sampler) chooseMethod(steps []source.Step) {
	const mostTries = 3 // a slurmstepd has its cgroup before it starts a task
	if slices.ContainsFunc(steps, func(step source.Step) bool { return !step.WholeJob || step.IsOff }) {
		s.events.dropCgroup()
		s.cgroupTries = mostTries
	}
	root := slices.IndexFunc(s.processes, func(p *process) bool { return p.isRoot })
	if root < 0 || s.cgroupTries >= mostTries || len(s.threads) == 0 || s.events.isResting {
		return
	}
	s.cgroupTries++
	if s.events.useCgroup(s.processes[root].id); s.events.method() == profile.ByCgroup {
		s.cgroupTries = mostTries
		for _, t := range s.threads {
			s.events.detach(t)
		}
	}
}

// overview is what a look shows of the job as a whole.
type overview struct {
	running, youngest     time.Duration // the second is the age of the youngest process at work
	hasWaits              bool          // a thread that works has been blocked for a fair part of the time
	mostSwitches          uint64
	isStopped, hasIdleCPU bool
}

func (s *sampler) survey() overview {
	o := overview{youngest: s.now - s.origin, hasIdleCPU: s.runnable <= s.cpus} // we are one of those
	var some *process
	for _, p := range s.processes {
		for _, t := range p.threads {
			o.running, o.mostSwitches = o.running+t.lately.running, max(o.mostSwitches, t.lately.switches)
			if t.lately.running > t.span/10 {
				o.youngest = min(o.youngest, s.now-p.status.started)
			}
			o.hasWaits = o.hasWaits || t.works() && t.lately.blocked > t.span/4
			some, o.isStopped = p, o.isStopped || p.status.state == 'T' && (t.works() || p.image.account.isRank)
		}
	}
	if o.running > (s.now-s.before)/10 || some == nil {
		o.isStopped = false
	} else if o.running == 0 && !o.isStopped {
		o.isStopped = cgroup.IsFrozen(cgroup.Freezer(some.folder.readAll("cgroup", len(s.buffer)), cgroup.Root))
	}
	return o
}

func (s *sampler) scriptLines() (lines map[int]profile.Place) {
	for _, p := range s.processes {
		if p.isRoot || p.image.script.interpreter == nil || len(p.threads) == 0 {
			continue
		}
		if place, found := scriptLine(p.threads[0].latest()); found {
			if lines == nil {
				lines = map[int]profile.Place{}
			}
			lines[p.id] = place
		}
	}
	return lines
}

func (s *sampler) close() {
	for _, p := range s.processes {
		p.hasEnded = true
	}
	s.dropEnded()
	s.events.dropCgroup()
	s.load.close()
}

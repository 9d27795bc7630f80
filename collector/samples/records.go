package samples

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"commprof/collector/perf"
	"commprof/collector/unwind"
	"commprof/profile"
)

// mostPassing bounds the processes that are known only from a cgroup's records.
const mostPassing = 4096

// passing is a process that has not lived until a look. Whose it was cannot be asked any more, so its stack is not read.
type passing struct {
	process
	isCandidate bool // for adoption, or has been
	isStranger  bool // it lives, and is not the user's
}

// takeAll goes by stretches of samples, as any other record may change what an address means.
func (s *sampler) takeAll(records []perf.Record) {
	for len(records) > 0 {
		count := slices.IndexFunc(records, func(r perf.Record) bool { return r.Kind != perf.Sampled })
		if count < 0 {
			count = len(records)
		}
		s.prepare(records[:count])
		for i := range max(count, 1) {
			s.take(&records[i])
		}
		records = records[max(count, 1):]
	}
}

// take handles one of perf's records.
func (s *sampler) take(r *perf.Record) {
	p := s.byID[r.Process]
	if p == nil {
		p = s.unfollowed(r)
	}
	if p == nil || p.isRoot {
		return
	}
	switch r.Kind {
	case perf.Mapped:
		m := mapping{start: r.Start, end: r.End, offset: r.Offset, inode: r.Inode, path: string(r.Name)}
		p.space.add(m)
		s.mapped += m.weight()
	case perf.Executed:
		if r.Time > p.image.since {
			p.space, p.status.layout = &space{}, [3]uint64{} // the next look finds out whose it is now
			p.image.disown()
		}
		if !p.folder.isOpen() {
			p.image.account.name = strings.ToValidUTF8(string(r.Name), "\uFFFD")
		}
	case perf.Sampled:
		s.sample(p, r)
	}
	s.boundSpaces()
}

// unfollowed returns the process of a record that is from none in the list.
func (s *sampler) unfollowed(r *perf.Record) *process {
	known := s.passing[r.Process]
	switch isFirst := r.Thread == r.Process; {
	case r.Kind == perf.Exited:
		if isFirst {
			delete(s.passing, r.Process)
		}
		return nil
	case r.Kind == perf.Forked && isFirst:
		known = s.newPassing(r.Process)
		if s.events.method() != profile.ByCgroup {
			break // nothing more will be heard of it, not even which program it runs
		}
		if parent := s.byID[r.Parent]; parent != nil && !parent.isRoot {
			known.inherit(parent)
		} else if parent := s.passing[r.Parent]; parent != nil {
			known.inherit(&parent.process)
		}
		s.mapped += known.space.weight()
	case known == nil:
		known = s.newPassing(r.Process)
	}
	if r.Kind == perf.Sampled && !known.isCandidate {
		known.isCandidate = true
		s.adoptable = append(s.adoptable, known)
	}
	if known.isStranger {
		return nil
	}
	return &known.process
}

func (s *sampler) newPassing(id int) *passing {
	if len(s.passing) >= mostPassing {
		clear(s.passing) // their ends were among the records that found no room
	}
	books := &account{rank: unnumbered, slot: unnumbered}
	s.passing[id] = &passing{process: process{id: id, image: &image{account: books}, space: &space{}}}
	s.book.open(books)
	return s.passing[id]
}

func (p *passing) inherit(parent *process) {
	p.image.account.name, p.space = parent.image.account.name, &space{mappings: slices.Clone(parent.space.mappings)}
}

// adopt follows the sampled processes that descend from no step, such as a daemon or one that ssh started.
func (s *sampler) adopt() {
	for _, candidate := range s.adoptable {
		if s.events.method() != profile.ByCgroup || s.passing[candidate.id] != candidate || s.byID[candidate.id] != nil {
			continue
		}
		folder := openProc("/proc/" + strconv.Itoa(candidate.id))
		owner, isAlive := folder.ownerOf(".")
		if folder.close(); isAlive && owner == s.job.UID {
			if p := s.follow(candidate.id, nil, false); p != nil {
				p.isAdopted = true
			}
		}
		if candidate.isStranger = isAlive && owner != s.job.UID; candidate.isStranger {
			candidate.image.account.isCounted = true
		}
	}
	s.adoptable = nil
}

// sample adds a sample to its thread's, if that is followed.
func (s *sampler) sample(p *process, r *perf.Record) {
	if r.Time < p.image.since {
		return // it may be of the program before
	}
	found := &trail{account: p.image.account, kind: profile.StackKind{State: profile.StateCompute, Worker: r.Thread != p.id}}
	t := s.threads[r.Thread]
	if len(r.Registers) > 0 {
		registers := unwind.FromPerf(r.Registers)
		stillRuns := func() bool { return isRunning(p.folder.readFile("task/"+strconv.Itoa(r.Thread)+"/syscall", s.buffer)) }
		found = s.trace(p, moment{
			registers: registers, stack: r.Stack, isMain: r.Thread == p.id, at: r.Time,
			thread: r.Thread, isAsSeen: stillRuns, waitRate: t.waitRate(),
		})
		if r.InKernel {
			s.placeCall(p, found, s.callOf(found), registers.FirstArgument(), false)
		}
	}
	found.kind.InKernel = r.InKernel
	s.book.watch.Samples++
	if t != nil {
		t.samples = append(t.samples, found)
		return
	}
	s.strays = append(s.strays, stray{found, p, r.Thread, r.Time})
}

// stray is a sample of a thread that was not followed.
type stray struct {
	*trail
	process *process
	thread  int
	at      time.Duration
}

// bookStrays counts each as one period, unless its thread has been found since, and so counted from its birth.
func (s *sampler) bookStrays() {
	for _, sample := range s.strays {
		if period := s.events.options.Period; s.threads[sample.thread] == nil {
			sample.process.booked += period
			s.book.spend(sample.trail, max(s.origin, min(sample.at-period, s.before)), s.now, period, onCPU|inUse)
		}
	}
	s.strays = nil
}

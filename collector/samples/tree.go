package samples

import (
	"bytes"
	"slices"
	"strconv"

	"commprof/collector/processes"
	"commprof/collector/source"
	"commprof/profile"
)

// followSteps starts from the steps that are new.
func (s *sampler) followSteps(steps []source.Step) {
	for _, step := range steps {
		key := step.ID + step.Start.String()
		if step.Root == 0 || s.followed[key] {
			continue
		}
		s.followed[key] = true
		if step.Child != 0 {
			s.follow(step.Child, nil, false)
		} else if root := processes.RootOf(s.job.ID, step); root != 0 {
			s.follow(root, nil, true)
		}
	}
	if len(s.followed) > 2*len(steps) {
		s.followed = map[string]bool{}
	}
}

// follow adds a process to the list, where it comes after its parent.
func (s *sampler) follow(id int, parent *process, isRoot bool) *process {
	if known := s.byID[id]; known != nil {
		if known.isAdopted && parent != nil && known.status.parent == parent.id && parent.top() != known {
			known.parent, known.isAdopted, s.isUnordered = parent, false, true
		}
		return known
	}
	if !s.room.threads.take() {
		s.book.lackedRoom()
		return nil
	}
	p := &process{id: id, parent: parent, isRoot: isRoot, folder: openProc("/proc/" + strconv.Itoa(id)), space: &space{}}
	var name []byte
	var isAlive bool
	if p.folder.isOpen() {
		p.stat = p.folder.open("stat")
		p.status, name, isAlive = parseStatus(p.stat.read(s.buffer))
	}
	if !isAlive || parent != nil && p.status.parent != parent.id {
		s.release(p)
		return nil
	}
	isYoung := p.status.started+tick >= s.origin
	if !isYoung || isRoot { // a slurmstepd's first children are its plugins'
		p.booked, p.bookedChildren = p.status.cpu, p.status.childrenCPU
	}
	s.processes, s.byID[id] = append(s.processes, p), p
	if early := s.passing[id]; early != nil {
		early.image.account.isCounted = true
		delete(s.passing, id)
	}
	if !isRoot {
		s.renew(p, name)
		s.findThreads(p, isYoung)
		s.readMemory(p)
		if !isYoung {
			p.booked = 0
			for _, t := range p.threads {
				p.booked += t.total.running
			}
			p.booked = max(p.booked, p.status.cpu)
		}
	}
	return p
}

// readAll reads every process, and finds the new ones. Only a thread that has run can have made one, and then the node's latest id
// has changed. A child is listed a moment after it has its id, so the next look searches again.
func (s *sampler) readAll() {
	load := s.load.glance(s.buffer)
	var numbers [6]uint64 // three loads, the threads that are runnable and all of them, and the latest id
	numbersIn(bytes.ReplaceAll(load, []byte("/"), []byte(" ")), numbers[:])
	s.runnable = int(numbers[3])
	if newest := numbers[5]; newest != s.newest || newest == 0 {
		s.newest, s.searches = newest, 2
	}
	known := s.unread
	for i := 0; i < len(s.processes); i++ { // it grows
		p := s.processes[i]
		if i < known {
			s.read(p)
		}
		if !p.hasEnded && (s.searches > 0 || i >= known) {
			s.findChildren(p, i >= known)
		}
	}
	s.searches--
	if s.isUnordered {
		slices.SortStableFunc(s.processes, func(a, b *process) int { return a.depth() - b.depth() })
		s.isUnordered = false
	}
	// Without the cgroup, what was adopted from it may be a step that is to be left alone.
	for _, p := range s.processes {
		p.hasEnded = p.hasEnded || s.events.method() != profile.ByCgroup && p.top().isAdopted
	}
}

func (p *process) top() *process {
	for p.parent != nil {
		p = p.parent
	}
	return p
}

func (p *process) depth() (depth int) {
	for ; p.parent != nil; p = p.parent {
		depth++
	}
	return depth
}

func (s *sampler) findChildren(p *process, isNew bool) {
	const mostBytes, mostThreads = 64 << 10, 64
	var folders []string
	for _, t := range p.threads {
		if isNew || t.lately.running > 0 || t.ranBefore {
			folders = append(folders, t.folder)
		}
	}
	if p.isRoot {
		for _, id := range p.folder.list("task", mostThreads) {
			folders = append(folders, "task/"+strconv.Itoa(id)+"/")
		}
	}
	for _, folder := range folders {
		for word := range bytes.FieldsSeq(p.folder.readAll(folder+"children", mostBytes)) {
			s.follow(int(numberAfter(word, "")), p, false)
		}
	}
}

// dropEnded lets go of what has ended.
func (s *sampler) dropEnded() {
	for _, p := range s.processes {
		p.threads = slices.DeleteFunc(p.threads, func(t *thread) bool {
			if t.hasEnded || p.hasEnded {
				s.releaseThread(t)
			}
			return t.hasEnded || p.hasEnded
		})
	}
	s.processes = slices.DeleteFunc(s.processes, func(p *process) bool {
		if p.hasEnded {
			s.release(p)
			delete(s.byID, p.id)
			s.searches = max(s.searches, 1) // for its parent's sums
		}
		for p.parent != nil && p.parent.hasEnded {
			p.parent = p.parent.parent // whichever ancestor adopts it
		}
		return p.hasEnded
	})
	s.unread = len(s.processes)
}

func (s *sampler) releaseThread(t *thread) {
	t.schedstat.close()
	t.io.close()
	s.events.detach(t)
	if s.threads[t.id] == t {
		delete(s.threads, t.id)
	}
	s.room.threads.give()
}

func (s *sampler) release(p *process) {
	p.folder.close()
	p.stat.close()
	if p.image != nil {
		p.image.memory.close()
	}
	s.room.threads.give()
}

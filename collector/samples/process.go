package samples

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"commprof/probe/segment"
)

// process is one of the job's, or a slurmstepd, which is followed only for its children.
type process struct {
	id           int
	parent       *process
	isRoot       bool
	isAdopted    bool // it is in the job's cgroup, and descends from no step that is known
	isLauncher   bool // ranks descend from it
	folder, stat procFile
	status       status
	threads      []*thread
	hasEnded     bool
	image        *image
	space        *space
	files        files
	usesFiles    bool // lately
	closeLooks   int  // for which it still counts as using them, as it has written much and may do so again
	glances      int  // looks since all of it was read

	// CPU time that has been booked or predates the watch, of its own threads and of the children that it has waited for.
	booked, bookedChildren time.Duration
	departed               departed
	inKernel               time.Duration // lately, and not yet put down to files
	together               time.Duration // for which other threads than the first, or its children, have been at work
	held                   time.Duration // of cores since the last look, with its descendants
	private, shared        uint64        // resident bytes
}

// image is a process from one exec to the next.
type image struct {
	account   *account
	since     time.Duration
	inherited uint64 // bytes that it had from its parent when it was first seen, if it is a copy of that
	isOwn     bool   // the user's to read; of any other process, only its times are
	memory    procFile
	script    script
	callers   callers
}

// renew is for a new process, and for one that has begun another program.
func (s *sampler) renew(p *process, name []byte) {
	const leastCPU = 20 * time.Millisecond // for what ran before to count as a program of its own
	books := &account{rank: unnumbered, slot: unnumbered}
	if old := p.image; old != nil {
		if old.memory.close(); old.account.cpu < leastCPU {
			books = old.account
			books.peakMemory = 0 // it was its parent's
		}
	}
	books.name = string(name)
	p.image = &image{account: books, since: s.now, isOwn: true, memory: p.folder.open("mem")}
	s.checkOwner(p)
	for _, t := range p.threads {
		s.events.detach(t) // the kernel ends it if the new program has other rights
		t.isRefused = false
	}
	const longestName = 15
	whole := filepath.Base(pathOf(p.folder.link("exe", s.buffer)))
	if len(books.name) == longestName && strings.HasPrefix(whole, books.name) {
		books.name = whole
	}
	books.name, p.space.listed = strings.ToValidUTF8(books.name, "\uFFFD"), 0
	s.book.open(books)
}

// checkOwner goes by the kernel, which gives a process's files to root while it has, or may have had, other rights than its user's.
func (s *sampler) checkOwner(p *process) {
	if owner, isKnown := p.folder.ownerOf("mem"); !isKnown || owner != s.job.UID {
		p.image.disown()
	}
}

func (i *image) disown() {
	i.memory.close()
	i.isOwn, i.script = false, script{}
}

// read takes the process's counts, and finds its new threads.
func (s *sampler) read(p *process) {
	ran := false
	for _, t := range p.threads {
		t.read(s.now, s.buffer)
		ran = ran || t.lately.running > 0 || t.hasEnded
	}
	if !ran && len(p.threads) == p.status.threads && p.status.state == 'S' && !p.isRoot {
		return // nothing can have changed
	}
	const mostGlances = 10
	if p.glances++; p.glances <= mostGlances && (ran || p.isRoot) && s.onlyComputes(p) {
		return
	}
	p.glances = 0
	before := p.status
	now, name, isAlive := parseStatus(p.stat.read(s.buffer))
	if p.hasEnded = !isAlive; p.hasEnded {
		return
	}
	if p.status = now; p.isRoot {
		return
	}
	p.inKernel += now.system - before.system
	switch {
	case now.layout[0] == 0: // it is exiting, or between two programs
	case now.layout != before.layout:
		s.renew(p, name)
	default:
		s.checkOwner(p)
	}
	if len(p.threads) != now.threads || slices.ContainsFunc(p.threads, func(t *thread) bool { return t.hasEnded }) {
		s.findThreads(p, true)
	}
	if now.memory != before.memory {
		s.readMemory(p)
	}
}

// onlyComputes reports whether nothing suggests a change in a process, so that its threads' counts will do for this look.
func (s *sampler) onlyComputes(p *process) bool {
	isBusy := func(t *thread) bool {
		return t.hasEnded || t.lately.running > 0 && (t.lately.blocked > t.span/4 || t.event == nil && len(s.events.ofCgroup) == 0)
	}
	mayUseFiles := p.usesFiles || !s.events.seeKernel()
	return !s.isEnding && s.searches <= 0 && !mayUseFiles && p.status.layout != [3]uint64{} && !slices.ContainsFunc(p.threads, isBusy)
}

func (s *sampler) findThreads(p *process, areYoung bool) {
	const mostListed = 4096
	known := make(map[int]bool, len(p.threads))
	for _, t := range p.threads {
		known[t.id] = !t.hasEnded
	}
	for _, id := range p.folder.list("task", mostListed) {
		if known[id] {
			continue
		}
		if !s.room.threads.take() {
			s.book.lackedRoom()
			return
		}
		t := newThread(p, id, s.now, areYoung, s.buffer)
		t.read(s.now, s.buffer)
		p.threads, s.threads[id] = append(p.threads, t), t
	}
}

func (s *sampler) readMemory(p *process) {
	const kibibyte = 1024
	text := p.folder.readFile("status", s.buffer)
	anonymous := numberAfter(text, "\nRssAnon:") * kibibyte
	if parent := p.parent; p.private == 0 && p.image.inherited == 0 && parent != nil && parent.status.layout == p.status.layout {
		p.image.inherited = min(anonymous, numberAfter(parent.folder.readFile("status", s.stack), "\nRssAnon:")*kibibyte)
	}
	// An inherited page stays shared until it is written to, which takes a fault.
	copied := min(anonymous, p.status.memory[0]*uint64(os.Getpagesize()))
	p.private = max(anonymous-min(anonymous, p.image.inherited), copied)
	p.shared = (numberAfter(text, "\nRssFile:") + numberAfter(text, "\nRssShmem:")) * kibibyte
	p.image.account.peakMemory = max(p.image.account.peakMemory, numberAfter(text, "\nVmHWM:")*kibibyte)
}

// memoryInUse counts shared pages once, as those of a job's processes are mostly the same libraries.
func memoryInUse(processes []*process) uint64 {
	var private, shared, largest uint64
	for _, p := range processes {
		if !p.isRoot && !p.hasEnded {
			private, shared, largest = private+p.private, max(shared, p.shared), max(largest, p.image.account.peakMemory)
		}
	}
	return max(private+shared, largest)
}

// countTeam notes the most threads that have worked in the process at once, and the CPUs that they had.
func (p *process) countTeam() (team int) {
	for _, t := range p.threads {
		if t.works() || t.isInTeam {
			team++
		}
	}
	if books := p.image.account; team > books.threads {
		var all, own unix.CPUSet
		for _, t := range p.threads {
			if (t.works() || t.isInTeam) && unix.SchedGetaffinity(t.id, &own) == nil {
				for i := range all {
					all[i] |= own[i]
				}
			}
		}
		books.threads, books.cpus = team, all.Count()
	}
	return team
}

// number tells a working process from the others of its program: by the rank that PyTorch's launcher gave it, or the first free place.
// Its environment also says whether it has GPUs.
func (s *sampler) number(p *process) {
	const mostBytes, rankBits = 1 << 20, 24
	books := p.image.account
	if p.image.isOwn {
		environment := "\x00" + string(p.folder.readAll("environ", mostBytes))
		valueOf := func(name string) string {
			_, rest, _ := strings.Cut(environment, "\x00"+name+"=")
			value, _, _ := strings.Cut(rest, "\x00")
			return value
		}
		if rank, err := strconv.ParseUint(valueOf("RANK"), 10, rankBits); err == nil && books.rank == unnumbered {
			books.rank = int(rank)
		}
		s.book.watch.HasGPUs = s.book.watch.HasGPUs || segment.HasGPUs(valueOf)
	}
	taken := map[int]bool{}
	for _, other := range s.processes {
		if !other.isRoot && other.image.account.name == books.name && other.image.account.rank == unnumbered {
			taken[other.image.account.slot] = true
		}
	}
	for books.slot = 0; taken[books.slot]; {
		books.slot++
	}
}

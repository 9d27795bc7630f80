package samples

import (
	"time"

	"commprof/profile"
)

// A process's own sums include the CPU time of threads and children that came and went between two looks, and the last moments
// of those that were followed. What has not been booked of those sums is booked here, unless a cgroup's samples have shown it.

// departed is what a process's children that have ended since the last look had been booked.
type departed struct {
	booked time.Duration
	place  *trail // where one of them was last at work
	most   time.Duration
}

func (p *process) tellParent() {
	if !p.hasEnded || p.parent == nil {
		return
	}
	gone := &p.parent.departed
	gone.booked += p.booked + p.bookedChildren
	for _, t := range p.threads {
		if t.ranBefore && t.total.running > (t.seen-t.born-t.span)/2 {
			gone.place, gone.most = p.unsampled(t), gone.most+t.span
			if len(t.recent) > 0 {
				gone.place = t.recent[len(t.recent)-1]
			}
		}
	}
}

func (s *sampler) bookMissedChildren(p *process) {
	gone := p.departed
	p.departed, p.bookedChildren = departed{}, p.bookedChildren+gone.booked
	if missed := p.status.childrenCPU - p.bookedChildren; missed > 0 {
		p.bookedChildren += missed
		s.bookMissed(p, gone.place, min(missed, gone.most))
		s.bookMissed(p, &trail{account: s.book.unnamed, kind: profile.StackKind{State: profile.StateCompute}}, missed-gone.most)
	}
}

func (s *sampler) bookMissedThreads(p *process) {
	if missed := p.status.cpu - p.booked; missed > tick {
		p.booked += missed
		s.bookMissed(p, p.unsampled(nil), missed)
	}
}

func (s *sampler) bookMissed(p *process, place *trail, missed time.Duration) {
	if missed > 0 && (s.events.method() != profile.ByCgroup || s.events.isResting) {
		s.book.spend(place, s.now-max(s.now-s.before, missed/time.Duration(s.cpus)), s.now, missed, onCPU|inUse)
		p.held, s.missed = p.held+missed, s.missed+missed
	}
}

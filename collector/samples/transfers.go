package samples

import (
	"cmp"
	"slices"
	"time"

	"commprof/profile"
)

// kernelIO is an estimate of the kernel's time on files, for when that cannot be sampled.
type kernelIO struct {
	trail *trail
	left  time.Duration
}

func (s *sampler) bookTransfers(p *process) (estimate kernelIO) {
	const perCall, perByte = 5 * time.Microsecond, 2 * time.Nanosecond // the most that they take
	books := p.image.account
	if p.glances > 0 {
		return estimate
	}
	p.closeLooks--
	p.usesFiles = p.closeLooks > 0 || slices.ContainsFunc(p.threads, func(t *thread) bool {
		return slices.ContainsFunc(t.samples, func(sample *trail) bool { return sample.onFile })
	})
	var dirtied uint64
	for _, t := range p.threads {
		if t.total.running > t.runningAtRead && p.image.isOwn {
			t.runningAtRead = t.total.running
			moved, toDisk := t.readTransfers(p, s.buffer)
			for direction, more := range moved {
				books.transfers.Add(transfersOf(direction, more))
				p.files.unexplained[direction] = p.files.unexplained[direction].plus(more)
			}
			dirtied += toDisk
		}
	}
	p.files.toDisk, p.files.isDirtying = p.files.toDisk+dirtied, dirtied >= leastToDisk
	onFile := func(path string) *trail {
		return &trail{account: books, file: path, onFile: true, kind: profile.StackKind{State: profile.StateIO, InKernel: true}}
	}
	var most time.Duration
	p.files.explain(p.folder, s.buffer, func(path string, direction int, moved flow) {
		const manyBytes, looksAfter = 1 << 20, 50
		if p.usesFiles = true; direction == writing && moved.bytes >= manyBytes {
			p.closeLooks = looksAfter
		}
		s.book.tally.AddFile(profile.File{Path: path, Transfers: transfersOf(direction, moved)})
		cost := perCall*time.Duration(moved.calls) + perByte*time.Duration(moved.bytes)
		if estimate.left += cost; cost > most {
			most, estimate.trail = cost, onFile(path)
		}
	})
	if p.files.isDirtying {
		p.usesFiles, estimate.left = true, max(estimate.left, perByte*time.Duration(dirtied))
		estimate.trail = cmp.Or(estimate.trail, onFile(p.files.onlyWritten()))
	}
	if s.events.seeKernel() || estimate.trail == nil {
		p.inKernel = 0
		return kernelIO{}
	}
	for _, t := range p.threads {
		if w := t.wait; w != nil && w.file == estimate.trail.file && w.kind.State == profile.StateIO {
			estimate.trail.steps, estimate.trail.syncing, estimate.left = w.steps, w.syncing, p.inKernel
		}
	}
	// The kernel's count comes in ticks, which may be more than the time since the last look.
	const mostOwed = 4 * tick
	var running time.Duration
	for _, t := range p.threads {
		running += t.lately.running
	}
	estimate.left = min(estimate.left, p.inKernel, running)
	p.inKernel = min(p.inKernel-estimate.left, mostOwed)
	return estimate
}

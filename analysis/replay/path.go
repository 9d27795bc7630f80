package replay

import (
	"slices"
	"time"
	"unsafe"

	"commprof/profile"
)

// paths holds the critical path up to every moment that a replay still refers to, as a tree. Stretch 0 is its root.
// It is compacted as it grows: what nothing leads through is dropped, and a branch without forks keeps one stretch for each step.
type paths struct {
	stretches, spare []stretch
	compactAt        int
	marks            []int32
	sums             []float64 // by step
}

type stretch struct {
	before int32 // always a lower index
	step   int32
	time   float64
}

const leastCompaction = 1 << 15

func (s *site) computeStep() int32 { return 2 * s.number }
func (s *site) callStep() int32    { return 2*s.number + 1 }

func newPaths() *paths { return &paths{stretches: make([]stretch, 1), compactAt: leastCompaction} }

func (p *paths) extend(path, step int32, time float64) int32 {
	if time <= 0 {
		return path
	}
	p.stretches = append(p.stretches, stretch{path, step, time})
	return int32(len(p.stretches) - 1)
}

func (p *paths) full() bool { return len(p.stretches) >= p.compactAt }

func (p *paths) memory() int {
	if p == nil {
		return 0
	}
	return (cap(p.stretches)+cap(p.spare))*int(unsafe.Sizeof(stretch{})) + cap(p.marks)*4
}

// eachPath visits every reference to a path.
func (s *simulation) eachPath(visit func(*int32)) {
	for i := range s.ranks {
		r := &s.ranks[i]
		if !r.inCall && !r.spin.on {
			r.entry.path = 0
		}
		visit(&r.path)
		visit(&r.entry.path)
	}
	for op := range s.operations.all {
		if op.holds > 0 {
			visit(&op.entry.path)
			visit(&op.partner.path)
		}
	}
	for g := range s.gatherings.all {
		if g.holds > 0 {
			visit(&g.latest.path)
			for i := range g.entries {
				visit(&g.entries[i].path)
			}
		}
	}
}

func (s *simulation) compactPaths() {
	const fork = 2 // the mark of a stretch that is referred to, or that several lead through
	p := s.paths
	old := p.stretches
	marks := slices.Grow(p.marks[:0], len(old))[:len(old)]
	clear(marks)
	s.eachPath(func(path *int32) { marks[*path] = fork })
	for i := len(old) - 1; i > 0; i-- {
		if marks[i] > 0 {
			marks[old[i].before]++
		}
	}

	// From here on a fork's mark becomes its new index, negated.
	p.stretches, p.spare, p.marks = p.spare[:0], old, marks
	p.stretches = append(p.stretches, stretch{})
	p.sums = slices.Grow(p.sums[:0], 2*len(s.sites.all))[:2*len(s.sites.all)]
	marks[0] = 0
	var steps []int32
	for i := 1; i < len(old); i++ {
		if marks[i] < fork {
			continue
		}
		at := int32(i)
		for steps = steps[:0]; marks[at] > 0; at = old[at].before {
			if p.sums[old[at].step] == 0 {
				steps = append(steps, old[at].step)
			}
			p.sums[old[at].step] += old[at].time
		}
		path := -marks[at]
		for _, step := range steps {
			path, p.sums[step] = p.extend(path, step, p.sums[step]), 0
		}
		marks[i] = -path
	}
	s.eachPath(func(path *int32) { *path = -marks[*path] })
	p.compactAt = leastCompaction + 3*len(p.stretches) + len(s.operations.slabs)*slabLength
}

// criticalPath sums, by site, the path that leads to the rank that ended last.
func (s *simulation) criticalPath() []profile.PathStep {
	var path int32
	latest := 0.0
	for i := range s.ranks {
		if r := &s.ranks[i]; r.start+r.shift+r.elapsed > latest {
			path, latest = r.path, r.start+r.shift+r.elapsed
		}
	}
	sums := make([]float64, 2*len(s.sites.all))
	for ; path != 0; path = s.paths.stretches[path].before {
		sums[s.paths.stretches[path].step] += s.paths.stretches[path].time
	}
	var steps []profile.PathStep
	for _, site := range s.sites.all {
		if compute, inCall := duration(sums[site.computeStep()]), duration(sums[site.callStep()]); compute+inCall > 0 {
			steps = append(steps, profile.PathStep{Call: site.Call, Site: site.Site, Compute: compute, InCall: inCall})
		}
	}
	return shortened(steps, func(step profile.PathStep) time.Duration { return step.Compute + step.InCall },
		func(sum *profile.PathStep, step profile.PathStep) {
			sum.Compute, sum.InCall = sum.Compute+step.Compute, sum.InCall+step.InCall
		},
		profile.PathStep{Call: profile.OtherCalls})
}

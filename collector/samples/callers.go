package samples

import (
	"encoding/binary"
	"slices"

	"commprof/collector/symbols"
	"commprof/profile"
)

// callers remembers how a process's own code has lately reached each library and each parallel region. That completes the stacks
// which end before it: those of assembly code without unwind data, and of threads that work for the first. Such frames are marked.
type callers struct{ ways map[anchor][]way }

// anchor is a library, or the body of a region in one.
type anchor struct {
	object *symbols.Object
	body   uint64
}

// way is the frames from an anchor outwards, with a word of the stack that shows whether they are still there.
type way struct {
	steps      []step
	slot, word uint64
}

func isRuntime(s step) bool { return s.kind() == profile.ModuleOpenMP }

// bodyOf finds the frame that OpenMP's runtime called to run the outermost region, or returns -1.
func bodyOf(steps []step) int {
	body := -1
	for i := 1; i < len(steps); i++ {
		inner := steps[i-1]
		if isRuntime(steps[i]) && !isRuntime(inner) && inner.native != nil && inner.kind() != profile.ModuleSystem {
			body = i - 1
		}
	}
	return body
}

// loose finds the outermost frame of a stack that lacks its callers, and what that is in. It returns -1 if it lacks none.
func loose(t *trail) (at int, in anchor) {
	body := bodyOf(t.steps)
	if body >= 0 && t.kind.Worker && !slices.ContainsFunc(t.steps[body+1:], step.mayBeOwn) {
		return body, anchor{t.steps[body].native.Object, t.steps[body].native.Start}
	}
	if t.kind.State != profile.StateCompute || t.kind.Cut == "" && !t.kind.Worker || slices.ContainsFunc(t.steps, step.mayBeOwn) {
		return -1, in
	}
	for i, outer := range slices.Backward(t.steps) {
		if outer.native != nil && outer.kind() != profile.ModuleSystem {
			return i, anchor{object: outer.native.Object}
		}
	}
	return -1, in
}

// complete adds the callers that a trail lacks, or learns from one that has them.
func (c *callers) complete(t *trail, m moment) {
	if at, _ := loose(t); at >= 0 {
		t.wants = c
		c.supply(t, m)
		return
	}
	if body := bodyOf(t.steps); body >= 0 {
		c.learn(anchor{t.steps[body].native.Object, t.steps[body].native.Start}, t.steps[body+1:], m)
	}
	own := slices.IndexFunc(t.steps, step.mayBeOwn)
	var last *symbols.Object
	for i := own - 1; i >= 0; i-- {
		if place := t.steps[i].native; place != nil && place.Object != last && t.steps[i].kind() != profile.ModuleSystem {
			last = place.Object
			c.learn(anchor{object: last}, t.steps[i:], m)
		}
	}
}

func (c *callers) learn(in anchor, steps []step, m moment) {
	const mostAnchors, mostWays = 256, 4
	if c.ways == nil || len(c.ways) > mostAnchors {
		c.ways = map[anchor][]way{}
	}
	latest := way{steps: steps}
	if own := slices.IndexFunc(steps, step.mayBeOwn); own >= 0 {
		latest.slot = steps[own].slot
		latest.word, _ = m.word(latest.slot)
	}
	ways := slices.DeleteFunc(c.ways[in], func(w way) bool { return w.slot == latest.slot && w.word == latest.word })
	c.ways[in] = append(ways[max(0, len(ways)+1-mostWays):], latest)
}

// supply prefers the way that the stack still shows, and else takes the latest.
func (c *callers) supply(t *trail, m moment) {
	at, in := loose(t)
	ways := c.ways[in]
	if at < 0 || len(ways) == 0 {
		return
	}
	outer := ways[len(ways)-1].steps
	for _, w := range ways {
		if word, isThere := m.word(w.slot); isThere && word == w.word {
			outer = w.steps
		}
	}
	if first := outer[0].native; in.body == 0 && first.Start == t.steps[at].native.Start {
		outer = outer[1:]
	}
	t.steps, t.kind.Inferred, t.wants = slices.Concat(t.steps[:at+1], outer), len(outer), nil
}

func (m moment) word(address uint64) (word uint64, isThere bool) {
	at := address - m.registers.SP()
	if address < m.registers.SP() || at >= uint64(len(m.stack)) || at+8 > uint64(len(m.stack)) {
		return 0, false
	}
	return binary.NativeEndian.Uint64(m.stack[at:]), true
}

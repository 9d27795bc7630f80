package replay

import "commprof/profile/trace"

const pointerSize = 8

// inbox has the sends to a rank, and its receives, that lack a partner. Those of one source, communicator and tag form a line
// through next. A line's first has its last, and the next line of its bucket as its sibling. A Go map takes twice the time.
type inbox struct {
	buckets []*operation
	lines   int
}

func (op *operation) source() int32 {
	if op.kind == trace.Send {
		return op.owner
	}
	return op.peer
}

// line finds where the operation's line starts, or would.
func (s *simulation) line(in *inbox, op *operation) **operation {
	if 2*in.lines >= len(in.buckets) {
		s.widen(in)
	}
	source := op.source()
	hash := (op.comm*s.seed ^ uint64(source)<<32 ^ uint64(uint32(op.tag))) * s.seed
	at := &in.buckets[(hash>>32)*uint64(len(in.buckets))>>32]
	for first := *at; first != nil && (first.tag != op.tag || first.comm != op.comm || first.source() != source); first = *at {
		at = &first.sibling
	}
	return at
}

func (s *simulation) widen(in *inbox) {
	old := in.buckets
	in.buckets = make([]*operation, max(16, 2*len(old)))
	s.memory += (len(in.buckets) - len(old)) * pointerSize
	for _, first := range old {
		for first != nil {
			moved := first
			first, moved.sibling = first.sibling, nil
			*s.line(in, moved) = moved
		}
	}
}

func (in *inbox) add(line **operation, op *operation) {
	op.holds++
	if first := *line; first != nil {
		first.last.next, first.last = op, op
		return
	}
	*line, op.last = op, op
	in.lines++
}

// take removes a line's first, and reports whether there are more.
func (in *inbox) take(line **operation) (first *operation, more bool) {
	first = *line
	if next := first.next; next != nil {
		next.last, next.sibling, *line = first.last, first.sibling, next
		return first, true
	}
	*line = first.sibling
	in.lines--
	return first, false
}

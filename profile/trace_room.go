package profile

import (
	"iter"
	"slices"

	"commprof/profile/reason"
)

func (p *Profile) traces() iter.Seq[*Trace] {
	return func(yield func(*Trace) bool) {
		for _, world := range p.Worlds {
			for i := 0; world != nil && i < len(world.Ranks); i++ {
				if trace := world.Ranks[i].Trace; trace != nil && !yield(trace) {
					return
				}
			}
		}
	}
}

// TraceBytes sums the traces whose bytes are at hand.
func (p *Profile) TraceBytes() (sum int64) {
	for trace := range p.traces() {
		if trace.Data != nil {
			sum += trace.Data.Size()
		}
	}
	return sum
}

// WithoutTraces returns a copy without their bytes, and with a gap that says why.
func (p *Profile) WithoutTraces(why Gap) *Profile {
	if p.TraceBytes() == 0 {
		return p
	}
	light := *p
	light.Worlds, light.Gaps = nil, append(slices.Clone(p.Gaps), why.About(reason.Trace))
	for _, original := range p.Worlds {
		world := *original
		world.Ranks = slices.Clone(world.Ranks)
		for i, rank := range world.Ranks {
			if rank.Trace != nil {
				trace := *rank.Trace
				trace.Data, world.Ranks[i].Trace = nil, &trace
			}
		}
		light.Worlds = append(light.Worlds, &world)
	}
	return &light
}

// TraceRoom is the bytes that one job's traces may still take. The probe caps each program, and a job may run many.
type TraceRoom int64

// RoomForJob is a quarter more than one program may take, or the least program would cost a later one at its cap its whole trace.
func RoomForJob(programLimit int64) TraceRoom { return TraceRoom(programLimit + programLimit/4) }

// Admit returns the part, without its traces if they do not fit.
func (room *TraceRoom) Admit(part *Profile) *Profile {
	size := TraceRoom(part.TraceBytes())
	if size > *room {
		return part.WithoutTraces(Gap{Reason: reason.TracesOverLimit})
	}
	*room -= size
	return part
}

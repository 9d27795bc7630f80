package profile

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"iter"
	"slices"

	"commprof/profile/reason"
)

// Trace is one rank's ordered MPI events. Only profile/trace reads their bytes.
type Trace struct {
	Format int      `json:"format"` // of the bytes
	ID     string   `json:"id"`     // their hash, by which a file holds them
	Size   int64    `json:"size"`
	Events uint64   `json:"events"`
	End    TraceEnd `json:"end"`
	Stops  []Stop   `json:"stops,omitempty"` // in order; the bytes' times include them, and the reader takes them out

	Data *io.SectionReader `json:"-"` // for ReadAt alone; nil where the bytes were dropped or not fetched
}

// TraceEnd says why a trace stops.
type TraceEnd string

// Any trace but a whole one is a prefix of its rank's events.
const (
	TraceWhole   TraceEnd = "whole" // its last event is MPI_Finalize's entry
	TraceCapped  TraceEnd = "capped"
	TraceKilled  TraceEnd = "killed"
	TraceStopped TraceEnd = "stopped" // by something that it could not express; a gap says what
)

const traceIDBytes = 16

// SetData gives a trace its bytes.
func (t *Trace) SetData(data *io.SectionReader) error {
	t.Data, t.Size = data, data.Size()
	hash := sha256.New()
	_, err := io.CopyBuffer(hash, t.Reader(), make([]byte, min(t.Size+1, 64<<10)))
	t.ID = hex.EncodeToString(hash.Sum(nil)[:traceIDBytes])
	return err
}

// Reader reads the bytes from their start, whatever other readers there are.
func (t *Trace) Reader() *io.SectionReader { return io.NewSectionReader(t.Data, 0, t.Data.Size()) }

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

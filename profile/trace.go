package profile

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
)

// Trace is one rank's ordered MPI events. Only profile/trace reads their bytes.
type Trace struct {
	Format int      `json:"format"` // of the bytes
	ID     string   `json:"id"`     // their hash, by which a file holds them
	Size   int64    `json:"size"`
	Events uint64   `json:"events"`
	End    TraceEnd `json:"end"`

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
func (t *Trace) SetData(data *io.SectionReader) (err error) {
	t.Data, t.Size = data, data.Size()
	t.ID, err = traceID(t.Reader())
	return err
}

// Reader reads the bytes from their start, whatever other readers there are.
func (t *Trace) Reader() *io.SectionReader { return io.NewSectionReader(t.Data, 0, t.Data.Size()) }

func traceID(data *io.SectionReader) (string, error) {
	hash := sha256.New()
	_, err := io.CopyBuffer(hash, data, make([]byte, min(data.Size()+1, 64<<10)))
	return hex.EncodeToString(hash.Sum(nil)[:traceIDBytes]), err
}

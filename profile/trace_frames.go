package profile

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"math"

	"commprof/profile/reason"
)

// Traces lie between a file's first line and its JSON, each in a frame that Zstandard skips: a mark, a length, the trace's id, its bytes.
// So they can be stored apart and left on the disk, and a reader that knows nothing of them still gets the profile.
const (
	traceMark   = "\x54\x2a\x4d\x18"
	traceHeader = len(traceMark) + 4 + traceIDBytes
)

// withFrames returns the file that has the figures, and the traces that have their bytes.
func (p *Profile) withFrames(figures []byte) (file io.Reader, size int64, err error) {
	around := JoinTraces(figures, nil)
	pieces, size := []io.Reader{bytes.NewReader(around[0])}, int64(len(figures))
	for trace := range p.traces() {
		if trace.Data == nil {
			continue
		}
		id, err := hex.DecodeString(trace.ID)
		if err != nil || len(id) != traceIDBytes || trace.Data.Size() > math.MaxInt32 {
			return nil, 0, fmt.Errorf("the trace %q has a bad id or size", trace.ID)
		}
		header := append(binary.LittleEndian.AppendUint32([]byte(traceMark), uint32(traceIDBytes+trace.Data.Size())), id...)
		pieces = append(pieces, bytes.NewReader(header), trace.Reader())
		size += int64(traceHeader) + trace.Data.Size()
	}
	return io.MultiReader(append(pieces, bytes.NewReader(around[2]))...), size, nil
}

// JoinTraces gives the pieces of the file that has what EncodeFigures and EncodeTraces returned.
func JoinTraces(figures, traces []byte) [][]byte {
	line := bytes.IndexByte(figures, '\n') + 1
	return [][]byte{figures[:line], traces, figures[line:]}
}

// traceFrames are a file's sound traces, by id.
type traceFrames struct {
	found   map[string]*io.SectionReader
	damaged bool
}

// readTraceFrames returns where the frames end.
func readTraceFrames(file io.ReaderAt, at int64) (frames traceFrames, end int64, err error) {
	frames.found = map[string]*io.SectionReader{}
	var header [traceHeader]byte
	for count := 0; ; count++ {
		if n, _ := file.ReadAt(header[:], at); n < len(header) || string(header[:len(traceMark)]) != traceMark {
			return frames, at, nil
		}
		size := int64(binary.LittleEndian.Uint32(header[len(traceMark):])) - traceIDBytes
		if size < 0 {
			return frames, at, io.ErrUnexpectedEOF
		}
		if count == mostTraces {
			return frames, at, fmt.Errorf("%w: it has over %d traces", ErrTooLarge, mostTraces)
		}
		var trace Trace
		if err := trace.SetData(io.NewSectionReader(file, at+int64(len(header)), size)); err != nil {
			return frames, at, err
		}
		if trace.ID == hex.EncodeToString(header[len(header)-traceIDBytes:]) {
			frames.found[trace.ID] = trace.Data
		} else {
			frames.damaged = true
		}
		at += int64(len(header)) + size
	}
}

// attach lets a damaged trace cost nothing but itself.
func (f traceFrames) attach(p *Profile) {
	for trace := range p.traces() {
		trace.Data = f.found[trace.ID]
	}
	if f.damaged {
		p.Gaps = append(p.Gaps, Gap{Reason: reason.TracesDamaged})
	}
}

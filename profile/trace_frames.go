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

// pieces are read once, in order.
type pieces []interface {
	io.Reader
	Size() int64
}

func (all pieces) reader() io.Reader {
	readers := make([]io.Reader, len(all))
	for i, piece := range all {
		readers[i] = piece
	}
	return io.MultiReader(readers...)
}

func (all pieces) bytes() ([]byte, error) {
	var size int64
	for _, piece := range all {
		size += piece.Size()
	}
	joined := make([]byte, size)
	if _, err := io.ReadFull(all.reader(), joined); err != nil {
		return nil, fmt.Errorf("cannot read a trace: %w", err)
	}
	return joined, nil
}

// EncodeTraces returns the frames of the traces that have their bytes.
func (p *Profile) EncodeTraces() ([]byte, error) {
	frames, err := p.framePieces()
	if err != nil {
		return nil, err
	}
	return frames.bytes()
}

func (p *Profile) framePieces() (frames pieces, err error) {
	for trace := range p.traces() {
		if trace.Data == nil {
			continue
		}
		id, err := hex.DecodeString(trace.ID)
		if err != nil || len(id) != traceIDBytes || trace.Data.Size() > math.MaxInt32 {
			return nil, fmt.Errorf("the trace %q has a bad id or size", trace.ID)
		}
		header := append(binary.LittleEndian.AppendUint32([]byte(traceMark), uint32(traceIDBytes+trace.Data.Size())), id...)
		frames = append(frames, bytes.NewReader(header), trace.Reader())
	}
	return frames, nil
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

package profile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/klauspost/compress/zstd"
)

// FormatVersion is raised only by a change that an older reader would misread. New keys do not raise it.
const FormatVersion = 1

// FileName is the profile's name in an output folder.
const FileName = "profile.commprof"

// MaxWorldSize bounds a world's rank count, as the probe's caches do.
const MaxWorldSize = 1 << 24

const firstLine = "commprof profile %d\n"

// ErrNotProfile is returned for input that does not start as a profile does.
var ErrNotProfile = errors.New("not a commprof profile")

// ErrNewer is returned for a later release's profile, which is sound and must be left as it is.
var ErrNewer = errors.New("use a newer commprof")

// Encode returns the stored form: one line with the version, any traces, and JSON compressed by Zstandard.
func (p *Profile) Encode() ([]byte, error) {
	figures, err := p.EncodeFigures()
	if err != nil {
		return nil, err
	}
	return p.AddTraces(figures)
}

// AddTraces completes what EncodeFigures returned.
func (p *Profile) AddTraces(figures []byte) ([]byte, error) {
	file, size, err := p.withFrames(figures)
	if err != nil {
		return nil, err
	}
	whole := make([]byte, size)
	if _, err := io.ReadFull(file, whole); err != nil {
		return nil, fmt.Errorf("cannot read a trace: %w", err)
	}
	return whole, nil
}

// EncodeTraces returns the frames of the traces that have their bytes.
func (p *Profile) EncodeTraces() ([]byte, error) { return p.AddTraces(nil) }

// EncodeStream is Encode with no copy of the traces in memory.
func (p *Profile) EncodeStream() (io.Reader, error) {
	figures, err := p.EncodeFigures()
	if err != nil {
		return nil, err
	}
	file, _, err := p.withFrames(figures)
	return file, err
}

// EncodeFigures is Encode without the traces' bytes.
func (p *Profile) EncodeFigures() ([]byte, error) {
	var out bytes.Buffer
	fmt.Fprintf(&out, firstLine, FormatVersion)
	compressor, err := zstd.NewWriter(&out, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true))
	if err != nil {
		return nil, err
	}
	if err := errors.Join(json.NewEncoder(compressor).Encode(flagged{p.IsFiltered(), p}), compressor.Close()); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// Decode reads what Encode wrote, in this or any earlier version.
// Traces are not copied, so they need the file for as long as they are used.
func Decode(file io.ReaderAt) (*Profile, error) { return decode(file, limits{MostBytes, mostMemory}) }

// DecodePart is Decode for what one node sent, which has lower limits.
func DecodePart(file io.ReaderAt) (*Profile, error) {
	return decode(file, limits{MostPartBytes, mostPartMemory})
}

func readFirstLine(file io.ReaderAt) (version int, end int64, err error) {
	start := make([]byte, 64)
	n, err := file.ReadAt(start, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, 0, err
	}
	line := bytes.SplitAfter(start[:n], []byte("\n"))[0]
	if _, err := fmt.Sscanf(string(line), firstLine, &version); err != nil || version < 1 {
		return 0, 0, ErrNotProfile
	}
	return version, int64(len(line)), nil
}

func decode(file io.ReaderAt, most limits) (*Profile, error) {
	version, start, err := readFirstLine(file)
	if err != nil {
		return nil, err
	}
	if version > FormatVersion {
		return nil, fmt.Errorf("the profile has format %d, and this commprof reads up to %d: %w", version, FormatVersion, ErrNewer)
	}
	p, err := decodeBody(file, start, most)
	if err != nil && !errors.Is(err, ErrTooLarge) {
		err = fmt.Errorf("the profile is damaged or cut short: %w", err)
	}
	return p, err
}

// unpack goes through the data twice: first to weigh it and check its sum, and only then to keep it.
func unpack(in io.Reader, alreadyRead int64, most limits) ([]byte, error) {
	decompressor, err := newDecompressor(nil)
	if err != nil {
		return nil, err
	}
	defer decompressor.Close()
	weighed := &scales{most: most, packed: &bytes.Buffer{}}
	limited := &io.LimitedReader{R: in, N: most.stored - alreadyRead + 1}
	if err = decompressor.Reset(io.TeeReader(limited, weighed.packed)); err == nil {
		_, err = io.Copy(weighed, decompressor)
	}
	if limited.N == 0 {
		return nil, fmt.Errorf("%w: it has over %d MiB", ErrTooLarge, most.stored>>20)
	} else if err != nil {
		return nil, err
	}
	text := make([]byte, weighed.text)
	if err = decompressor.Reset(bytes.NewReader(weighed.packed.Bytes())); err == nil {
		_, err = io.ReadFull(decompressor, text)
	}
	return text, err
}

func decodeBody(file io.ReaderAt, start int64, most limits) (*Profile, error) {
	frames, end, err := readTraceFrames(file, start)
	if err != nil {
		return nil, err
	}
	text, err := unpack(io.NewSectionReader(file, end, math.MaxInt64-end), start, most)
	if err != nil {
		return nil, err
	}
	var p Profile
	if err := json.Unmarshal(text, &p); err != nil {
		return nil, err
	}
	for _, section := range p.sections() {
		if err := section.Validate(); err != nil {
			return nil, err
		}
	}
	if err := p.Unpack(knownSections()...); err != nil {
		return nil, err
	}
	for _, pulse := range p.Pulses {
		if err := pulse.validate(); err != nil {
			return nil, err
		}
	}
	frames.attach(&p)
	return &p, nil
}

// DecodeStream is Decode for what can be read only once. A large profile goes through a nameless file, so that its traces take no memory.
func DecodeStream(in io.Reader) (*Profile, error) {
	const inMemory, most = 8 << 20, MostBytes + 2*MostTraceBytes
	start, err := io.ReadAll(io.LimitReader(in, inMemory))
	if err != nil {
		return nil, fmt.Errorf("the profile is cut short: %w", err)
	}
	if _, _, err := readFirstLine(bytes.NewReader(start)); err != nil || len(start) < inMemory {
		return Decode(bytes.NewReader(start))
	}
	file, err := os.CreateTemp("", "commprof-")
	if err == nil {
		_ = os.Remove(file.Name())
		_, err = io.Copy(file, io.MultiReader(bytes.NewReader(start), io.LimitReader(in, most)))
	}
	if err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("cannot copy a large profile to the folder for temporary files ($TMPDIR): %w", err)
	}
	return Decode(file)
}

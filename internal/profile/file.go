package profile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
)

// FormatVersion is raised only by a change that an older reader would misread. New keys do not raise it.
const FormatVersion = 1

// FileName is the profile's name in an output folder.
const FileName = "profile.commprof"

// MaxWorldSize bounds a world's rank count, as the probe's caches do.
const MaxWorldSize = 1 << 24

const (
	firstLine      = "commprof profile %d\n"
	maxDecodedSize = 4 << 30
)

// ErrNotProfile is returned for input that does not start as a profile does.
var ErrNotProfile = errors.New("not a commprof profile")

// Encode returns the stored form: one line with the version, then JSON compressed by Zstandard.
func (p *Profile) Encode() ([]byte, error) {
	var out bytes.Buffer
	fmt.Fprintf(&out, firstLine, FormatVersion)
	compressor, err := zstd.NewWriter(&out, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true))
	if err != nil {
		return nil, err
	}
	if err := errors.Join(json.NewEncoder(compressor).Encode(p), compressor.Close()); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// Decode reads what Encode wrote, in this or any earlier version.
func Decode(in io.Reader) (*Profile, error) {
	buffered := bufio.NewReader(in)
	line, err := buffered.ReadSlice('\n')
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
		return nil, err
	}
	var version int
	if _, err := fmt.Sscanf(string(line), firstLine, &version); err != nil || version < 1 {
		return nil, ErrNotProfile
	}
	if version > FormatVersion {
		return nil, fmt.Errorf("the profile has format %d, and this commprof reads up to %d: use a newer commprof", version, FormatVersion)
	}
	p, err := decodeBody(buffered)
	if err != nil {
		return nil, fmt.Errorf("the profile is damaged or cut short: %w", err)
	}
	return p, nil
}

func decodeBody(in io.Reader) (*Profile, error) {
	decompressor, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(64<<20))
	if err != nil {
		return nil, err
	}
	defer decompressor.Close()
	body := io.LimitReader(decompressor, maxDecodedSize)
	var p Profile
	if err := json.NewDecoder(body).Decode(&p); err != nil {
		return nil, err
	}
	// The checksum comes last.
	if _, err := io.Copy(io.Discard, body); err != nil {
		return nil, err
	}
	for _, world := range p.Worlds {
		if err := world.Validate(); err != nil {
			return nil, err
		}
	}
	return &p, nil
}

// Validate checks what merging and analysis rely on.
func (w *World) Validate() error {
	if w == nil || len(w.Ranks) == 0 {
		return errors.New("a world has no ranks")
	}
	if w.Size > MaxWorldSize {
		return fmt.Errorf("a world has %d ranks, and the limit is %d", w.Size, MaxWorldSize)
	}
	previous := -1
	for _, rank := range w.Ranks {
		if rank.Rank <= previous || rank.Rank >= w.Size {
			return fmt.Errorf("rank %d is out of place in a world of %d", rank.Rank, w.Size)
		}
		if rank.MPI < 0 || rank.MPI > rank.Run {
			return fmt.Errorf("rank %d spent %v of %v in MPI", rank.Rank, rank.MPI, rank.Run)
		}
		previous = rank.Rank
		for _, peer := range rank.Peers {
			if peer.To < PeerOutside || peer.To >= w.Size {
				return fmt.Errorf("rank %d sent to rank %d in a world of %d", rank.Rank, peer.To, w.Size)
			}
		}
	}
	return nil
}

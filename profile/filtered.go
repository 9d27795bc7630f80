package profile

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// Launch is how a rank was started. It may hold secrets, and is never stored.
type Launch struct {
	Words     []string
	Directory string
}

// Filtered says that a command has been through profile/withhold. Both hashes are empty if that had no key.
type Filtered struct {
	Key       string `json:"key"`       // tells keys apart: only hashes of one key can be compared
	Arguments string `json:"arguments"` // of them all, so it does not depend on which files existed
}

// Runs reports whether the step's command is the world's own. Their texts may differ, as only a world's files are looked for.
func (s Step) Runs(w *World) bool {
	if s.Filtered == nil || w.Filtered == nil || s.Filtered.Key == "" || len(s.Command) == 0 {
		return strings.Join(s.Command, " ") == w.Command
	}
	return *s.Filtered == *w.Filtered && strings.HasPrefix(w.Command+" ", s.Command[0]+" ")
}

// IsFiltered reports whether all its commands and settings have been through the filter.
func (p *Profile) IsFiltered() bool {
	return !slices.ContainsFunc(p.Worlds, func(w *World) bool { return w != nil && w.Filtered == nil }) &&
		!slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Filtered == nil && len(s.Command) > 0 })
}

// flagged starts a file's JSON with the answer of IsFiltered, so that a server need not unpack a large profile to send it.
type flagged struct {
	Filtered bool `json:"filtered,omitempty"`
	*Profile
}

// AreFiltered is IsFiltered for what EncodeFigures returned. It is false of all that earlier releases wrote.
func AreFiltered(figures []byte) bool {
	const flag = `{"filtered":true,`
	_, packed, _ := bytes.Cut(figures, []byte("\n"))
	decompressor, err := newDecompressor(bytes.NewReader(packed))
	if err != nil {
		return false
	}
	defer decompressor.Close()
	start, _ := io.ReadAll(io.LimitReader(decompressor, int64(len(flag))))
	return string(start) == flag
}

func newDecompressor(in io.Reader) (*zstd.Decoder, error) {
	return zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(64<<20))
}

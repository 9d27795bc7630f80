package symbols

import (
	"debug/elf"
	"encoding/hex"
	"errors"
	"hash/fnv"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"commprof/probe/segment"
)

// binary is an open ELF file.
type binary struct {
	*elf.File
	content *os.File
	size    int64
}

// examine applies a function to a file. debug/elf and debug/dwarf may panic on a malformed one, which must cost nothing but itself.
func examine[Result any](path string, read func(binary) Result) (result Result, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("its symbols are malformed")
		}
	}()
	// Opening a pipe or a device could block or act on it.
	info, err := os.Stat(path)
	if err != nil {
		return result, err
	} else if !info.Mode().IsRegular() {
		return result, errors.New("not a plain file")
	}
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return result, err
	}
	defer func() { _ = file.Close() }()
	parsed, err := elf.NewFile(file)
	if err != nil {
		return result, errors.New("not a program or library")
	}
	return read(binary{parsed, file, info.Size()}), nil
}

func (b binary) buildID() string {
	const noteHeader = 16 // three words and "GNU\0"
	if section := b.Section(".note.gnu.build-id"); section != nil {
		if note, err := section.Data(); err == nil && len(note) > noteHeader {
			size := min(uint64(b.ByteOrder.Uint32(note[4:])), uint64(len(note)-noteHeader))
			return hex.EncodeToString(note[noteHeader:][:size])
		}
	}
	return ""
}

const fingerprintDigits = 16

// fingerprint is what the probe puts in the place of a missing build id: see segment.FingerprintSpan.
func (b binary) fingerprint() string {
	const span = segment.FingerprintSpan
	hash := fnv.New64a()
	for _, from := range []int64{0, max(span, b.size-span)} {
		_, _ = io.Copy(hash, io.NewSectionReader(b.content, from, span)) // a file that cannot be read matches nothing
	}
	return hex.EncodeToString(hash.Sum(nil))
}

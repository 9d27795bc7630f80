package segment

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// File is an open segment. Its owner can change it at any time, so it is read
// with pread, never mapped, and nothing in it is trusted.
type File struct {
	Header Header
	file   *os.File
}

// Open opens a segment that must be a plain file of the given user, and reads its header.
func Open(path string, owner uint32) (*File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
	if err != nil {
		return nil, err
	}
	segment := &File{file: file}
	if err := segment.check(owner); err != nil {
		_ = file.Close()
		return nil, err
	}
	return segment, nil
}

func (f *File) check(owner uint32) error {
	info, err := f.file.Stat()
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || !info.Mode().IsRegular() || stat.Uid != owner {
		return errors.New("not a plain file of the job's owner")
	}
	if err := readInto(f.file, &f.Header); err != nil {
		return err
	}
	if f.Header.Magic != Magic {
		return errors.New("not a segment")
	}
	if f.Header.Version != Version {
		return fmt.Errorf("written by a probe of layout %d, and this commprof reads %d", f.Header.Version, Version)
	}
	return nil
}

// Alive reports whether the rank still holds the lock that it took at start-up.
func (f *File) Alive() bool {
	return errors.Is(unix.Flock(int(f.file.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK)
}

// Read fills the layout with the whole segment.
func (f *File) Read(layout *Layout) error { return readInto(f.file, layout) }

// Close releases the file.
func (f *File) Close() error { return f.file.Close() }

// WorldKey returns the launcher's name for the rank's world.
func (h *Header) WorldKey() string { return text(h.Key[:]) }

// readInto may use the record's memory as it is: it holds only integers, and the writer is on this machine.
func readInto[Record Header | Layout](file *os.File, record *Record) error {
	_, err := file.ReadAt(unsafe.Slice((*byte)(unsafe.Pointer(record)), unsafe.Sizeof(*record)), 0)
	if errors.Is(err, io.EOF) {
		return errors.New("cut short")
	}
	return err
}

func text(field []byte) string {
	before, _, _ := bytes.Cut(field, []byte{0})
	return string(before)
}

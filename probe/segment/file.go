package segment

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
	"unsafe"

	"commprof/profile"

	"golang.org/x/sys/unix"
)

// File is an open segment. Its owner can change it at any time, so it is read
// with pread, never mapped, and nothing in it is trusted.
type File struct {
	Header      Header
	file        *os.File
	owner       uint32
	outside     outside
	threadsUsed uint32 // at the last Progress
	motion      motion
	polls       polls
	opened      time.Time
	stops       stops
	owed        map[callPlace]uint64 // the ticks of stops in finished calls, at the last Progress
}

// Size is that of every segment.
const Size = int64(unsafe.Sizeof(Layout{}))

// Open takes over a plain file of the given user, and reads its header.
func Open(file *os.File, owner uint32) (*File, error) {
	segment := &File{file: file, owner: owner, opened: time.Now()}
	if err := segment.check(); err != nil {
		_ = file.Close()
		return nil, err
	}
	return segment, nil
}

// IsAt reports whether a name in a folder still stands for this file.
func (f *File) IsAt(folder *os.File, name string) bool {
	var own, named unix.Stat_t
	return unix.Fstat(int(f.file.Fd()), &own) == nil &&
		unix.Fstatat(int(folder.Fd()), name, &named, unix.AT_SYMLINK_NOFOLLOW) == nil && own.Ino == named.Ino
}

func (f *File) checkSize() error {
	if info, err := f.file.Stat(); err == nil && info.Size() > 2*Size {
		return errors.New("too large for a segment")
	}
	return nil
}

func (f *File) check() error {
	if err := cmp.Or(f.checkSize(), readAt(f.file, unsafe.Slice(&f.Header, 1), 0)); err != nil {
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

// Decode reads the whole segment, adds what was seen from outside, and decodes that.
func (f *File) Decode(d *Decoder, node string, lastAlive time.Time) (*profile.Profile, error) {
	if err := cmp.Or(f.checkSize(), readAt(f.file, unsafe.Slice(&d.Layout, 1), 0)); err != nil {
		return nil, err
	}
	d.takeFromCalls(f.stops.takeOut(&d.Header, d.threads(), &d.Layout))
	f.outside.update(&d.Layout)
	part, err := d.Decode(node, f.clock(lastAlive))
	if err != nil {
		return nil, err
	}
	world := part.Worlds[0]
	world.End, d.stops = world.End.Add(f.stops.total), f.stops.ofTrace(&d.Header)
	world.Ranks[0].Stopped, world.Ranks[0].Stops = f.stops.total, len(f.stops.list)
	return part, nil
}

// Close releases the file.
func (f *File) Close() error {
	f.outside.close()
	return f.file.Close()
}

// readAt may use the records' memory as it is: they hold only integers, and the writer is on this machine.
func readAt[Record Header | Layout | Cell | Module | TraceHeader | byte](file *os.File, records []Record, offset uintptr) error {
	first := unsafe.SliceData(records)
	_, err := file.ReadAt(unsafe.Slice((*byte)(unsafe.Pointer(first)), uintptr(len(records))*unsafe.Sizeof(*first)), int64(offset))
	if errors.Is(err, io.EOF) {
		return errors.New("cut short")
	}
	return err
}

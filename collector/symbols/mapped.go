package symbols

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// Mapped is a file that a process has mapped, as /proc/PID/maps or perf_event names it.
type Mapped struct {
	Process   int
	Path      string `json:"-"` // may be "[vdso]", or end in " (deleted)"
	Inode     uint64
	IsProgram bool
	Seen      time.Time
}

const (
	vdsoPath      = "[vdso]"
	deletedSuffix = " (deleted)"
)

func (m Mapped) name() string { return strings.TrimSuffix(m.Path, deletedSuffix) }

// identity tells a file from all others, and from what it was before it was rebuilt.
type identity struct {
	Device, Inode uint64
	Size, Changed int64
}

func identityOf(file *unix.Stat_t) identity {
	return identity{uint64(file.Dev), file.Ino, file.Size, file.Ctim.Nano()} //nolint:unconvert // it is narrower on some machines
}

var errReplaced = errors.New("it has been rebuilt or replaced, or was in a container that has ended")

// locate finds the file that was mapped. It returns a handle for it, which the caller closes.
func (m Mapped) locate() (handle int, id identity, from origin, err error) {
	if m.Path == vdsoPath {
		handle, err = ownVDSO()
		return handle, identity{Size: -1}, from, err
	}
	if !strings.HasPrefix(m.Path, "/") {
		return 0, id, from, errors.New("not a file")
	}
	type way struct{ root, path string }
	process := "/proc/" + strconv.Itoa(m.Process)
	ways := []way{{process + "/root", process + "/root" + m.name()}, {"", m.name()}}
	if m.IsProgram {
		ways = append(ways, way{process + "/root", process + "/exe"}) // which outlasts its name
	}
	failure := errors.New("it has been deleted, or was in a container that has ended")
	for _, way := range ways {
		// A handle neither blocks on a pipe nor acts on a device.
		if handle, err = unix.Open(way.path, unix.O_PATH|unix.O_CLOEXEC, 0); err != nil {
			if way.root == "" && !errors.Is(err, os.ErrNotExist) {
				failure = err
			}
			continue
		}
		// Devices differ on overlayfs and btrfs, and overlayfs may number its layers in an inode's top bits. Once the process has
		// gone, a new file may have the inode's number.
		var file unix.Stat_t
		hasInode := unix.Fstat(handle, &file) == nil && file.Ino<<16 == m.Inode<<16
		if hasInode && (way.root != "" || !m.Seen.Before(time.Unix(file.Ctim.Unix()))) {
			return handle, identityOf(&file), origin{way.root, m.name()}, nil
		}
		_, failure = unix.Close(handle), errReplaced
	}
	return 0, id, from, failure
}

// ownVDSO makes a file of the code that the kernel gives to every process.
func ownVDSO() (handle int, err error) {
	self, err := procfs.Self()
	if err != nil {
		return 0, err
	}
	mappings, _ := self.ProcMaps()
	for _, mapping := range mappings {
		if mapping.Pathname == vdsoPath {
			return copyOfMemory(int64(mapping.StartAddr), int64(mapping.EndAddr-mapping.StartAddr))
		}
	}
	return 0, fmt.Errorf("the helper has no %s", vdsoPath)
}

func copyOfMemory(address, size int64) (handle int, err error) {
	memory, err := os.Open("/proc/self/mem")
	if err != nil {
		return 0, err
	}
	defer func() { _ = memory.Close() }()
	content, err := io.ReadAll(io.NewSectionReader(memory, address, size))
	if err != nil {
		return 0, err
	}
	if handle, err = unix.MemfdCreate("vdso", unix.MFD_CLOEXEC); err == nil {
		_, _ = unix.Write(handle, content) // a part of it is refused as malformed
	}
	return handle, err
}

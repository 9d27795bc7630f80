package rundir

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// ErrForeign marks an entry that is not the owner's, is of the wrong type, or that something is mounted on.
var ErrForeign = errors.New("not a plain file or folder of the job's owner")

// Describe never follows a link, and never waits for a user's FUSE daemon.
func Describe(directory int, name string) (unix.Statx_t, error) {
	var info unix.Statx_t
	err := unix.Statx(directory, name, unix.AT_EMPTY_PATH|unix.AT_SYMLINK_NOFOLLOW|unix.AT_STATX_DONT_SYNC, unix.STATX_BASIC_STATS, &info)
	return info, err
}

// OpenOwned opens an entry of a folder only once it is known to be the owner's, of the given type, and on the same
// file system. Opening anything else could block, or act on a device.
func OpenOwned(directory *os.File, name string, owner uint32, fileType uint16) (*os.File, error) {
	return openOwned(directory, name, owner, fileType, os.O_RDONLY)
}

func openOwned(directory *os.File, name string, owner uint32, fileType uint16, access int) (*os.File, error) {
	parent, err := Describe(int(directory.Fd()), "")
	if err != nil {
		return nil, err
	}
	handle, err := unix.Openat(int(directory.Fd()), name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = unix.Close(handle) }()
	info, err := Describe(handle, "")
	// On an overlay, only folders are sure to share a device.
	mounted := info.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0 ||
		fileType == unix.S_IFDIR && (info.Dev_major != parent.Dev_major || info.Dev_minor != parent.Dev_minor)
	if err != nil || info.Uid != owner || info.Mode&unix.S_IFMT != fileType || mounted {
		return nil, ErrForeign
	}
	return os.OpenFile(fmt.Sprint("/proc/self/fd/", handle), access|unix.O_NONBLOCK, 0)
}

// OpenFolder is OpenOwned for a user's folder in one of ours.
func OpenFolder(path string, owner uint32) (*os.File, error) {
	parent, err := os.Open(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer func() { _ = parent.Close() }()
	return OpenOwned(parent, filepath.Base(path), owner, unix.S_IFDIR)
}

// Shredder deletes what a user has left, a bounded amount at a time. os.RemoveAll would hold a descriptor for each
// level of a tree, and would enter folders that the user could not have emptied.
type Shredder struct {
	Owner uint32
	Left  int   // how many more entries it may touch
	Err   error // of the last deletion
}

// Remove deletes an entry of a folder, and reports whether it is gone.
func (s *Shredder) Remove(directory *os.File, name string) bool {
	if s.unlink(directory, name) {
		return true
	}
	for moved := true; moved && s.Left > 0; {
		top, err := OpenOwned(directory, name, s.Owner, unix.S_IFDIR)
		if err != nil {
			return false
		}
		moved = false
		for _, child := range s.names(top) {
			moved = s.unlink(top, child) || s.flatten(top, child) || moved
		}
		_ = top.Close()
	}
	return s.unlink(directory, name)
}

func (s *Shredder) names(directory *os.File) []string {
	const batch = 1024
	if s.Left <= 0 {
		return nil
	}
	names, _ := directory.Readdirnames(batch)
	return names
}

// unlink takes anything but a folder with something in it.
func (s *Shredder) unlink(directory *os.File, name string) bool {
	s.Left--
	err := unix.Unlinkat(int(directory.Fd()), name, 0)
	if errors.Is(err, unix.EISDIR) {
		err = unix.Unlinkat(int(directory.Fd()), name, unix.AT_REMOVEDIR)
	}
	s.Err = err
	return err == nil || errors.Is(err, fs.ErrNotExist)
}

// flatten empties a folder by moving its own folders up beside it, so a tree of any depth takes two descriptors.
func (s *Shredder) flatten(top *os.File, name string) (moved bool) {
	folder, err := OpenOwned(top, name, s.Owner, unix.S_IFDIR)
	if err != nil {
		return false
	}
	defer func() { _ = folder.Close() }()
	for _, child := range s.names(folder) {
		if s.unlink(folder, child) {
			moved = true
		} else if info, err := Describe(int(folder.Fd()), child); err == nil && info.Uid == s.Owner {
			moved = unix.Renameat(int(folder.Fd()), child, int(top.Fd()), rand.Text()) == nil || moved
		}
	}
	return moved
}

// Sweep deletes the folders that Remove has put away, and frees deleted files. It reports whether it stopped with more to do.
func Sweep(root string) (more bool) {
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), removedPrefix) {
			more = sweep(filepath.Join(root, entry.Name())) || more
		}
	}
	Reclaim(root)
	return more
}

func sweep(path string) (more bool) {
	const atOnce = 1 << 14
	folder, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = folder.Close() }()
	ranks, _ := Describe(int(folder.Fd()), "ranks")
	shredder := Shredder{Owner: ranks.Uid, Left: atOnce}
	if shredder.Remove(folder, "ranks") {
		_ = os.RemoveAll(path) // the rest is root's
		return false
	}
	return shredder.Left <= 0
}

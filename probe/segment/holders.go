package segment

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// LockHolders says, by inode, who holds a lock of the kind that a rank has on its segment.
type LockHolders map[uint64][]lockHolder

type lockHolder struct {
	device  uint64
	process int
}

// ParseLocks reads /proc/locks, in which the kernel numbers processes as the reader's namespace does.
func ParseLocks(text string) LockHolders {
	holders := LockHolders{}
	for line := range strings.Lines(text) {
		var number, process int
		var major, minor uint32
		var inode uint64
		if _, err := fmt.Sscanf(line, "%d: FLOCK ADVISORY WRITE %d %x:%x:%d", &number, &process, &major, &minor, &inode); err == nil {
			holders[inode] = append(holders[inode], lockHolder{unix.Mkdev(major, minor), process})
		}
	}
	return holders
}

// of returns 0 for none. Btrfs and overlays give stat another device than they give the list, so an inode alone may have to do.
func (h LockHolders) of(device, inode uint64) int {
	candidates := h[inode]
	if at := slices.IndexFunc(candidates, func(holder lockHolder) bool { return holder.device == device }); at >= 0 {
		return candidates[at].process
	} else if len(candidates) == 1 {
		return candidates[0].process
	}
	return 0
}

// FindProcess looks for the living rank among the holders, so that Survey can read its usage.
func (f *File) FindProcess(holders LockHolders) {
	var file unix.Stat_t
	if unix.Fstat(int(f.file.Fd()), &file) == nil {
		f.outside.open(holders.of(file.Dev, file.Ino), f.owner)
	}
}

// Process returns the rank's process id in this namespace, or 0 if it has not been found.
func (f *File) Process() int { return f.outside.process }

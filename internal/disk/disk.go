// Package disk keeps commprof's folders from taking their neighbours' room, and from being read by them.
package disk

import (
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Reserve is what must stay free on a file system: one part in so many, and no more than the most bytes.
type Reserve struct{ OneIn, Most int64 }

// Spare returns the bytes that may still be written in a folder. Where that is not known, the write itself must tell.
func (r Reserve) Spare(folder string) int64 {
	const bytesPerFile = 1 << 16
	var system unix.Statfs_t
	if unix.Statfs(folder, &system) != nil || system.Blocks == 0 {
		return math.MaxInt64
	}
	if system.Files > 0 && system.Ffree < min(system.Files/uint64(r.OneIn), uint64(r.Most/bytesPerFile)) {
		return 0
	}
	return max(int64(system.Bavail)*system.Bsize-min(int64(system.Blocks)*system.Bsize/r.OneIn, r.Most), 0)
}

// Restrict takes away the permissions that a mode lacks from a folder of ours. One that holds anything else, as /run or
// /var/spool would, is left alone.
func Restrict(folder string, mode fs.FileMode, isOurs func(name string) bool) {
	info, err := os.Stat(folder)
	if err != nil || info.Mode().Perm()&^mode == 0 || info.Mode()&fs.ModeSticky != 0 {
		return
	}
	entries, err := os.ReadDir(folder)
	isForeign := func(entry fs.DirEntry) bool {
		return !strings.HasPrefix(entry.Name(), ".") && entry.Name() != "lost+found" && !isOurs(entry.Name())
	}
	if err == nil && !slices.ContainsFunc(entries, isForeign) {
		_ = os.Chmod(folder, info.Mode()&^(fs.ModePerm&^mode)) // a read-only disk is no reason to stop
	}
}

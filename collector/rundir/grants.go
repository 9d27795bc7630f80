package rundir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"commprof/internal/disk"
	"commprof/probe/segment"
)

// The grants folder is the node's account of the memory that ranks were given: a hard link to each file, named
// JOB.UID-INODE-BYTES. A user cannot reach the link, so a file still counts after it is moved, or deleted and kept open.
const grantsFolder = ".grants"

type grant struct {
	job, inode string
	bytes      int64
}

func (g grant) path(root string) string {
	return filepath.Join(root, grantsFolder, fmt.Sprintf("%s-%s-%d", g.job, g.inode, g.bytes))
}

func grantsIn(root string) (grants []grant) {
	folder, err := os.Open(filepath.Join(root, grantsFolder))
	if err != nil {
		return nil
	}
	defer func() { _ = folder.Close() }()
	names, _ := folder.Readdirnames(0)
	for _, name := range names {
		if fields := strings.Split(name, "-"); len(fields) == 3 {
			bytes, _ := strconv.ParseInt(fields[2], 10, 64)
			grants = append(grants, grant{fields[0], fields[1], bytes})
		}
	}
	return grants
}

// Grant gives a file in the job's ranks folder its first bytes, if the quotas and the file system have room. The kernel
// charges them to the caller, whoever writes to them later. The error is ErrOverQuota, or else the file system's.
func (j Job) Grant(quota Quota, name string, bytes int64) error {
	if name != filepath.Base(name) || bytes <= 0 || bytes > segment.MostTraceBytes {
		return unix.EINVAL
	}
	ranks, err := OpenFolder(j.Ranks(), j.UID)
	if err != nil {
		return err
	}
	defer func() { _ = ranks.Close() }()
	file, err := openOwned(ranks, name, j.UID, unix.S_IFREG, os.O_WRONLY)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := Describe(int(file.Fd()), "")
	if err != nil {
		return err
	}
	lock, err := awaitLock(j.Root, unix.LOCK_EX, 3*time.Second)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(lock) }()

	const unit = 16 << 10 // so that tiny files cannot make the account long
	wanted := grant{j.name(), strconv.FormatUint(info.Ino, 10), (bytes + unit - 1) / unit * unit}
	isTrace := filepath.Ext(name) == segment.SuffixTrace
	had, err := quota.admit(j.Root, wanted, isTrace)
	if err != nil {
		reclaim(j.Root) // whatever was deleted since the collector last looked
		if had, err = quota.admit(j.Root, wanted, isTrace); err != nil {
			return err
		}
	}
	if err := enter(j.Root, file, had, wanted); err != nil {
		return err
	}
	return allocate(file, bytes)
}

// admit returns the file's grant so far. Traces stop earlier than counters, and so leave room for the next program's.
func (q Quota) admit(root string, wanted grant, isTrace bool) (had grant, err error) {
	var own, all int64
	files := 0
	for _, other := range grantsIn(root) {
		switch all += other.bytes; {
		case other.job != wanted.job:
		case other.inode == wanted.inode:
			own, had = own+other.bytes, other
		default:
			own, files = own+other.bytes, files+1
		}
	}
	more := wanted.bytes - had.bytes
	left, reserve := Quota{Node: q.Node - q.forRecords(), Job: q.Job}, disk.Reserve{OneIn: 8, Most: 128 << 20}
	if isTrace {
		left = Quota{Node: left.Node / 4 * 3, Job: left.Job / 4 * 3}
	}
	switch {
	case own+more > left.Job || all+more > left.Node || files >= MaxFiles:
		return had, ErrOverQuota
	case more > reserve.Spare(root):
		return had, unix.ENOSPC
	}
	return had, nil
}

func enter(root string, file *os.File, had, wanted grant) error {
	switch {
	case had.bytes >= wanted.bytes:
		return nil
	case had.bytes > 0:
		return os.Rename(had.path(root), wanted.path(root))
	}
	if err := makeDirectory(filepath.Join(root, grantsFolder), 0o700); err != nil {
		return err
	}
	return unix.Linkat(unix.AT_FDCWD, fmt.Sprint("/proc/self/fd/", file.Fd()), unix.AT_FDCWD, wanted.path(root), unix.AT_SYMLINK_FOLLOW)
}

// allocate leaves a file system that cannot reserve to the probe, which writes zeros. Those are not memory that stays.
func allocate(file *os.File, bytes int64) error {
	info, err := file.Stat()
	if err != nil || info.Size() >= bytes {
		return err
	}
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Fallocate(int(file.Fd()), 0, info.Size(), bytes-info.Size())
	}
	if errors.Is(err, unix.EOPNOTSUPP) {
		return nil
	}
	return err
}

// Reclaim frees the memory of files that have been deleted. What it misses goes next time.
func Reclaim(root string) {
	if _, err := os.Lstat(filepath.Join(root, grantsFolder)); err != nil {
		return
	}
	if lock, err := awaitLock(root, unix.LOCK_EX, time.Second); err == nil {
		reclaim(root)
		_ = unix.Close(lock)
	}
}

func reclaim(root string) {
	jobs, err := List(root)
	if err != nil {
		return
	}
	names := make([]string, len(jobs))
	for i, job := range jobs {
		names[i] = job.name()
	}
	for _, grant := range grantsIn(root) {
		path := grant.path(root)
		if info, err := Describe(unix.AT_FDCWD, path); err != nil || info.Nlink > 1 && slices.Contains(names, grant.job) {
			continue
		}
		// A living rank holds its files' locks, and would crash if they were emptied. Anyone else just loses the memory.
		if fd, err := openLocked(path, unix.O_WRONLY|unix.O_NONBLOCK, unix.LOCK_EX); err == nil {
			if unix.Ftruncate(fd, 0) == nil {
				_ = os.Remove(path)
			}
			_ = unix.Close(fd)
		}
	}
	_ = unix.Rmdir(filepath.Join(root, grantsFolder)) // if it is empty
}

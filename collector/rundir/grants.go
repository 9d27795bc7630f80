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
	const unit = 16 << 10 // so that tiny files cannot make the account long
	wanted := grant{j.name(), strconv.FormatUint(info.Ino, 10), (bytes + unit - 1) / unit * unit}
	entry, err := quota.book(j.Root, file, wanted, filepath.Ext(name) == segment.SuffixTrace)
	if err != nil {
		return err
	}
	// This takes most of the time, so it is done for many ranks at once. A file that was reclaimed meanwhile keeps none of it.
	err = allocate(file, int64(info.Size), bytes)
	if _, gone := os.Lstat(entry); gone != nil {
		return errors.Join(gone, file.Truncate(int64(info.Size)))
	}
	return err
}

// book returns the path of the file's entry in the account.
func (q Quota) book(root string, file *os.File, wanted grant, isTrace bool) (entry string, err error) {
	lock, err := awaitLock(root, unix.LOCK_EX, 3*time.Second)
	if err != nil {
		return "", err
	}
	defer func() { _ = unix.Close(lock) }()
	had, err := q.admit(root, wanted, isTrace)
	if err != nil {
		reclaim(root) // whatever was deleted since the collector last looked
		had, err = q.admit(root, wanted, isTrace)
	}
	switch entry = wanted.path(root); {
	case err != nil:
		return "", err
	case had.bytes >= wanted.bytes:
		return had.path(root), nil
	case had.bytes > 0:
		return entry, os.Rename(had.path(root), entry)
	}
	if err := makeDirectory(filepath.Dir(entry), 0o700); err != nil {
		return "", err
	}
	return entry, unix.Linkat(unix.AT_FDCWD, fmt.Sprint("/proc/self/fd/", file.Fd()), unix.AT_FDCWD, entry, unix.AT_SYMLINK_FOLLOW)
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

// allocate leaves a file system that cannot reserve to the probe, which writes zeros. Those are not memory that stays.
func allocate(file *os.File, from, to int64) (err error) {
	for again := from < to; again; again = errors.Is(err, unix.EINTR) {
		err = unix.Fallocate(int(file.Fd()), 0, from, to-from)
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
			if os.Remove(path) == nil { // first, as Grant relies on
				_ = unix.Ftruncate(fd, 0)
			}
			_ = unix.Close(fd)
		}
	}
	_ = unix.Rmdir(filepath.Join(root, grantsFolder)) // if it is empty
}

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

// give gives a file in the job's ranks folder its first bytes, if the quotas and the file system have room. The kernel
// charges them to the keeper, whoever writes to them later. The error is ErrOverQuota, or else the file system's.
func (k *Keeper) give(name string, bytes int64) (isFirst bool, err error) {
	if name != filepath.Base(name) || bytes <= 0 || bytes > segment.MostTraceBytes {
		return false, unix.EINVAL
	}
	ranks, err := OpenFolder(k.Job.Ranks(), k.Job.UID)
	if err != nil {
		return false, err
	}
	defer func() { _ = ranks.Close() }()
	file, err := openOwned(ranks, name, k.Job.UID, unix.S_IFREG, os.O_WRONLY)
	if err != nil {
		return false, err
	}
	defer func() { _ = file.Close() }()
	info, err := Describe(int(file.Fd()), "")
	if err != nil {
		return false, err
	}
	entry, isFirst, err := k.book(file, bytes, filepath.Ext(name) == segment.SuffixTrace)
	if err != nil {
		return false, err
	}
	// This takes most of the time, so it is done for many ranks at once. A file that was reclaimed meanwhile keeps none of it.
	err = allocate(file, int64(info.Size), bytes)
	if _, gone := os.Lstat(entry); gone != nil {
		return false, errors.Join(gone, file.Truncate(int64(info.Size)))
	}
	return isFirst, err
}

// Reserve counts so many bytes in all against the quotas, besides the job's files, for as long as this process lives.
func (k *Keeper) Reserve(bytes int64) error {
	token, err := k.lockedToken()
	if err == nil {
		_, _, err = k.book(token, bytes, false)
	}
	return err
}

// lockedToken returns an empty file without a name, which the account takes for a living rank's.
func (k *Keeper) lockedToken() (*os.File, error) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.token == nil {
		token, err := os.OpenFile(k.Job.Root, unix.O_TMPFILE|os.O_WRONLY, 0o600)
		if err != nil {
			return nil, err
		}
		k.token = token
	}
	return k.token, unix.Flock(int(k.token.Fd()), unix.LOCK_EX)
}

// book returns the path of the file's entry in the account, and whether it had none.
func (k *Keeper) book(file *os.File, bytes int64, isTrace bool) (entry string, isFirst bool, err error) {
	const unit = 16 << 10               // so that tiny files cannot make the account long
	const pause = 10 * time.Millisecond // so that a job that keeps asking keeps no core busy
	info, err := Describe(int(file.Fd()), "")
	if err != nil {
		return "", false, err
	}
	wanted := grant{k.Job.name(), strconv.FormatUint(info.Ino, 10), (bytes + unit - 1) / unit * unit}
	had, err := k.enter(file, wanted, isTrace)
	if errors.Is(err, ErrOverQuota) || errors.Is(err, unix.ENOSPC) {
		time.Sleep(pause)
		k.reclaimIfDue(time.Now())
		had, err = k.enter(file, wanted, isTrace)
	}
	wanted.bytes = max(wanted.bytes, had.bytes)
	return wanted.path(k.Job.Root), had.bytes == 0, err
}

// reclaimIfDue frees whatever was deleted since the collector last looked. After a search in vain it rests by the account's
// length: a second for a job's most files, and less than a refusal's pause for a few dozen.
func (k *Keeper) reclaimIfDue(now time.Time) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if now.Before(k.restsUntil) {
		return
	}
	if seen, freed := reclaim(k.Job.Root); freed == 0 {
		k.restsUntil = now.Add(time.Second * time.Duration(min(seen, MaxFiles)) / MaxFiles)
	}
}

// enter returns the file's grant so far. All jobs wait for the node's lock, so it is taken only to change the account.
func (k *Keeper) enter(file *os.File, wanted grant, isTrace bool) (had grant, err error) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	root := k.Job.Root
	if had, err = k.Quota.admit(root, wanted, isTrace); err != nil || had.bytes >= wanted.bytes {
		return had, err
	}
	lock, err := awaitLock(root, unix.LOCK_EX, 3*time.Second)
	if err != nil {
		return had, err
	}
	defer func() { _ = unix.Close(lock) }()
	entry := wanted.path(root)
	switch had, err = k.Quota.admit(root, wanted, isTrace); {
	case err != nil || had.bytes >= wanted.bytes:
		return had, err
	case had.bytes > 0:
		return had, os.Rename(had.path(root), entry)
	}
	if err := makeDirectory(filepath.Dir(entry), 0o700); err != nil {
		return had, err
	}
	return had, unix.Linkat(unix.AT_FDCWD, fmt.Sprint("/proc/self/fd/", file.Fd()), unix.AT_FDCWD, entry, unix.AT_SYMLINK_FOLLOW)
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
	if seen, freed := reclaim(root); freed < seen {
		return
	}
	if lock, err := awaitLock(root, unix.LOCK_EX, time.Second); err == nil {
		_ = unix.Rmdir(filepath.Join(root, grantsFolder)) // if it is still empty
		_ = unix.Close(lock)
	}
}

// reclaim needs no lock, as it only makes room.
func reclaim(root string) (seen, freed int) {
	grants := grantsIn(root) // first, so that no grant is newer than the list of jobs
	jobs, err := List(root)
	if err != nil {
		return len(grants), 0
	}
	names := make([]string, len(jobs))
	for i, job := range jobs {
		names[i] = job.name()
	}
	for _, grant := range grants {
		path := grant.path(root)
		if info, err := Describe(unix.AT_FDCWD, path); err != nil || info.Nlink > 1 && slices.Contains(names, grant.job) {
			continue
		}
		// A living rank holds its files' locks, and would crash if they were emptied. Anyone else just loses the memory.
		if fd, err := openLocked(path, unix.O_WRONLY|unix.O_NONBLOCK, unix.LOCK_EX); err == nil {
			if os.Remove(path) == nil { // first, as give relies on
				_ = unix.Ftruncate(fd, 0)
				freed++
			}
			_ = unix.Close(fd)
		}
	}
	return len(grants), freed
}

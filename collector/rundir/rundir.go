// Package rundir is the node-local folder through which the plugin hands jobs to the collector.
//
//	ROOT/JOB.UID/          root's; each running step holds a shared lock on it
//	ROOT/JOB.UID/steps/    root's; one record a step, locked while the step runs
//	ROOT/JOB.UID/ranks/    the user's; the probe's segments
//
// Ranks write to a folder of the job, not of the step, because mpirun copies
// one step's environment to ranks in other steps and on other nodes. Locks mark
// the end of a step, so the mark is made even if slurmstepd is killed.
package rundir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"commprof/profile"
)

const removedPrefix = ".removed-"

// Job is one job's folder.
type Job struct {
	Root    string
	ID, UID uint32
	Quota   Quota // for Begin
}

// Record is what the plugin, as root, writes about a step.
type Record struct {
	profile.Step
	GID       uint32   `json:"gid"`
	Groups    []uint32 `json:"groups"`
	Directory string   `json:"directory"`         // where the step started
	Path      string   `json:"search_path"`       // its PATH
	NoRoom    bool     `json:"no_room,omitempty"` // so it ran without the probe
	Layout    int      `json:"layout,omitempty"`  // of the segments that its probe writes
	Process   int      `json:"process,omitempty"` // its slurmstepd, if the step is given the probe
	Damaged   bool     `json:"-"`                 // so only its id and start are known
	file      string
}

func (j Job) name() string { return fmt.Sprintf("%d.%d", j.ID, j.UID) }

func (j Job) path(below ...string) string {
	return filepath.Join(append([]string{j.Root, j.name()}, below...)...)
}

// Ranks returns the folder that the probe writes to.
func (j Job) Ranks() string { return j.path("ranks") }

// Exists reports whether the job has a folder.
func (j Job) Exists() bool {
	_, err := os.Lstat(j.path())
	return err == nil
}

// IsReadOnly reports whether the folder's file system has stopped taking writes.
func (j Job) IsReadOnly() bool {
	var info unix.Statfs_t
	return unix.Statfs(j.path(), &info) == nil && info.Flags&unix.ST_RDONLY != 0
}

// Prepare makes the root folder if need be, and refuses one that a user could change.
func Prepare(root string) error {
	if err := makeDirectory(root, 0o755); err != nil {
		return err
	}
	info, err := os.Stat(root)
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || int(stat.Uid) != os.Geteuid() || info.Mode().Perm()&0o022 != 0 {
		return fmt.Errorf("%s must belong to root and be writable by no one else", root)
	}
	return nil
}

// makeDirectory sets the mode itself, because slurmstepd may run with any umask.
func makeDirectory(path string, mode fs.FileMode) error {
	err := os.Mkdir(path, mode)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return os.Chmod(path, mode)
}

// Begin records a step. It counts as running until both returned descriptors are unlocked or closed.
func (j Job) Begin(record Record) (locks [2]int, err error) {
	if err := Prepare(j.Root); err != nil {
		return locks, err
	}
	forRanks, forRecord := j.room()
	if !forRecord {
		return locks, fmt.Errorf("%s holds too many steps; is the collector running?", j.Root)
	}
	record.NoRoom = !forRanks
	if locks[0], err = j.hold(); err != nil {
		return locks, err
	}
	if locks[1], err = j.writeRecord(record); err != nil {
		_ = unix.Close(locks[0])
	} else if record.NoRoom {
		err = ErrNoRoom
	}
	return locks, err
}

// hold makes and locks the job's folder. It tries again if the collector is just removing it.
func (j Job) hold() (int, error) {
	var err error
	for range 50 {
		if err = makeDirectory(j.path(), 0o711); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return -1, err
		}
		var fd int
		if fd, err = openLocked(j.path(), unix.O_DIRECTORY, unix.LOCK_SH); err == nil {
			var held, named unix.Stat_t
			if unix.Fstat(fd, &held) == nil && unix.Stat(j.path(), &named) == nil && held.Ino == named.Ino {
				return fd, nil
			}
			_ = unix.Close(fd)
			err = fmt.Errorf("%s keeps being removed", j.path())
		}
		time.Sleep(2 * time.Millisecond)
	}
	return -1, err
}

func (j Job) writeRecord(record Record) (int, error) {
	data, err := json.Marshal(record)
	if err != nil {
		return -1, err
	}
	if err := errors.Join(makeDirectory(j.path("steps"), 0o700), makeDirectory(j.Ranks(), 0o700)); err != nil {
		return -1, err
	}
	// Two steps may start at once, so each sets the mode before it relies on it.
	err = errors.Join(os.Chmod(j.path(), 0o711), os.Chmod(j.Ranks(), 0o700), os.Lchown(j.Ranks(), int(j.UID), int(record.GID)))
	if err != nil {
		return -1, err
	}
	name := fmt.Sprintf("%d-%s", record.Start.UnixNano(), record.ID)
	hidden := j.path("steps", "."+name)
	if err := os.WriteFile(hidden, data, 0o600); err != nil {
		return -1, err
	}
	fd, err := openLocked(hidden, 0, unix.LOCK_EX)
	if err != nil {
		return -1, err
	}
	if err := os.Rename(hidden, j.path("steps", name)); err != nil {
		_ = unix.Close(fd)
		return -1, err
	}
	return fd, nil
}

func openLocked(path string, flags, how int) (int, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC|flags, 0)
	if err != nil {
		return -1, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	if err := unix.Flock(fd, how|unix.LOCK_NB); err != nil {
		_ = unix.Close(fd)
		return -1, &fs.PathError{Op: "lock", Path: path, Err: err}
	}
	return fd, nil
}

// List returns the jobs that have a folder.
func List(root string) ([]Job, error) {
	entries, err := os.ReadDir(root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var jobs []Job
	for _, entry := range entries {
		job := Job{Root: root}
		if _, err := fmt.Sscanf(entry.Name(), "%d.%d", &job.ID, &job.UID); err == nil && entry.Name() == job.name() {
			jobs = append(jobs, job)
		}
	}
	return jobs, err
}

// Steps returns the job's records, oldest first, with Ended set from their locks.
func (j Job) Steps() ([]Record, error) {
	entries, err := os.ReadDir(j.path("steps"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var records []Record
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") || !entry.Type().IsRegular() {
			continue
		}
		record := Record{file: j.path("steps", entry.Name())}
		data, err := os.ReadFile(record.file)
		if err != nil {
			return nil, err
		}
		if json.Unmarshal(data, &record) != nil || record.ID == "" {
			if record = salvage(record.file); record.ID == "" {
				continue // not the plugin's; it goes with the folder
			}
		}
		fd, err := openLocked(record.file, 0, unix.LOCK_SH)
		if record.Ended = err == nil; record.Ended {
			_ = unix.Close(fd)
		} else if !errors.Is(err, unix.EWOULDBLOCK) {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}

// salvage makes do with a broken record's name, so that the step's ranks are not lost with it.
func salvage(file string) Record {
	const noGroup = 65534
	record := Record{GID: noGroup, Damaged: true, file: file}
	var start int64
	_, _ = fmt.Sscanf(filepath.Base(file), "%d-%s", &start, &record.ID)
	host, _ := os.Hostname()
	record.Node, _, _ = strings.Cut(host, ".")
	record.Start = time.Unix(0, start).UTC()
	return record
}

// Forget deletes a record that has been dealt with.
func (r Record) Forget() error { return os.Remove(r.file) }

// Remove deletes the job's folder, unless a step is running or has a record left.
func (j Job) Remove() (removed bool, err error) {
	fd, err := openLocked(j.path(), unix.O_DIRECTORY, unix.LOCK_EX)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist), nil
	}
	aside := filepath.Join(j.Root, fmt.Sprintf("%s%s-%d", removedPrefix, j.name(), time.Now().UnixNano()))
	records, err := j.Steps()
	if removed = err == nil && len(records) == 0; removed {
		err = os.Rename(j.path(), aside)
	}
	_ = unix.Close(fd)
	if !removed || err != nil {
		return false, err
	}
	sweep(aside) // Sweep takes whatever this leaves
	return true, nil
}

// Package rundir is the node-local folder through which the plugin hands jobs to the collector.
//
//	ROOT/JOB.UID/          root's; each running step holds a shared lock on it
//	ROOT/JOB.UID/steps/    root's; one record a step, locked while the step runs
//	ROOT/JOB.UID/ranks/    the user's; the probe's segments
//	ROOT/JOB.UID/read-only root's; says that the folder was read-only for a time
//	ROOT/.grants/          root's; the account of the memory that segments and traces take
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
	"time"

	"golang.org/x/sys/unix"

	"commprof/probe/segment"
	"commprof/profile"
)

const removedPrefix = ".removed-"

// Job is one job's folder.
type Job struct {
	Root    string
	ID, UID uint32
}

// Record is what the plugin, as root, writes about a step.
type Record struct {
	profile.Step
	GID       uint32   `json:"gid"`
	Groups    []uint32 `json:"groups"`
	Directory string   `json:"directory"`         // where the step started
	Path      string   `json:"search_path"`       // its PATH
	NoRoom    bool     `json:"no_room,omitempty"` // so it ran without the probe; only in records from before ranks asked for room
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

// Mark leaves a marker as the probe would, if the job has a folder, so that the report says why a step had no probe.
func (j Job) Mark(suffix string) {
	if ranks, err := OpenFolder(j.Ranks(), j.UID); err == nil {
		_ = unix.Mknodat(int(ranks.Fd()), segment.UnnamedMarker+suffix, unix.S_IFREG|0o600, 0)
		_ = ranks.Close()
	}
}

// Exists reports whether the job has a folder.
func (j Job) Exists() bool {
	_, err := os.Lstat(j.path())
	return err == nil
}

// Begin records a step. It counts as running until both descriptors are unlocked or closed.
func (j Job) Begin(record Record, quota Quota) (locks [2]int, err error) {
	if err := Prepare(j.Root); err != nil {
		return locks, err
	}
	if err := j.admitRecord(quota); err != nil {
		return locks, err
	}
	if locks[0], err = j.hold(); err != nil {
		return locks, err
	}
	if locks[1], err = j.writeRecord(record); err != nil {
		_ = unix.Close(locks[0])
	}
	return locks, err
}

// hold makes and locks the job's folder. It tries again if the collector is just removing it.
func (j Job) hold() (int, error) {
	var err error
	for range 50 {
		// With no chmod, which could undo another step's letPass.
		if err = os.Mkdir(j.path(), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return -1, err
		}
		var fd int
		if fd, err = awaitLock(j.path(), unix.LOCK_SH, time.Second); errors.Is(err, unix.EWOULDBLOCK) {
			break
		} else if err == nil {
			var held, named unix.Stat_t
			if unix.Fstat(fd, &held) == nil && unix.Stat(j.path(), &named) == nil && held.Ino == named.Ino {
				return fd, nil
			}
			_ = unix.Close(fd)
			err = fmt.Errorf("%s keeps being removed", j.path())
		}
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
	err = errors.Join(letPass(j.path(), j.UID), os.Chmod(j.Ranks(), 0o700), os.Lchown(j.Ranks(), int(j.UID), int(record.GID)))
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
	fd, err := unix.Open(path, unix.O_CLOEXEC|flags, 0)
	if err != nil {
		return -1, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	if err := unix.Flock(fd, how|unix.LOCK_NB); err != nil {
		_ = unix.Close(fd)
		return -1, &fs.PathError{Op: "lock", Path: path, Err: err}
	}
	return fd, nil
}

// awaitLock locks a folder, and gives up on a holder that hangs.
func awaitLock(folder string, how int, patience time.Duration) (int, error) {
	const pause = time.Millisecond
	for ; ; patience -= pause {
		fd, err := openLocked(folder, unix.O_DIRECTORY, how)
		if !errors.Is(err, unix.EWOULDBLOCK) || patience <= 0 {
			return fd, err
		}
		time.Sleep(pause)
	}
}

func jobNamed(root, name string) (Job, bool) {
	job := Job{Root: root}
	_, err := fmt.Sscanf(name, "%d.%d", &job.ID, &job.UID)
	return job, err == nil && name == job.name()
}

// List returns the jobs that have a folder.
func List(root string) ([]Job, error) {
	entries, err := os.ReadDir(root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var jobs []Job
	for _, entry := range entries {
		if job, isJob := jobNamed(root, entry.Name()); isJob {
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
	Reclaim(j.Root)
	return true, nil
}

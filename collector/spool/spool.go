// Package spool keeps parts of profiles on the node's disk until the database has them.
//
// A spool file is one line of JSON, the part's header, and then the encoded profile.
package spool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"commprof/internal/atomicfile"
	"commprof/internal/disk"
	"commprof/internal/retry"
	"commprof/store"
)

const suffix, asideSuffix = ".part", ".damaged"

var (
	// ErrDamaged marks a file that no retry will mend.
	ErrDamaged = errors.New("damaged spool file")
	// ErrFull is returned for a part that would take the spool past its limit.
	ErrFull = errors.New("the spool is at collector.spool_limit")
	// ErrDiskFull is returned for one that would take what others need: slurmd drains the node when its own spool is full.
	ErrDiskFull = fmt.Errorf("%w, besides the reserve for others", unix.ENOSPC)
)

// Spool is a queue of files, in the order of their names.
type Spool struct {
	directory   *os.File
	added       retry.Alarm
	mutex       sync.Mutex
	last        int64
	limit, used int64
	waiting     map[Entry]int64        // their sizes
	stuck       map[Entry]func() error // dealt with, on a disk that would not let them go; and how they are to go
}

// Entry is the path of one spooled part.
type Entry string

// Open makes the folder if need be, and locks out a second collector. A tenth of the limit is for files set aside.
func Open(path string, limit int64) (*Spool, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	disk.Restrict(path, 0o700, func(name string) bool { return strings.Contains(name, suffix) })
	directory, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(directory.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		_ = directory.Close()
		return nil, fmt.Errorf("another collector is using %s", path)
	}
	s := &Spool{directory: directory, added: retry.NewAlarm(), limit: limit, stuck: map[Entry]func() error{}}
	unfinished, _ := s.files(func(name string) bool {
		return name[0] == '.' && strings.Contains(name, suffix) || strings.HasPrefix(name, ".writing-") // the latter up to 1968fd3
	})
	for _, entry := range unfinished {
		_ = os.Remove(string(entry))
	}
	if _, err := s.List(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close releases the lock.
func (s *Spool) Close() { _ = s.directory.Close() }

// Added signals after a Put.
func (s *Spool) Added() <-chan struct{} { return s.added }

// Use returns the bytes that the queue takes, and that it may.
func (s *Spool) Use() (used, room int64) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.used, s.room()
}

func (s *Spool) room() int64 { return s.limit - s.limit/10 }

// Spare returns the bytes that a spool in a folder may still take of its disk.
func Spare(folder string) int64 { return disk.Reserve{OneIn: 10, Most: 1 << 30}.Spare(folder) }

// Unneeded returns the bytes of the disk that would still be spare if the queue were full.
func (s *Spool) Unneeded() int64 {
	used, room := s.Use()
	return Spare(s.directory.Name()) - max(room-used, 0)
}

func onDisk(size int64) int64 {
	const block = 4096
	return (size/block + 1) * block
}

// Put adds a part, and returns once it is on the disk.
func (s *Spool) Put(header store.Part, data []byte) error {
	line, err := json.Marshal(header)
	if err != nil {
		return err
	}
	line = append(line, '\n')
	size := onDisk(int64(len(line) + len(data)))
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.used+size > s.room() {
		return ErrFull
	}
	if size > Spare(s.directory.Name()) {
		return ErrDiskFull
	}
	s.last = max(s.last+1, time.Now().UnixNano())
	path := filepath.Join(s.directory.Name(), fmt.Sprintf("%020d%s", s.last, suffix))
	if err := atomicfile.Copy(path, io.MultiReader(bytes.NewReader(line), bytes.NewReader(data)), 0o600); err != nil {
		return err
	}
	s.used, s.waiting[Entry(path)] = s.used+size, size
	s.added.Ring()
	return s.directory.Sync()
}

func (s *Spool) files(wanted func(name string) bool) (entries []Entry, err error) {
	files, err := os.ReadDir(s.directory.Name())
	for _, file := range files {
		if wanted(file.Name()) {
			entries = append(entries, Entry(filepath.Join(s.directory.Name(), file.Name())))
		}
	}
	return entries, err
}

// List returns the waiting parts, oldest first.
func (s *Spool) List() ([]Entry, error) {
	// A listing during a Put could show a part without the one before it.
	s.mutex.Lock()
	defer s.mutex.Unlock()
	entries, err := s.files(func(name string) bool { return strings.HasSuffix(name, suffix) })
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(entry Entry) bool { return s.stuck[entry] != nil })
	known := s.waiting
	s.used, s.waiting = 0, make(map[Entry]int64, len(entries))
	for _, entry := range entries {
		size := known[entry]
		if size == 0 {
			size = entry.size()
		}
		s.used, s.waiting[entry] = s.used+size, size
	}
	return entries, nil
}

func (e Entry) size() int64 {
	info, err := os.Lstat(string(e))
	if err != nil {
		return 0
	}
	return onDisk(info.Size())
}

// Read returns what was Put.
func (e Entry) Read() (header store.Part, data []byte, err error) {
	const largest = 1 << 30 // far more than one harvest gives
	if info, err := os.Lstat(string(e)); err == nil && (!info.Mode().IsRegular() || info.Size() > largest) {
		return header, nil, ErrDamaged
	}
	content, err := os.ReadFile(string(e))
	if errors.Is(err, unix.EIO) {
		return header, nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if err != nil {
		return header, nil, err
	}
	line, data, _ := bytes.Cut(content, []byte("\n"))
	if json.Unmarshal(line, &header) != nil || header.ID == "" || len(data) == 0 {
		return header, nil, ErrDamaged
	}
	return header, data, nil
}

// Remove deletes a part that the database has.
func (s *Spool) Remove(entry Entry) {
	s.dequeue(entry, func() error { return os.Remove(string(entry)) })
}

// dequeue goes on without a disk that has become read-only. The next collector sends the part again, to no harm.
func (s *Spool) dequeue(entry Entry, dispose func() error) {
	isGone := disposed(dispose)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.used -= s.waiting[entry]
	delete(s.waiting, entry)
	if !isGone {
		s.stuck[entry] = dispose
	}
}

func disposed(dispose func() error) bool {
	err := dispose()
	return err == nil || errors.Is(err, fs.ErrNotExist)
}

// Tidy tries again to be rid of the files that the disk would not let go, and reports whether none is left.
func (s *Spool) Tidy() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	maps.DeleteFunc(s.stuck, func(_ Entry, dispose func() error) bool { return disposed(dispose) })
	return len(s.stuck) == 0
}

// SetAside takes a file out of the queue but keeps it. It returns the oldest such files, which it deleted to make room.
func (s *Spool) SetAside(entry Entry) (deleted []Entry) {
	s.dequeue(entry, func() error { return os.Rename(string(entry), string(entry)+asideSuffix) })
	aside, _ := s.files(func(name string) bool { return strings.HasSuffix(name, asideSuffix) })
	room := s.limit - s.room()
	for _, old := range slices.Backward(aside) {
		if room -= old.size(); room < 0 && os.Remove(string(old)) == nil {
			deleted = append(deleted, old)
		}
	}
	return deleted
}

// Survey is what a spool's folder holds.
type Survey struct {
	Parts, SetAside int
	Bytes           int64
	Oldest          time.Duration // of the parts
}

// SurveyOf reads the folder itself, because the spool's lock is held while a disk hangs.
func SurveyOf(folder string) (survey Survey, err error) {
	files, err := os.ReadDir(folder)
	for _, file := range files {
		info, err := file.Info()
		if err != nil || file.Name()[0] == '.' { // just sent, or still being written
			continue
		}
		survey.Bytes += info.Size()
		if filepath.Ext(file.Name()) == suffix {
			survey.Parts++
			survey.Oldest = max(survey.Oldest, time.Since(info.ModTime()))
		} else {
			survey.SetAside++
		}
	}
	return survey, err
}

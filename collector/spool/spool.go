// Package spool keeps parts of profiles on the node's disk until the database has them.
//
// A spool file is one line of JSON, the part's header, and then the encoded profile.
package spool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"commprof/internal/atomicfile"
	"commprof/internal/store"
)

const suffix = ".part"

// ErrDamaged marks a file that no retry will mend.
var ErrDamaged = errors.New("damaged spool file")

// Spool is a queue of files, in the order of their names.
type Spool struct {
	directory *os.File
	added     chan struct{}
	mutex     sync.Mutex
	last      int64
}

// Entry is the path of one spooled part.
type Entry string

// Open makes the folder if need be, and locks out a second collector.
func Open(path string) (*Spool, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	directory, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(directory.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		_ = directory.Close()
		return nil, fmt.Errorf("another collector is using %s", path)
	}
	return &Spool{directory: directory, added: make(chan struct{}, 1)}, nil
}

// Close releases the lock.
func (s *Spool) Close() { _ = s.directory.Close() }

// Added signals after a Put.
func (s *Spool) Added() <-chan struct{} { return s.added }

// Put adds a part, and returns once it is on the disk.
func (s *Spool) Put(header store.Part, data []byte) error {
	line, err := json.Marshal(header)
	if err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.last = max(s.last+1, time.Now().UnixNano())
	path := filepath.Join(s.directory.Name(), fmt.Sprintf("%020d%s", s.last, suffix))
	if err := atomicfile.Write(path, bytes.Join([][]byte{line, data}, []byte("\n")), 0o600); err != nil {
		return err
	}
	select {
	case s.added <- struct{}{}:
	default:
	}
	return s.directory.Sync()
}

// List returns the waiting parts, oldest first.
func (s *Spool) List() ([]Entry, error) {
	// A listing during a Put could show a part without the one before it.
	s.mutex.Lock()
	defer s.mutex.Unlock()
	files, err := os.ReadDir(s.directory.Name())
	var entries []Entry
	for _, file := range files {
		if strings.HasSuffix(file.Name(), suffix) {
			entries = append(entries, Entry(filepath.Join(s.directory.Name(), file.Name())))
		}
	}
	return entries, err
}

// Read returns what was Put.
func (e Entry) Read() (header store.Part, data []byte, err error) {
	content, err := os.ReadFile(string(e))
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
func (e Entry) Remove() error { return os.Remove(string(e)) }

// SetAside takes a file out of the queue but keeps it.
func (e Entry) SetAside() error { return os.Rename(string(e), string(e)+".damaged") }

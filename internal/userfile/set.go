package userfile

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Set is files of one folder that belong together, as a profile and its reports do. The first to be written moves all of an
// earlier set aside, under one number. If another process then does so to this set, the rest of it gets that number too.
// Links that have one of the names are moved, never followed.
type Set struct {
	Moves   Moves
	folder  string // empty, or with a slash at its end
	names   []string
	mode    fs.FileMode
	written map[string]fs.FileInfo
	rename  func(from, to string) error // fails if the new name is taken
}

// NewSet touches nothing yet.
func NewSet(folder string, mode fs.FileMode, names ...string) *Set {
	if folder != "" && !strings.HasSuffix(folder, "/") {
		folder += "/"
	}
	return &Set{folder: folder, names: names, mode: mode, written: map[string]fs.FileInfo{}, rename: renameToFree}
}

// Write writes one of the files, or writes it anew. Nothing is moved until all of the content is on the disk.
func (s *Set) Write(name string, content Content) error {
	draft := s.newDraft()
	defer func() { _ = os.Remove(draft) }()
	info, err := writeNew(draft, s.mode, content)
	if err == nil {
		defer lock(s.folder)()
		err = s.place(draft, name)
	}
	if err == nil {
		s.written[name] = info
	}
	return named(s.folder+name, err)
}

func (s *Set) newDraft() string { return s.folder + ".commprof-" + rand.Text() }

func writeNew(path string, mode fs.FileMode, content Content) (fs.FileInfo, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(content(file), file.Sync(), file.Close()); err != nil {
		return nil, err
	}
	return os.Lstat(path)
}

func (s *Set) place(draft, name string) error {
	path := s.path(name, s.number())
	if s.isOwn(path, name) || haveSameContent(draft, path) {
		return os.Rename(draft, path)
	}
	isTaken := func(name string) bool {
		_, err := os.Lstat(s.folder + name)
		return err == nil
	}
	if len(s.written) == 0 && slices.ContainsFunc(s.names, isTaken) {
		number := s.lastNumber() + 1
		for _, other := range s.names {
			_ = s.moveAside(s.folder+other, other, number) // it matters, and is tried again, when that file is written
		}
	}
	for {
		err := os.Link(draft, path) // even on NFS, no reader sees the file before it is whole
		if err != nil {
			err = s.rename(draft, path)
		}
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		if err := s.moveAside(path, name, s.lastNumber()+1); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
}

// moveAside takes the first free number from the one given.
func (s *Set) moveAside(path, name string, number int) error {
	for ; ; number++ {
		err := s.rename(path, s.path(name, number))
		if err == nil {
			s.Moves = append(s.Moves, s.path(name, number))
		}
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
}

// number is the one that another process has given to this set, or 0.
func (s *Set) number() int {
	holdsOurs := func(number int) bool {
		for name := range s.written {
			if s.isOwn(s.path(name, number), name) {
				return true
			}
		}
		return false
	}
	if len(s.written) == 0 || holdsOurs(0) {
		return 0
	}
	for _, number := range s.numbers() {
		if holdsOurs(number) {
			return number
		}
	}
	return 0
}

// isOwn reports whether the file is the one that this set wrote, and unchanged.
func (s *Set) isOwn(path, name string) bool {
	now, err := os.Lstat(path)
	then := s.written[name]
	return err == nil && then != nil && os.SameFile(now, then) && now.Size() == then.Size() && now.ModTime().Equal(then.ModTime())
}

// haveSameContent spares a script that repeats itself a pile of copies.
func haveSameContent(draft, path string) bool {
	var ours, theirs unix.Stat_t
	if unix.Lstat(draft, &ours) != nil || unix.Lstat(path, &theirs) != nil ||
		theirs.Mode&unix.S_IFMT != unix.S_IFREG || theirs.Size != ours.Size || theirs.Uid != ours.Uid {
		return false
	}
	sum := digest(draft)
	return sum != nil && bytes.Equal(sum, digest(path))
}

func digest(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return nil
	}
	return hash.Sum(nil)
}

// lock keeps two sets from mixing. It is a folder, as flock does not reach other nodes on every file system. It is held for a few
// renames, so one that lasts was left by a crash. Where none can be made, the renames alone still replace nothing.
func lock(folder string) (unlock func()) {
	const patience, pause = 5 * time.Second, 5 * time.Millisecond
	path := folder + ".commprof-lock"
	for start := time.Now(); errors.Is(os.Mkdir(path, PrivateFolder), fs.ErrExist) && time.Since(start) < patience; {
		time.Sleep(pause)
	}
	return func() { _ = unix.Rmdir(path) }
}

package userfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"commprof/internal/words"
)

// mark is in the name of every file that was moved aside. A bare number would pass for one of a user's own series.
const mark = ".earlier-"

// Moves are the new paths of the files that were moved aside.
type Moves []string

// Say tells the user in one line, if anything was moved.
func (m Moves) Say(log io.Writer) {
	if len(m) > 0 {
		_, _ = fmt.Fprintln(log, "commprof: what was there before is kept as", words.Shell(m...))
	}
}

// Keep leaves a private copy beside a file that is about to be edited, and that must not be absent for a moment.
func Keep(path string, content Content) error {
	folder, name := filepath.Split(path)
	s := NewSet(folder, Private, name)
	draft := s.newDraft()
	defer func() { _ = os.Remove(draft) }()
	_, err := writeNew(draft, Private, content)
	if err == nil {
		err = s.moveAside(draft, name, s.lastNumber()+1)
	}
	return named(path, err)
}

// path is where a file lies once it has a number. 0 stands for none.
func (s *Set) path(name string, number int) string {
	if number == 0 {
		return s.folder + name
	}
	before, after := around(name)
	return s.folder + before + strconv.Itoa(number) + after
}

// around gives what stands before and after the number. The extension stays last, as programs go by it.
func around(name string) (before, after string) {
	const longest, longestExtension = unix.NAME_MAX - len(mark) - 9, 20
	after = filepath.Ext(name)
	if strings.EqualFold(after, ".gz") {
		after = filepath.Ext(strings.TrimSuffix(name, after)) + after
	}
	if after == name || len(after) > longestExtension {
		after = ""
	}
	if before = strings.TrimSuffix(name, after); len(name) > longest {
		before = strings.ToValidUTF8(before[:longest-len(after)], "")
	}
	return before + mark, after
}

// numbers are those that any of the set's names has in the folder.
func (s *Set) numbers() (numbers []int) {
	entries, _ := os.ReadDir(s.folder + ".") // in a folder that cannot be listed, moveAside finds a free one
	for _, name := range s.names {
		before, after := around(name)
		for _, entry := range entries {
			rest, starts := strings.CutPrefix(entry.Name(), before)
			digits, ends := strings.CutSuffix(rest, after)
			if !starts || !ends {
				continue
			}
			if number, err := strconv.ParseUint(digits, 10, 29); err == nil {
				numbers = append(numbers, int(number))
			}
		}
	}
	return numbers
}

// lastNumber is the highest in use, so that a higher number is always a later file.
func (s *Set) lastNumber() int { return slices.Max(append(s.numbers(), 0)) }

// renameToFree renames unless the new name is taken. NFS and Lustre refuse the flag for that.
func renameToFree(from, to string) error {
	err := unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
	if err == nil || errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return renameOverClaim(from, to)
}

// renameOverClaim first claims the new name with an empty file or folder, which every file system can do, even one without links.
func renameOverClaim(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if info.IsDir() {
		err = os.Mkdir(to, PrivateFolder)
	} else {
		var claim *os.File
		if claim, err = os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, Private); err == nil {
			_ = claim.Close()
		}
	}
	if err != nil {
		return err
	}
	if err = unix.Rename(from, to); err != nil {
		_ = os.Remove(to)
	}
	return err
}

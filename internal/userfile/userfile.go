// Package userfile writes among people's own files. What it writes is whole or absent, and it destroys nothing:
// whatever has the name, such as report.txt, becomes report.earlier-1.txt.
package userfile

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// Modes of new files and folders. The umask narrows them further.
const (
	Private       fs.FileMode = 0o600 // for anything that tells of a job
	PrivateFolder fs.FileMode = 0o700
	Public        fs.FileMode = 0o666
)

// Content writes what a file is to hold.
type Content func(io.Writer) error

// Bytes is the Content of what is in memory already.
func Bytes(data []byte) Content {
	return func(out io.Writer) error {
		_, err := out.Write(data)
		return err
	}
}

// Write writes the file that a user named. It follows links, and writes into devices and pipes.
func Write(path string, mode fs.FileMode, content Content) (Moves, error) {
	target, isStream, err := resolve(path)
	if err != nil {
		return nil, named(path, err)
	}
	if isStream {
		return nil, named(path, stream(target, mode, content))
	}
	folder, name := filepath.Split(target)
	set := NewSet(folder, mode, name)
	err = set.Write(name, content)
	return set.Moves, err
}

// Check finds what would stop Write, so that a command can refuse before it does its work.
func Check(path string) error {
	target, isStream, err := resolve(path)
	if err != nil {
		return err
	}
	if err := unix.Access(target, unix.W_OK); isStream || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	folder, _ := filepath.Split(target)
	return unix.Access(folder+".", unix.W_OK|unix.X_OK)
}

// resolve follows links, even to a file that is yet to be made. A stream is written where it is: a device, a pipe, an open
// descriptor such as /dev/stdout, or an empty file of our own, which mktemp makes for the purpose.
// Paths are never cleaned here, as ".." after a link to a folder is not the folder before it.
func resolve(path string) (target string, isStream bool, err error) {
	var file unix.Stat_t
	if err = unix.Stat(path, &file); err == nil { // the kernel refuses loops, and strangers' links in /tmp
		isStream = file.Mode&unix.S_IFMT != unix.S_IFREG || file.Size == 0 && int(file.Uid) == os.Geteuid()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return "", false, err
	}
	for range 40 { // as many as Linux follows
		next, _ := os.Readlink(path)
		if next == "" {
			break
		}
		folder, _ := filepath.Split(path)
		if system := new(unix.Statfs_t); unix.Statfs(folder+".", system) == nil && system.Type == unix.PROC_SUPER_MAGIC {
			return path, true, nil
		}
		if path = next; !filepath.IsAbs(next) {
			path = folder + next
		}
	}
	return path, isStream, nil
}

func stream(path string, mode fs.FileMode, content Content) error {
	file, err := openStream(path)
	if err != nil {
		return err
	}
	info, err := os.Lstat(path)
	isEmptyFile := err == nil && info.Mode().IsRegular() && info.Size() == 0
	if isEmptyFile {
		_ = file.Chmod(info.Mode() & mode) // some file systems have no modes
	}
	if err = content(file); err != nil && isEmptyFile {
		_ = file.Truncate(0)
	}
	return cmp.Or(err, file.Close())
}

// openStream shares a descriptor of our own, so that what the shell writes to it before and after stays in order.
func openStream(path string) (*os.File, error) {
	folder, name := filepath.Split(path)
	own, _ := filepath.EvalSymlinks("/proc/self/fd")
	resolved, _ := filepath.EvalSymlinks(folder)
	descriptor, err := strconv.Atoi(name)
	if err != nil || resolved != own {
		return os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	}
	if descriptor, err = unix.FcntlInt(uintptr(descriptor), unix.F_DUPFD_CLOEXEC, 0); err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(descriptor), path), nil
}

// named makes a system's error name the file that was asked for, and not a draft.
func named(path string, err error) error {
	if cause, isSystems := errors.AsType[unix.Errno](err); isSystems {
		return &fs.PathError{Op: "write", Path: path, Err: cause}
	}
	return err
}

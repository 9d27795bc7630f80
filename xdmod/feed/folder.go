package feed

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const extension = ".jsonl"

// lock keeps exports apart, and a reader from seeing half of one. Closing the result unlocks.
func lock(folder string, how int) (*os.File, error) {
	file, err := os.Open(folder)
	if err == nil {
		_ = unix.Flock(int(file.Fd()), how) // some network file systems have no locks, and each file is still whole there
	}
	return file, err
}

func isForXDMoD(name string) bool { return name[0] != '.' }

func isFeedFile(name string) bool { return strings.HasSuffix(name, extension) && isForXDMoD(name) }

// Check refuses a folder that holds no feed, such as a share that is not mounted.
func Check(folder string) error {
	entries, err := os.ReadDir(folder)
	if err == nil && !slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return isFeedFile(entry.Name()) }) {
		err = fmt.Errorf("%s has no %s file: it is the wrong folder, it is not mounted or copied, "+
			"or `commprof xdmod export` has had no job to write", folder, extension)
	}
	return err
}

// CopyChanged copies the feed's files whose SHA-256 is not the known one, and returns theirs, by name.
func CopyChanged(folder, to string, known map[string]string) (map[string]string, error) {
	locked, err := lock(folder, unix.LOCK_SH)
	if err != nil {
		return nil, err
	}
	defer func() { _ = locked.Close() }()
	names, err := locked.Readdirnames(0)
	if err != nil {
		return nil, err
	}
	changed := map[string]string{}
	for _, name := range names {
		if !isFeedFile(name) {
			continue
		}
		sum, err := digest(filepath.Join(folder, name), io.Discard)
		if err == nil && sum != known[name] {
			changed[name], err = copyFile(filepath.Join(folder, name), filepath.Join(to, name))
		}
		if err != nil {
			return nil, err
		}
	}
	return changed, nil
}

func copyFile(from, to string) (sum string, err error) {
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, privateMode)
	if err != nil {
		return "", err
	}
	sum, err = digest(from, file)
	return sum, errors.Join(err, file.Close())
}

func digest(path string, also io.Writer) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(hash, also), file)
	return hex.EncodeToString(hash.Sum(nil)), err
}

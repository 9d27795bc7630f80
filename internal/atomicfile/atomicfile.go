// Package atomicfile writes files that are either whole or absent, even after a crash.
package atomicfile

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at path. Until then the data has a name that starts with a dot.
func Write(path string, data []byte, mode fs.FileMode) error {
	return Copy(path, bytes.NewReader(data), mode)
}

// Copy is Write for what is too large to hold twice.
func Copy(path string, data io.Reader, mode fs.FileMode) error {
	temporary := filepath.Join(filepath.Dir(path), ".writing-"+rand.Text())
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return blame(path, err)
	}
	_, err = io.Copy(file, data)
	if err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary)
		return blame(path, err)
	}
	return nil
}

// blame names the file that was asked for, not the temporary one.
func blame(path string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	} else if linkError, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkError.Err
	}
	return &fs.PathError{Op: "write", Path: path, Err: err}
}

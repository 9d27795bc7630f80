// Package atomicfile writes files that are either whole or absent, even after a crash.
package atomicfile

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Write replaces the file at path. Until then the data lies beside it, under its name with a dot before and digits after.
func Write(path string, data []byte, mode fs.FileMode) error {
	return Copy(path, bytes.NewReader(data), mode)
}

// Copy is Write for what is too large to hold twice. Its error names the file that was asked for, not the temporary one.
func Copy(path string, data io.Reader, mode fs.FileMode) error {
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(mode))
	if err == nil {
		defer func() { _ = file.Cleanup() }()
		if _, err = io.Copy(file, data); err == nil {
			err = file.CloseAtomicallyReplace()
		}
	}
	if err != nil {
		return &fs.PathError{Op: "write", Path: path, Err: cmp.Or(errors.Unwrap(err), err)}
	}
	return nil
}

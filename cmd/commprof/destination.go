package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"commprof/profile"
	"commprof/profile/saved"
)

// destination is the value of -o: a file, or standard output if it is empty or "-".
type destination string

func (d destination) isFile() bool { return d != "" && d != "-" }

func (d destination) isTerminal() bool {
	_, err := unix.IoctlGetTermios(unix.Stdout, unix.TCGETS)
	return err == nil && !d.isFile()
}

// check finds what would stop a write, so that a command can refuse before it does its work.
func (d destination) check() error {
	if !d.isFile() {
		return nil
	}
	info, err := os.Stat(string(d))
	switch {
	case errors.Is(err, os.ErrNotExist):
		err = unix.Access(filepath.Dir(string(d)), unix.W_OK)
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a folder, and -o takes a file", d)
	case info.Mode().IsRegular() && isProfile(string(d)):
		return fmt.Errorf("%s is a profile, and the report would overwrite it", d)
	default:
		err = unix.Access(string(d), unix.W_OK)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", d, err)
	}
	return nil
}

func (d destination) write(command *cobra.Command, content []byte) error {
	return d.stream(command, func(out io.Writer) error {
		_, err := out.Write(content)
		return err
	})
}

func (d destination) stream(command *cobra.Command, write func(io.Writer) error) error {
	if !d.isFile() {
		return write(command.OutOrStdout())
	}
	if err := d.check(); err != nil {
		return err
	}
	file, err := os.Create(string(d))
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

func isProfile(path string) bool {
	_, err := saved.Load(path)
	return err == nil || errors.Is(err, profile.ErrNewer)
}

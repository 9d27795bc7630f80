package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"commprof/internal/userfile"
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
	if info, err := os.Stat(string(d)); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder, and -o takes a file", d)
	} else if err == nil && info.Mode().IsRegular() && isProfile(string(d)) {
		return fmt.Errorf("%s is a profile, and -o would overwrite it", d)
	}
	if err := userfile.Check(string(d)); err != nil {
		return fmt.Errorf("cannot write %s: %w", d, err)
	}
	return nil
}

func (d destination) write(command *cobra.Command, content []byte) error {
	return d.stream(command, userfile.Private, userfile.Bytes(content))
}

func (d destination) stream(command *cobra.Command, mode fs.FileMode, content userfile.Content) error {
	if !d.isFile() {
		return content(command.OutOrStdout())
	}
	if err := d.check(); err != nil {
		return err
	}
	moves, err := userfile.Write(string(d), mode, content)
	moves.Say(command.ErrOrStderr())
	return err
}

func isProfile(path string) bool {
	_, err := saved.Load(path)
	return err == nil || errors.Is(err, profile.ErrNewer)
}

package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"commprof/probe/preload"
)

// Ending is how a command ended: with a status, or by a signal.
type Ending struct {
	Status int
	Signal syscall.Signal
}

// StartError is a command that could not be started, with the status that a shell would give.
type StartError struct {
	Status int
	error
}

func startError(name string, err error) error {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return &StartError{127, fmt.Errorf("%s: command not found", name)}
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return &StartError{126, fmt.Errorf("cannot run %s: %w", name, err)}
}

// FindCommand returns the path of a command, or a StartError.
func FindCommand(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil && !errors.Is(err, exec.ErrDot) { // the user's PATH may name "."
		return "", startError(name, err)
	}
	return path, nil
}

// child is a command that has been started.
type child struct {
	id    int
	ended <-chan Ending
}

// start runs the command with our own streams and descriptors.
func start(path string, words []string, changes []preload.Change) (child, error) {
	signals := catchSignals()
	attributes := &os.ProcAttr{Env: preload.Apply(os.Environ(), changes), Files: []*os.File{os.Stdin, os.Stdout, os.Stderr}}
	process, err := os.StartProcess(path, words, attributes)
	if errors.Is(err, syscall.ENOEXEC) { // a script with no #! line, which a shell would run itself
		process, err = os.StartProcess("/bin/sh", append([]string{"sh", path}, words[1:]...), attributes)
	}
	if errors.Is(err, fs.ErrNotExist) { // the file itself was found a moment ago
		return child{}, &StartError{127, fmt.Errorf("cannot run %s: its interpreter does not exist", words[0])}
	}
	if err != nil {
		return child{}, startError(words[0], err)
	}

	go func() {
		for caught := range signals {
			if !reachesChildAnyway(caught) {
				_ = process.Signal(caught)
			}
		}
	}()
	id, ended := process.Pid, make(chan Ending, 1)
	go func() {
		ending := Ending{Status: 1}
		if state, err := process.Wait(); err == nil {
			ending = Ending{Status: state.ExitCode()}
			if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				ending = Ending{Signal: status.Signal()}
			}
		}
		ended <- ending
	}()
	return child{id, ended}, nil
}

// catchSignals keeps us alive to write the report. An ignored SIGHUP or SIGINT stays ignored, for
// the child too. Go's runtime forgets that of any other signal before this program can look.
func catchSignals() <-chan os.Signal {
	kinds := []os.Signal{
		unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM, unix.SIGPIPE, unix.SIGXCPU,
	}
	const firstRealTime, lastRealTime = 35, 64 // Go keeps those below for the C library
	for number := firstRealTime; number <= lastRealTime; number++ {
		kinds = append(kinds, syscall.Signal(number))
	}
	signals := make(chan os.Signal, 8)
	for _, kind := range kinds {
		if !signal.Ignored(kind) {
			signal.Notify(signals, kind)
		}
	}
	return signals
}

// reachesChildAnyway avoids a second copy, which makes mpirun abort harshly or a program checkpoint twice.
// Launchers and terminals signal the whole process group. SIGTERM always goes on: losing it is worse.
func reachesChildAnyway(caught os.Signal) bool {
	if UnderLauncher() && caught != unix.SIGTERM || caught == unix.SIGPIPE {
		return true
	}
	if caught != unix.SIGINT && caught != unix.SIGQUIT {
		return false
	}
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer func() { _ = terminal.Close() }()
	foreground, err := unix.IoctlGetUint32(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && int(foreground) == unix.Getpgrp()
}

// Exit ends this process as the command ended.
func (e Ending) Exit() {
	if e.Signal == 0 {
		os.Exit(e.Status)
	}
	setAction(e.Signal, &signalAction{})
	// Our core dump would overwrite the command's.
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	_ = unix.Kill(os.Getpid(), e.Signal)
	time.Sleep(time.Second) // another thread may be the one to take it
	os.Exit(128 + int(e.Signal))
}

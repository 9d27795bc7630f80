// Package rig holds what the tests and benchmarks of the built product share.
package rig

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"commprof/report/view/job"
)

const commandTimeout = time.Minute

// Path returns the path of a file in the repository.
func Path(below ...string) string {
	_, self, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(self), "..", ".."}, below...)...)
}

// App returns the path of a test program's source.
func App(name string) string { return Path("test", "apps", name) }

// Commprof returns the built command. `make build` must have run.
func Commprof() string { return Path("build", "bin", "commprof") }

// Probe returns the built probe.
func Probe() string { return Path("build", "lib", "commprof", "libcommprof.so") }

// Shell runs commands in one folder, with additions to the environment.
type Shell struct {
	T           testing.TB
	Folder      string
	Environment []string
	Timeout     time.Duration // for each command, if not the usual minute
}

// NewShell returns a shell in a fresh temporary folder.
func NewShell(t testing.TB, environment ...string) Shell {
	return Shell{T: t, Folder: t.TempDir(), Environment: environment}
}

// With returns a copy that has more variables.
func (s Shell) With(environment ...string) Shell {
	s.Environment = slices.Concat(s.Environment, environment)
	return s
}

// Result is how a command ended. Status is minus the signal for one that was killed.
type Result struct {
	Stdout, Stderr string
	Status         int
}

// Run runs a command, and fails the test only if it cannot start or it hangs.
func (s Shell) Run(words ...string) Result {
	s.T.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(s.Timeout, commandTimeout)) // the test's own ends before its clean-ups
	defer cancel()
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Dir = s.Folder
	command.Env = append(command.Environ(), s.Environment...)
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) } // a launcher then ends its ranks
	command.WaitDelay = 10 * time.Second
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	err := command.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); ctx.Err() != nil || err != nil && !exited {
		s.T.Fatalf("%s: %v\n%s%s", strings.Join(words, " "), errors.Join(ctx.Err(), err), &stdout, &stderr)
	}
	result := Result{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
	if status, ok := command.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		result.Status = -int(status.Signal())
	}
	return result
}

// Must runs a command that has to succeed, and returns its standard output.
func (s Shell) Must(words ...string) string {
	s.T.Helper()
	result := s.Run(words...)
	if result.Status != 0 {
		s.T.Fatalf("%s: status %d\n%s%s", strings.Join(words, " "), result.Status, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// Write makes a file in the shell's folder, and returns its path.
func (s Shell) Write(name, content string) string {
	s.T.Helper()
	path := filepath.Join(s.Folder, name)
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		s.T.Fatal(err)
	}
	return path
}

// Profile runs a command under commprof run, and returns how it ended and its report.
func (s Shell) Profile(words ...string) (Result, Report) {
	s.T.Helper()
	result := s.Run(append([]string{Commprof(), "run", "-o", "out", "--"}, words...)...)
	return result, s.Report("out")
}

// Report reads the JSON report of a profile.
func (s Shell) Report(path string) Report {
	s.T.Helper()
	return ParseReport(s.T, s.Must(Commprof(), "report", path, "--format", "json"))
}

// ParseReport reads a JSON report.
func ParseReport(t testing.TB, text string) Report {
	t.Helper()
	var report Report
	if err := json.Unmarshal([]byte(text), &report); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return report
}

// Report is what commprof prints as JSON.
type Report = job.JSON

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

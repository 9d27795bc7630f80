package tune

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"commprof/analysis/tuning"
	"commprof/internal/userfile"
	"commprof/internal/words"
	"commprof/local"
	"commprof/local/launcher"
	"commprof/report/document"
)

// logMark starts our own lines in a run's log.
const logMark = "[commprof tune] "

// launch runs a line to its end or its limit, and leaves nothing of it behind. Once the context has ended, that is left to endRun.
func (r *runner) launch(line launcher.Line, settings tuning.Settings, limit time.Duration) (tuning.Trial, error) {
	if r.ctx.Err() != nil {
		return tuning.Trial{}, context.Cause(r.ctx)
	}
	r.runs++
	result := tuning.Trial{Log: filepath.Join(r.Folder, fmt.Sprintf("run-%03d.log", r.runs))}
	log, err := os.OpenFile(result.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, userfile.Private)
	if err != nil {
		return tuning.Trial{}, err
	}
	defer func() { _ = log.Close() }()
	variables := settings.Assignments()
	_, _ = fmt.Fprintln(log, logMark+words.Shell(slices.Concat(variables, local.Shown(line))...))
	stdin, endInput, err := r.input.replay()
	if err != nil {
		return tuning.Trial{}, err
	}
	defer endInput()

	started := time.Now()
	command, err := start(line, append(os.Environ(), variables...), stdin, log)
	if err != nil {
		return tuning.Trial{}, err
	}
	r.leader = command.Process.Pid
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	var respite time.Duration
	select {
	case err := <-ended:
		result.Fault, respite = faultOf(err), time.Second // mpirun's daemons outlive it by a moment
	case <-time.After(limit):
		result.Fault = tuning.Fault{Kind: tuning.Overran, After: limit}
	case <-r.ctx.Done():
	}
	result.Wall = time.Since(started)
	result.Seconds = result.Wall.Seconds()
	// At the end of a job Slurm may signal the ranks just before us.
	if kind := result.Fault.Kind; kind == tuning.Exited || kind == tuning.Failed {
		select {
		case <-r.ctx.Done():
		case <-time.After(300 * time.Millisecond):
		}
	}
	if r.ctx.Err() != nil {
		return result, context.Cause(r.ctx)
	}
	return result, r.endRun(respite)
}

func (r *runner) endRun(respite time.Duration) error {
	leader := r.leader
	if r.leader = 0; leader == 0 {
		return nil
	}
	return r.family.end(leader, respite)
}

// start gives the run a session of its own, so that Ctrl-C reaches it only through us, and only once.
func start(line launcher.Line, environment []string, stdin, log *os.File) (*exec.Cmd, error) {
	path, err := local.FindCommand(line[0])
	if err != nil {
		return nil, err
	}
	command := &exec.Cmd{
		Path: path, Args: line, Env: environment, Stdin: stdin, Stdout: log, Stderr: log,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM},
	}
	if err = command.Start(); errors.Is(err, syscall.ENOEXEC) { // a script with no #! line
		return start(slices.Concat([]string{"/bin/sh", path}, line[1:]), environment, stdin, log)
	}
	return command, err
}

func faultOf(err error) tuning.Fault {
	exit, hasExited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return tuning.Fault{}
	case hasExited && exit.Exited():
		return tuning.Fault{Kind: tuning.Exited, Number: exit.ExitCode()}
	default:
		return tuning.Fault{Kind: tuning.Failed, Err: err}
	}
}

// lastLines quotes the end of a log, without its heading and without what a terminal would act on.
func lastLines(path string) string {
	const mostLines, mostBytes = 12, 2000
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	end, _ := file.Seek(0, io.SeekEnd)
	tail := make([]byte, min(end, mostBytes))
	_, _ = file.ReadAt(tail, end-int64(len(tail)))
	lines := slices.DeleteFunc(document.Verbatim(string(tail)), func(line string) bool {
		return strings.TrimSpace(line) == "" || strings.HasPrefix(line, logMark)
	})
	return document.OnlyIf(len(lines) > 0, ", and ends:\n  "+strings.Join(lines[max(0, len(lines)-mostLines):], "\n  "))
}

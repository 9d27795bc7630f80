package tune

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"commprof/analysis/tuning"
	"commprof/local"
	"commprof/local/launcher"
)

// logMark starts our own lines in a run's log.
const logMark = "[commprof tune] "

// launch runs a line to its end or its limit, and leaves nothing of it behind. Once the context has ended, that is left to endRun.
func (r *runner) launch(line launcher.Line, settings tuning.Settings, limit time.Duration) (run, error) {
	if r.ctx.Err() != nil {
		return run{}, context.Cause(r.ctx)
	}
	r.runs++
	result := run{log: filepath.Join(r.Folder, fmt.Sprintf("run-%03d.log", r.runs))}
	log, err := os.OpenFile(result.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return run{}, err
	}
	defer func() { _ = log.Close() }()
	var variables []string
	for _, name := range settings.Names() {
		variables = append(variables, name+"="+settings[name])
	}
	_, _ = fmt.Fprintln(log, logMark+launcher.Quote(slices.Concat(variables, line)...))
	stdin, endInput, err := r.input.replay()
	if err != nil {
		return run{}, err
	}
	defer endInput()

	started := time.Now()
	command, err := start(line, append(os.Environ(), variables...), stdin, log)
	if err != nil {
		return run{}, err
	}
	r.leader = command.Process.Pid
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	var respite time.Duration
	select {
	case err := <-ended:
		result.fault, respite = faultOf(err), time.Second // mpirun's daemons outlive it by a moment
	case <-time.After(limit):
		result.overran = true
	case <-r.ctx.Done():
	}
	result.wall = time.Since(started)
	result.seconds = result.wall.Seconds()
	if result.fault != "" { // at the end of a job Slurm may signal the ranks just before us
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

func faultOf(err error) string {
	exit, hasExited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return ""
	case hasExited && exit.Exited():
		return fmt.Sprintf("failed with status %d", exit.ExitCode())
	default:
		return fmt.Sprintf("failed (%v)", err)
	}
}

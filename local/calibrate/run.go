// Package calibrate measures a machine through an MPI launcher, and makes a model of it.
package calibrate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"commprof/local/launcher"
	"commprof/probe/segment"
)

// Request says what to measure.
type Request struct {
	Launcher  []string
	Library   string // empty for the launcher's own
	Libraries string // commprof's folder
}

// Measure starts MPI once. A program of the user's at the end of the launcher's words is not run, but lends its library.
func Measure(ctx context.Context, request Request) (*Timings, error) {
	path, err := exec.LookPath(request.Launcher[0])
	if err != nil {
		return nil, fmt.Errorf("%s: command not found", request.Launcher[0])
	}
	if slices.Contains(request.Launcher, "--format") || slices.Contains(request.Launcher, "--library") {
		return nil, errors.New("commprof's own options go before the launcher, as in: commprof calibrate --format json -- mpirun -n 2")
	}
	words, linked := launcher.WithoutProgram(ctx, request.Launcher)
	if linked != "" && request.Library != "" {
		return nil, errors.New("the line ends in a program, which has a library of its own: leave out one of the two")
	}
	words = slices.Concat(words, []string{filepath.Join(request.Libraries, segment.CalibratorName)},
		launcher.Libraries(path, cmp.Or(linked, request.Library)))
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) } // a launcher then ends its ranks
	command.WaitDelay = 10 * time.Second
	var output, problems bytes.Buffer
	command.Stdout = &stopper{to: &output, stop: command.Cancel}
	command.Stderr = &problems
	err = cmp.Or(command.Run(), errors.New("it exited normally"))
	timings, said := parse(output.String()), strings.TrimRight("\n"+problems.String(), "\n")
	switch {
	case timings.Library == "":
		return nil, fmt.Errorf("no MPI started under %s (%w)%s\nIf the library is the trouble, "+
			"name it with --library FILE, or end the line with a program that uses it",
			words[0], err, said)
	case !timings.ended:
		return nil, fmt.Errorf("the measurement under %s stopped before its end (%w)%s", words[0], cmp.Or(ctx.Err(), err), said)
	case len(timings.Levels) == 0:
		return nil, errors.New(
			"MPI had one rank, and a calibration needs at least 2, as in: mpirun -n 2, or srun -N 2 --ntasks-per-node 4. " +
				"If you asked for more, the launcher and the library do not go together: see srun's --mpi, and --library")
	}
	return timings, nil
}

// stopper ends a launcher that lingers after the last figure, as some libraries hang in MPI_Finalize.
type stopper struct {
	to    *bytes.Buffer
	stop  func() error
	timer *time.Timer
}

func (s *stopper) Write(data []byte) (int, error) {
	const patience, endLine = 10 * time.Second, mark + "end"
	from := max(0, s.to.Len()-len(endLine))
	s.to.Write(data)
	if s.timer == nil && bytes.Contains(s.to.Bytes()[from:], []byte(endLine)) {
		s.timer = time.AfterFunc(patience, func() { _ = s.stop() })
	}
	return len(data), nil
}

// The plugin's logic. The C front runs this program for a step that may be profiled, and waits for its one answer.
// It is a process of its own so that nothing of Go stays in slurmstepd, whose memory counts against the job's limit.
package main

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"commprof/probe/preload"
)

func main() {
	if len(os.Args) > 1 {
		if err := keep(os.Args[1:]); err != nil {
			fmt.Fprintln(os.Stderr, "This program is for commprof's Slurm plugin:", err)
			os.Exit(2)
		}
		return
	}
	request, err := io.ReadAll(os.Stdin)
	var changes []preload.Change
	var locks []int
	if err == nil {
		changes, locks, err = readStep(string(request)).begin()
	}
	if answer(changes, locks, err) != nil {
		os.Exit(1)
	}
}

// readStep reads what front/step.c writes: strings of the form KEY=VALUE, each ended by a NUL.
func readStep(request string) step {
	s := step{environment: map[string]string{}}
	for field := range strings.SplitSeq(request, "\x00") {
		key, value, _ := strings.Cut(field, "=")
		number, _ := strconv.ParseUint(value, 10, 32)
		switch key {
		case "config":
			s.configPath = value
		case "libraries":
			s.libraryDir = value
		case "off":
			s.offFile = value
		case "node":
			s.node = value
		case "options":
			s.options, s.hasOption = value, true
		case "whole_job":
			s.wholeJob = number != 0
		case "policy_job":
			s.policyJob = number != 0
		case "job":
			s.jobID = uint32(number)
		case "step":
			s.stepID = uint32(number)
		case "uid":
			s.uid = uint32(number)
		case "gid":
			s.gid = uint32(number)
		case "group":
			s.groups = append(s.groups, uint32(number))
		case "argument":
			s.arguments = append(s.arguments, value)
		case "variable":
			name, value, _ := strings.Cut(value, "=")
			s.environment[name] = value
		}
	}
	return s
}

// answer sends the error or an empty string, each change as NAME=VALUE, and one more empty string to show that it is whole.
// The locks go with it, for slurmstepd to hold.
func answer(changes []preload.Change, locks []int, problem error) error {
	fields := []string{""}
	if problem != nil {
		fields[0] = problem.Error()
	}
	for _, change := range changes {
		fields = append(fields, change.Name+"="+change.Value)
	}
	var rights []byte
	if len(locks) > 0 {
		rights = unix.UnixRights(locks...)
	}
	return unix.Sendmsg(unix.Stdout, []byte(strings.Join(fields, "\x00")+"\x00\x00"), rights, nil, unix.MSG_NOSIGNAL)
}

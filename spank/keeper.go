package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"commprof/collector/rundir"
)

const keepWord, keepFormat = "keep", "job=%d uid=%d node_quota=%d job_quota=%d cgroup=%s"

// startKeeper starts this program again as the job's keeper, unless it has one. Being an orphan in a session of its own, and
// outside the job's cgroups, it is not stopped or killed with the step.
func startKeeper(job rundir.Job, quota rundir.Quota, cgroupName string) error {
	listener, err := job.NeedKeeper()
	if listener == nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	// Slurm waits for the other end of some of slurmstepd's descriptors to close.
	inherited, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		return err
	}
	for _, entry := range inherited {
		if fd, _ := strconv.Atoi(entry.Name()); fd > unix.Stderr {
			unix.CloseOnExec(fd)
		}
	}
	keeper := exec.Command(os.Args[0], keepWord, job.Root, fmt.Sprintf(keepFormat, job.ID, job.UID, quota.Node, quota.Job, cgroupName))
	keeper.Dir, keeper.ExtraFiles, keeper.SysProcAttr = "/", []*os.File{listener}, &syscall.SysProcAttr{Setsid: true}
	return keeper.Start()
}

func keep(arguments []string) error {
	const firstExtraFile = 3
	if len(arguments) != 3 || arguments[0] != keepWord {
		return errors.New("it takes no arguments")
	}
	job, quota := rundir.Job{Root: arguments[1]}, rundir.Quota{}
	var cgroupName string
	if _, err := fmt.Sscanf(arguments[2], keepFormat, &job.ID, &job.UID, &quota.Node, &quota.Job, &cgroupName); err != nil {
		return err
	}
	keeper := &rundir.Keeper{Job: job, Quota: quota}
	room := newHeadroom(keeper.Reserve)
	keeper.Admit = func(rank int) error { return room.add(rank, limiting(cgroupsOf(strconv.Itoa(rank)), cgroupName)) }
	keeper.Dismiss = room.giveBack
	go room.watch()
	keeper.Keep(os.NewFile(firstExtraFile, "listener"))
	return nil
}

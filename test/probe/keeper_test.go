package probe_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"commprof/collector/ranks"
	"commprof/collector/rundir"
	"commprof/collector/source"
	"commprof/collector/symbols"
	"commprof/probe/segment"
	model "commprof/profile"
	"commprof/profile/reason"
	"commprof/test/rig"
)

// step is a running Slurm step as the plugin leaves it, but that nothing answers at the keeper's socket yet.
type step struct {
	rundir.Job
	shell    rig.Shell
	listener *os.File
	keeper   sync.WaitGroup
}

func startStep(t *testing.T) *step {
	s := &step{shell: rig.NewShell(t, rig.MPICH().Environment...)}
	s.Job = rundir.Job{Root: s.shell.Folder + "/run", ID: 1, UID: uint32(os.Getuid())}
	record := rundir.Record{Step: model.Step{ID: "0", Start: time.Now()}, GID: uint32(os.Getgid())}
	locks, err := s.Begin(record, rundir.Quota{Node: 1 << 30})
	rig.Check(t, err)
	t.Cleanup(func() {
		rig.Check(t, errors.Join(unix.Close(locks[0]), unix.Close(locks[1])))
		s.keeper.Wait()
	})
	s.listener, err = s.NeedKeeper()
	rig.Check(t, err)
	rig.MPICH().Build(s.shell, "app", rig.App("busy_then.c"))
	return s
}

func (s *step) run(size int, messages string) {
	s.shell.Must(rig.MPICH().Launch(size, "env", "LD_PRELOAD="+rig.Probe(), segment.DirectoryVariable+"="+s.Ranks(),
		segment.TraceVariable+"=16777216 268435456", "./app", messages, "true")...)
}

// collect returns the bytes that the ranks left, how many of them were counted, and why not all.
func (s *step) collect(t *testing.T) (bytes int64, counted int, reasons []string) {
	files, _ := filepath.Glob(s.Ranks() + "/*")
	for _, file := range files {
		info, err := os.Stat(file)
		rig.Check(t, err)
		bytes += info.Size()
	}
	from := ranks.Start(source.Job{UID: s.UID, Folder: s.Ranks()})
	defer from.Close()
	steps := []source.Step{{Helper: symbols.NewHelper("false")}} // sites need no names here
	round := source.Round{Steps: steps, Final: true, Resumed: func() bool { return false }, Keep: func(part source.Part) error {
		for _, world := range part.Worlds {
			counted += len(world.Ranks)
		}
		for _, gap := range part.Gaps {
			reasons = append(reasons, gap.Code)
		}
		return nil
	}}
	_, err := from.Collect(t.Context(), round)
	rig.Check(t, err)
	if _, err := os.Stat(filepath.Join(s.Ranks(), segment.KeeperSocket)); err != nil {
		t.Error("later ranks would not find the keeper:", err)
	}
	return bytes, counted, reasons
}

func TestProgramsOfOneStepKeepToTheQuotaWithNoCollector(t *testing.T) {
	s, quota := startStep(t), rundir.Quota{Node: 1 << 30, Job: 4 * segment.Size}
	s.keeper.Go(func() { (&rundir.Keeper{Job: s.Job, Quota: quota}).Keep(s.listener) })
	s.run(2, "600000")
	s.run(2, "1")
	s.run(1, "1")
	bytes, counted, reasons := s.collect(t)
	if bytes > quota.Job || counted != 3 ||
		!slices.Contains(reasons, reason.OverQuota.Code) || !slices.Contains(reasons, reason.TraceOverQuota.Code) {
		t.Errorf("%d bytes of %d, %d ranks counted, and the reasons %v", bytes, quota.Job, counted, reasons)
	}
}

func TestARankGoesOnWithoutItsKeeper(t *testing.T) {
	for _, fault := range []string{"hung", "dead"} {
		t.Run(fault, func(t *testing.T) {
			s := startStep(t)
			defer func() { _ = s.listener.Close() }()
			if fault == "dead" {
				rig.Check(t, s.listener.Close())
			}
			s.run(1, "1")
			if bytes, _, reasons := s.collect(t); bytes != 0 || !slices.Equal(reasons, []string{reason.NoKeeper.Code}) {
				t.Errorf("%d bytes, and the reasons %v", bytes, reasons)
			}
		})
	}
}

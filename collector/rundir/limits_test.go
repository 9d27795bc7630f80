package rundir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"commprof/profile"
	"commprof/test/rig"
)

func TestQuotasHoldWithoutACollector(t *testing.T) {
	root := newJob(t).Root
	step := func(id uint32, bytes int) error {
		job := Job{Root: root, ID: id, UID: uint32(os.Getuid()), Quota: Quota{Node: 5 << 20, Job: 2 << 20}}
		locks, err := job.Begin(Record{Step: profile.Step{ID: "0", Start: time.Now()}, GID: uint32(os.Getgid())})
		if err == nil {
			rig.Check(t, os.WriteFile(filepath.Join(job.Ranks(), fmt.Sprint(time.Now().UnixNano())), make([]byte, bytes), 0o600))
		} else if !errors.Is(err, ErrNoRoom) {
			return err
		} else if records, _ := job.Steps(); !records[len(records)-1].NoRoom {
			t.Error("the record does not say that there was no room")
		}
		rig.Check(t, errors.Join(unix.Close(locks[0]), unix.Close(locks[1])))
		return err
	}
	rig.Check(t, step(1, 8<<20))
	if err := step(1, 0); !errors.Is(err, ErrNoRoom) {
		t.Errorf("a job past its quota got %v", err)
	}
	rig.Check(t, step(2, 2<<20)) // the first counts for no more than its share
	rig.Check(t, step(3, 2<<20))
	if err := step(4, 0); !errors.Is(err, ErrNoRoom) {
		t.Errorf("a job on a full node got %v", err)
	}
	for id := uint32(5); errors.Is(step(id, 0), ErrNoRoom); id++ {
		if id > 200 {
			t.Fatal("records pile up without end")
		}
	}
}

// endedJob has a folder and no step.
func endedJob(t *testing.T, job Job) {
	begin(t, job, "0")()
	records, err := job.Steps()
	rig.Check(t, err)
	rig.Check(t, records[0].Forget())
}

func TestADeepTreeGoesInBoundedSteps(t *testing.T) {
	job := newJob(t)
	endedJob(t, job)
	outside := t.TempDir()
	rig.Check(t, os.WriteFile(filepath.Join(outside, "kept"), nil, 0o600))
	fd, err := unix.Open(job.Ranks(), unix.O_DIRECTORY, 0)
	rig.Check(t, err)
	for range 8000 {
		rig.Check(t, errors.Join(unix.Mkdirat(fd, "d", 0o700), unix.Symlinkat(outside, fd, "link")))
		inner, err := unix.Openat(fd, "d", unix.O_DIRECTORY, 0)
		rig.Check(t, errors.Join(err, unix.Close(fd)))
		fd = inner
	}
	rig.Check(t, unix.Close(fd))

	var limit unix.Rlimit
	rig.Check(t, unix.Getrlimit(unix.RLIMIT_NOFILE, &limit))
	rig.Check(t, unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 64, Max: limit.Max}))
	defer func() { rig.Check(t, unix.Setrlimit(unix.RLIMIT_NOFILE, &limit)) }()
	removed, err := job.Remove()
	if left, _ := os.ReadDir(job.Root); !removed || err != nil || len(left) != 1 {
		t.Fatalf("removed %v, %v, left for later %v", removed, err, left)
	}
	for Sweep(job.Root) {
	}
	left, _ := os.ReadDir(job.Root)
	if _, err := os.Stat(filepath.Join(outside, "kept")); err != nil || len(left) != 0 {
		t.Errorf("%v; left %v", err, left)
	}
}

func TestAnothersFolderIsNotEmptiedForAUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("it takes root to own files as two users")
	}
	job := newJob(t)
	job.UID = 4242
	endedJob(t, job)
	// A user can move a folder of their own here, with one of root's inside.
	own := filepath.Join(job.Ranks(), "own")
	rig.Check(t, errors.Join(os.MkdirAll(own+"/roots", 0o700), os.WriteFile(own+"/roots/kept", nil, 0o600), os.Chown(own, 4242, 0)))
	_, err := job.Remove()
	rig.Check(t, err)
	if kept, _ := filepath.Glob(job.Root + "/.removed-*/ranks/own/roots/kept"); len(kept) != 1 || Sweep(job.Root) {
		t.Errorf("kept: %v", kept)
	}
}

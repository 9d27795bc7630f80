package rundir

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"commprof/profile"
	"commprof/test/rig"
)

func TestRecordsDoNotPileUp(t *testing.T) {
	root, quota := newJob(t).Root, Quota{Node: 4 << 20}
	steps := 0
	for id := range uint32(10) {
		job := Job{Root: root, ID: id, UID: uint32(os.Getuid())}
		for range 100 {
			locks, err := job.Begin(Record{Step: profile.Step{ID: "0", Start: time.Now()}, GID: uint32(os.Getgid())}, quota)
			if !errors.Is(err, ErrOverQuota) {
				rig.Check(t, err)
				rig.Check(t, errors.Join(unix.Close(locks[0]), unix.Close(locks[1])))
				steps++
			}
		}
	}
	// Four jobs take a sixteenth of the quota between them, and each is told why it got no more.
	if told, _ := filepath.Glob(root + "/*/ranks/marker.over-quota"); steps > 64 || len(told) != 4 {
		t.Errorf("%d steps were recorded, with the markers %v", steps, told)
	}
}

func TestTheDefaultQuotaFollowsTheNode(t *testing.T) {
	const mib, gib = 1 << 20, 1 << 30
	for _, c := range []struct {
		given              Quota
		memory, fileSystem int64
		want               Quota
	}{
		{Quota{}, 5000 * mib, gib, Quota{100 * mib, 50 * mib}},
		{Quota{}, 256 * gib, gib, Quota{256 * mib, 128 * mib}},
		{Quota{}, 2048 * gib, 0, Quota{4 * gib, 2 * gib}},
		{Quota{Node: 6 * gib}, 16 * gib, gib, Quota{6 * gib, 3 * gib}},
		{Quota{Job: mib}, 5000 * mib, gib, Quota{100 * mib, mib}},
	} {
		if got := c.given.fitted(c.memory, c.fileSystem); got != c.want {
			t.Errorf("%+v: got %+v", c, got)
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

package rundir

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"commprof/profile"
	"commprof/test/rig"
)

func newJob(t *testing.T) Job {
	return Job{Root: filepath.Join(t.TempDir(), "run"), ID: 7, UID: uint32(os.Getuid())}
}

func begin(t *testing.T, job Job, id string) (end func()) {
	locks, err := job.Begin(Record{Step: profile.Step{ID: id, Start: time.Now()}, GID: uint32(os.Getgid())}, Quota{Node: 1 << 30})
	if err != nil {
		t.Error(err)
		return func() {}
	}
	return func() { _, _ = unix.Close(locks[0]), unix.Close(locks[1]) }
}

func TestAFolderLastsUntilItsStepsAreDealtWith(t *testing.T) {
	job := newJob(t)
	end := begin(t, job, "batch")
	check := func(wantEnded bool) Record {
		t.Helper()
		records, err := job.Steps()
		if removed, _ := job.Remove(); err != nil || len(records) != 1 || records[0].Ended != wantEnded || removed {
			t.Fatalf("%+v, %v, removed %v", records, err, removed)
		}
		return records[0]
	}
	check(false)
	end()
	if err := check(true).Forget(); err != nil {
		t.Fatal(err)
	}
	removed, err := job.Remove()
	if left, _ := os.ReadDir(job.Root); !removed || err != nil || len(left) != 0 {
		t.Errorf("removed %v, %v, left %v", removed, err, left)
	}
}

func TestRemovalNeverTakesAFolderFromAStep(t *testing.T) {
	job := newJob(t)
	stop := make(chan struct{})
	var collector sync.WaitGroup
	collector.Go(func() {
		for {
			select {
			case <-stop:
				return
			case <-time.After(50 * time.Microsecond):
			}
			records, _ := job.Steps()
			for _, record := range records {
				if record.Ended {
					_ = record.Forget()
				}
			}
			_, _ = job.Remove()
		}
	})
	for step := range 200 {
		end := begin(t, job, strconv.Itoa(step))
		if _, err := os.Stat(job.Ranks()); err != nil {
			t.Error(err)
		}
		end()
		time.Sleep(time.Duration(step) * 5 * time.Microsecond)
	}
	close(stop)
	collector.Wait()
}

func TestARootThatUsersCanWriteIsRefused(t *testing.T) {
	root := t.TempDir()
	if err := os.Chmod(root, 0o777); err != nil {
		t.Fatal(err)
	}
	if Prepare(root) == nil {
		t.Error("it was accepted")
	}
}

func TestAnOlderRootCanNoLongerBeListed(t *testing.T) {
	job := newJob(t)
	rig.Check(t, errors.Join(os.MkdirAll(job.path(), 0o711), os.Chmod(job.Root, 0o755), Prepare(job.Root)))
	info, err := os.Stat(job.Root)
	if rig.Check(t, err); info.Mode().Perm() != 0o711 {
		t.Errorf("its mode is %o", info.Mode().Perm())
	}
}

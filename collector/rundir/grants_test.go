package rundir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"

	"commprof/test/rig"
)

const mib = 1 << 20

func create(t *testing.T, job Job, name string) *os.File {
	file, err := os.Create(filepath.Join(job.Ranks(), name))
	rig.Check(t, err)
	t.Cleanup(func() { _ = file.Close() })
	return file
}

func ask(job Job, quota Quota, name string, bytes int64) error {
	_, err := (&Keeper{Job: job, Quota: quota}).give(name, bytes)
	return err
}

func sizeOf(t *testing.T, file *os.File) int64 {
	info, err := file.Stat()
	rig.Check(t, err)
	return info.Size()
}

func TestRanksThatAskAtOnceKeepToBothQuotas(t *testing.T) {
	job, quota := newJob(t), Quota{Node: 8 * mib, Job: 3 * mib}
	var granted [3]atomic.Int64
	var ranks sync.WaitGroup
	for id := range granted {
		job.ID = uint32(id)
		defer begin(t, job, "0")()
		for rank := range 10 {
			job, file := job, create(t, job, fmt.Sprint(rank))
			ranks.Go(func() {
				if err := ask(job, quota, fmt.Sprint(rank), mib); err != nil && !errors.Is(err, ErrOverQuota) {
					t.Error(err)
				}
				info, _ := Describe(int(file.Fd()), "")
				granted[id].Add(int64(info.Size))
			})
		}
	}
	ranks.Wait()
	a, b, c := granted[0].Load(), granted[1].Load(), granted[2].Load()
	if a+b+c != 7*mib || max(a, b, c) != 3*mib { // a sixteenth of the node's is for records
		t.Errorf("the jobs got %d, %d and %d bytes", a, b, c)
	}
}

func TestATraceLeavesRoomForCounters(t *testing.T) {
	job, quota := newJob(t), Quota{Node: 64 * mib, Job: 4 * mib}
	defer begin(t, job, "0")()
	trace := create(t, job, "a.trace")
	for size := int64(mib / 4); ask(job, quota, "a.trace", size) == nil; {
		size += mib / 4
	}
	create(t, job, "b.starting")
	if err := ask(job, quota, "b.starting", mib); err != nil || sizeOf(t, trace) != 3*mib {
		t.Errorf("%v, after a trace of %d bytes", err, sizeOf(t, trace))
	}
}

func TestMemoryCountsUntilItIsFree(t *testing.T) {
	job, quota := newJob(t), Quota{Node: 64 * mib, Job: mib}
	end := begin(t, job, "0")
	first, second := create(t, job, "first"), create(t, job, "second")
	rig.Check(t, errors.Join(unix.Flock(int(first.Fd()), unix.LOCK_EX), ask(job, quota, "first", mib), os.Remove(first.Name())))
	if err := ask(job, quota, "second", mib); !errors.Is(err, ErrOverQuota) || sizeOf(t, first) != mib {
		t.Fatalf("a living rank's deleted file has %d bytes, and another got %v", sizeOf(t, first), err)
	}
	rig.Check(t, unix.Flock(int(first.Fd()), unix.LOCK_UN))
	if err := ask(job, quota, "second", mib); err != nil || sizeOf(t, first) != 0 {
		t.Fatalf("a deleted file that is only open has %d bytes, and another got %v", sizeOf(t, first), err)
	}

	rig.Check(t, os.Rename(second.Name(), filepath.Join(job.Root, "..", "moved")))
	create(t, job, "third")
	if err := ask(job, quota, "third", mib); !errors.Is(err, ErrOverQuota) {
		t.Errorf("after a file was moved away, another got %v", err)
	}
	end()
	records, err := job.Steps()
	rig.Check(t, errors.Join(err, records[0].Forget()))
	_, err = job.Remove()
	if left, _ := os.ReadDir(job.Root); err != nil || len(left) != 0 || sizeOf(t, second) != 0 {
		t.Errorf("%v; the job left %v, and %d bytes in the moved file", err, left, sizeOf(t, second))
	}
}

func TestOnlyTheJobsOwnFilesAreGrown(t *testing.T) {
	job := newJob(t)
	defer begin(t, job, "0")()
	other := create(t, job, "../other")
	rig.Check(t, errors.Join(os.Symlink(other.Name(), job.Ranks()+"/link"), unix.Mkfifo(job.Ranks()+"/pipe", 0o600)))
	for _, name := range []string{"../other", other.Name(), "link", "pipe", "..", "", "missing"} {
		if err := ask(job, Quota{Node: 64 * mib, Job: 64 * mib}, name, mib); err == nil || sizeOf(t, other) != 0 {
			t.Errorf("%q was grown", name)
		}
	}
}

func TestAJobHasOneKeeperWhileItHasSteps(t *testing.T) {
	job := newJob(t)
	for range 2 {
		endFirst, endSecond := begin(t, job, "0"), begin(t, job, "1")
		listener, err := job.NeedKeeper()
		if err != nil || listener == nil {
			t.Fatalf("a first step got %v, %v", listener, err)
		}
		var keeper sync.WaitGroup
		keeper.Go(func() { (&Keeper{Job: job}).Keep(listener) })
		endFirst()
		if again, err := job.NeedKeeper(); err != nil || again != nil {
			t.Errorf("a second step got %v, %v", again, err)
		}
		endSecond()
		keeper.Wait()
	}
}

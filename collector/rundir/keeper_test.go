package rundir

import (
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"commprof/probe/segment"
	"commprof/test/rig"
)

// It hangs if the keeper waits for its workers.
func TestAKeeperEndsAlthoughADescriptorWillNotClose(t *testing.T) {
	job := newJob(t)
	end := begin(t, job, "0")
	listener, err := job.NeedKeeper()
	rig.Check(t, err)
	folder, err := os.Open(job.Ranks())
	rig.Check(t, err)
	rank, err := unix.Socket(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	rig.Check(t, err)
	address := &unix.SockaddrUnix{Name: fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), segment.KeeperSocket)}
	slow := rig.SlowToClose(t)
	rig.Check(t, errors.Join(unix.Connect(rank, address), unix.Sendmsg(rank, []byte("1 a"), unix.UnixRights(slow), nil, 0),
		unix.Close(slow), unix.Close(rank), folder.Close()))
	end()
	(&Keeper{Job: job}).Keep(listener)
}

func answerOf(t *testing.T, keeper *Keeper, name string, bytes int64) byte {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	rig.Check(t, err)
	rig.Check(t, unix.Send(pair[0], fmt.Appendf(nil, "%d %s", bytes, name), 0))
	keeper.answer(pair[1])
	var answer [1]byte
	_, err = unix.Read(pair[0], answer[:])
	rig.Check(t, errors.Join(err, unix.Close(pair[0])))
	return answer[0]
}

func TestOnlyANewSegmentAdmitsARank(t *testing.T) {
	job, admitted := newJob(t), 0
	defer begin(t, job, "0")()
	keeper := &Keeper{Job: job, Quota: Quota{Node: 64 * mib, Job: 32 * mib}, Admit: func(int) error {
		admitted++
		return nil
	}}
	for name, bytes := range map[string]int64{"tiny": 1, "a.trace": segment.Size, "a.starting": segment.Size} {
		create(t, job, name)
		for range 3 {
			if answer := answerOf(t, keeper, name, bytes); answer != segment.RoomGranted {
				t.Errorf("%s got the answer %d", name, answer)
			}
		}
	}
	create(t, job, "b.starting")
	keeper.Admit = func(int) error { return ErrOverQuota }
	if answer := answerOf(t, keeper, "b.starting", segment.Size); admitted != 1 || answer != segment.RoomOverQuota {
		t.Errorf("%d ranks were admitted, and one that was not got the answer %d", admitted, answer)
	}
}

func TestWhatIsReservedCountsForTheNodeUntilItsKeeperEnds(t *testing.T) {
	job, quota := newJob(t), Quota{Node: 16 * mib, Job: 10 * mib}
	other := Job{Root: job.Root, ID: job.ID + 1, UID: job.UID}
	defer begin(t, job, "0")()
	defer begin(t, other, "0")()
	keeper := &Keeper{Job: job, Quota: quota}
	rig.Check(t, errors.Join(keeper.Reserve(8*mib), keeper.Reserve(10*mib)))
	create(t, other, "a")
	own, others := keeper.Reserve(12*mib), ask(other, quota, "a", 6*mib)
	if !errors.Is(own, ErrOverQuota) || !errors.Is(others, ErrOverQuota) {
		t.Errorf("past the job's quota: %v; past the node's: %v", own, others)
	}
	rig.Check(t, keeper.token.Close())
	rig.Check(t, ask(other, quota, "a", 6*mib))
}

func TestRefusalsAndRepeatsDoNotTakeTheNodesLock(t *testing.T) {
	job, quota := newJob(t), Quota{Node: 64 * mib, Job: 2 * mib}
	defer begin(t, job, "0")()
	create(t, job, "kept")
	deleted := create(t, job, "deleted")
	rig.Check(t, errors.Join(ask(job, quota, "kept", mib), ask(job, quota, "deleted", mib), os.Remove(deleted.Name())))
	lock, err := awaitLock(job.Root, unix.LOCK_EX, 0)
	rig.Check(t, err)
	defer func() { _ = unix.Close(lock) }()
	rig.Check(t, ask(job, quota, "kept", mib))
	if err := ask(job, quota, "kept", 3*mib); !errors.Is(err, ErrOverQuota) || sizeOf(t, deleted) != 0 {
		t.Errorf("%v, and the deleted file has %d bytes", err, sizeOf(t, deleted))
	}
}

func TestAKeeperRestsOnlyAfterASearchInVain(t *testing.T) {
	job, quota, now := newJob(t), Quota{Node: 64 * mib, Job: 4 * mib}, time.Now()
	defer begin(t, job, "0")()
	keeper := &Keeper{Job: job, Quota: quota}
	first, second := create(t, job, "first"), create(t, job, "second")
	rig.Check(t, errors.Join(ask(job, quota, "first", mib), ask(job, quota, "second", mib)))
	keeper.reclaimIfDue(now)
	for i, c := range []struct {
		deleted *os.File
		after   time.Duration
		left    int
	}{{first, 0, 2}, {nil, time.Millisecond, 1}, {second, time.Millisecond, 0}} {
		if c.deleted != nil {
			rig.Check(t, os.Remove(c.deleted.Name()))
		}
		if keeper.reclaimIfDue(now.Add(c.after)); len(grantsIn(job.Root)) != c.left {
			t.Errorf("search %d left %v", i, grantsIn(job.Root))
		}
	}
}

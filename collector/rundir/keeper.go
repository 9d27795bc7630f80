package rundir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"commprof/probe/segment"
)

// A job's keeper is one process on each of its nodes, outside the job's cgroups, which ranks ask for their files' memory.
// Its socket is in root's folder, and is linked into the user's, which is all that some containers have.

// NeedKeeper returns a listening socket for Keep, or nil if the job has a keeper. The caller must hold a step's locks.
func (j Job) NeedKeeper() (listener *os.File, err error) {
	lock, err := awaitLock(j.path("steps"), unix.LOCK_EX, time.Second) // against other steps that start now
	if err != nil {
		return nil, err
	}
	defer func() { _ = unix.Close(lock) }()
	folder, err := os.Open(j.path())
	if err != nil {
		return nil, err
	}
	defer func() { _ = folder.Close() }()
	// The folder's own path may be too long for a socket's.
	address := &unix.SockaddrUnix{Name: fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), segment.KeeperSocket)}
	if !listens(address) {
		if listener, err = listen(address, j.UID); err != nil {
			return nil, err
		}
	}
	if err := j.linkSocket(folder); err != nil {
		_ = listener.Close()
		return nil, err
	}
	return listener, nil
}

func listens(address *unix.SockaddrUnix) bool {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err == nil {
		err = unix.Connect(fd, address)
		_ = unix.Close(fd)
	}
	return !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ECONNREFUSED)
}

func listen(address *unix.SockaddrUnix, owner uint32) (*os.File, error) {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	_ = os.Remove(address.Name)
	// Linux gives the file the socket's mode.
	err = errors.Join(unix.Fchmod(fd, 0o600), unix.Bind(fd, address))
	if err == nil {
		err = errors.Join(os.Chmod(address.Name, 0o600), os.Lchown(address.Name, int(owner), -1), unix.Listen(fd, MaxFiles))
	}
	if err != nil {
		_ = unix.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), segment.KeeperSocket), nil
}

// linkSocket replaces any older link in one go, as a rank that finds none takes its memory from the job.
func (j Job) linkSocket(folder *os.File) error {
	const spare = ".link"
	ranks, err := OpenOwned(folder, "ranks", j.UID, unix.S_IFDIR)
	if err != nil {
		return err
	}
	defer func() { _ = ranks.Close() }()
	ours := int(folder.Fd())
	_ = unix.Unlinkat(ours, spare, 0) // renaming a link over its twin leaves both
	if err := unix.Linkat(ours, segment.KeeperSocket, ours, spare, 0); err != nil {
		return &fs.PathError{Op: "link", Path: j.path(segment.KeeperSocket), Err: err}
	}
	return unix.Renameat(ours, spare, int(ranks.Fd()), segment.KeeperSocket)
}

// Keeper gives out one job's share of the node's memory.
type Keeper struct {
	Job   Job
	Quota Quota
	// Admit, if set, is called once for each segment, before its process is answered. An error refuses it.
	Admit func(process int) error
	// Dismiss, if set, is called as the job's last step ends, and so before another keeper admits a rank.
	Dismiss func()

	mutex      sync.Mutex // so that a job has one contender for the node's lock
	token      *os.File   // stands in the account for what Reserve has counted
	restsUntil time.Time
}

// Keep answers the job's ranks until none of its steps is running.
func (k *Keeper) Keep(listener *os.File) {
	const atOnce = 8 // a rank may be stopped between its call and its request
	var workers sync.WaitGroup
	socket := int(listener.Fd())
	for range atOnce {
		workers.Go(func() {
			for {
				switch rank, _, err := unix.Accept4(socket, unix.SOCK_CLOEXEC); {
				case err == nil:
					k.answer(rank)
				case errors.Is(err, unix.EINVAL): // it was shut down
					return
				default:
					time.Sleep(10 * time.Millisecond)
				}
			}
		})
	}
	// With the folder's lock, no step can start and take this keeper for a living one.
	folder, err := unix.Open(k.Job.path(), unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	for err == nil && errors.Is(unix.Flock(folder, unix.LOCK_EX), unix.EINTR) {
		continue
	}
	_, _ = unix.Shutdown(socket, unix.SHUT_RDWR), unix.Close(folder)
	if k.Dismiss != nil {
		k.Dismiss()
	}
	// A user can send along a descriptor whose closing never ends. Only the end of this process frees the thread that drops it.
	ended := make(chan struct{})
	go func() {
		workers.Wait()
		_ = listener.Close()
		close(ended)
	}()
	select {
	case <-ended:
	case <-time.After(time.Second):
	}
}

func (k *Keeper) answer(rank int) {
	defer func() { _ = unix.Close(rank) }()
	_ = unix.SetsockoptTimeval(rank, unix.SOL_SOCKET, unix.SO_RCVTIMEO, &unix.Timeval{Sec: segment.KeeperPatience})
	var request [unix.NAME_MAX + 32]byte
	length, err := unix.Read(rank, request[:])
	for errors.Is(err, unix.EINTR) {
		length, err = unix.Read(rank, request[:])
	}
	var name string
	var bytes int64
	if _, err := fmt.Sscanf(string(request[:max(length, 0)]), "%d %s", &bytes, &name); err != nil {
		return
	}
	isFirst, err := k.give(name, bytes)
	if err == nil && isFirst && bytes == segment.Size && filepath.Ext(name) != segment.SuffixTrace && k.Admit != nil {
		var peer *unix.Ucred
		if peer, err = unix.GetsockoptUcred(rank, unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
			err = k.Admit(int(peer.Pid))
		}
	}
	answer := byte(segment.RoomFull)
	switch {
	case err == nil:
		answer = segment.RoomGranted
	case errors.Is(err, ErrOverQuota):
		answer = segment.RoomOverQuota
	case errors.Is(err, unix.EWOULDBLOCK):
		answer = segment.RoomNoKeeper
	}
	_ = unix.Send(rank, []byte{answer}, unix.MSG_NOSIGNAL|unix.MSG_DONTWAIT)
}

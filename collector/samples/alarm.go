package samples

import (
	"encoding/binary"
	"errors"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// alarm is what the sampler sleeps on: a time, a request, or a sample that cannot wait. It sleeps in Go's own poller. In a system call
// it would keep the runtime's monitor awake, which costs more than all of the sampling.
type alarm struct {
	poll, bell *os.File
	waiter     syscall.RawConn
	fd         int // of poll
}

func newAlarm() (*alarm, error) {
	poll, pollErr := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	bell, bellErr := unix.Eventfd(0, unix.EFD_CLOEXEC)
	err := errors.Join(pollErr, bellErr, unix.SetNonblock(poll, true))
	a := &alarm{poll: os.NewFile(uintptr(poll), "poll"), bell: os.NewFile(uintptr(bell), "bell"), fd: poll}
	if err == nil {
		a.waiter, err = a.poll.SyscallConn()
	}
	if err != nil {
		a.close()
		return nil, err
	}
	a.listen(bell, true)
	return a, nil
}

// listen lasts until the descriptor is closed. If it fails, samples only wait for the next look.
func (a *alarm) listen(descriptor int, isWanted bool) {
	operation := unix.EPOLL_CTL_DEL
	if isWanted {
		operation = unix.EPOLL_CTL_ADD
	}
	_ = unix.EpollCtl(a.fd, operation, descriptor, &unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLET})
}

func (a *alarm) sleep(pause time.Duration) {
	var woken [64]unix.EpollEvent
	isFirst := true
	_ = a.poll.SetReadDeadline(time.Now().Add(pause))
	_ = a.waiter.Read(func(uintptr) bool {
		// Asking an event whether it is ready makes it unready, and Go's poller has asked.
		count, _, failure := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT,
			uintptr(a.fd), uintptr(unsafe.Pointer(&woken)), uintptr(len(woken)), 0, 0, 0)
		isDone := failure == 0 && count > 0 || !isFirst
		isFirst = false
		return isDone
	})
}

func (a *alarm) ring() { _, _ = a.bell.Write(binary.NativeEndian.AppendUint64(nil, 1)) }

func (a *alarm) close() { _, _ = a.poll.Close(), a.bell.Close() }

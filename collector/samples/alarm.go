package samples

import (
	"encoding/binary"
	"errors"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// alarm is what the sampler sleeps on: a time, a request, or a sample that cannot wait.
type alarm struct {
	poll, bell int
	mutex      sync.Mutex // keeps ring from a descriptor that has been closed
}

func newAlarm() (*alarm, error) {
	poll, pollErr := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	bell, bellErr := unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	a := &alarm{poll: poll, bell: bell}
	if err := errors.Join(pollErr, bellErr); err != nil {
		a.close()
		return nil, err
	}
	a.add(bell)
	return a, nil
}

// add lasts until the descriptor is closed. If it fails, samples only wait for the next look.
func (a *alarm) add(descriptor int) {
	_ = unix.EpollCtl(a.poll, unix.EPOLL_CTL_ADD, descriptor, &unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLET})
}

func (a *alarm) sleep(pause time.Duration) {
	var woken [64]unix.EpollEvent
	_, _ = unix.EpollWait(a.poll, woken[:], int((max(pause, 0)+time.Millisecond-1)/time.Millisecond))
}

func (a *alarm) ring() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	_, _ = unix.Write(a.bell, binary.NativeEndian.AppendUint64(nil, 1))
}

func (a *alarm) close() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	_, _ = unix.Close(a.poll), unix.Close(a.bell)
	a.poll, a.bell = -1, -1
}

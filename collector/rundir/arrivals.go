package rundir

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Arrivals tells when a job's folder appears, so that its node's counters are read before its ranks send anything.
type Arrivals struct {
	root   string
	events *os.File
}

// WatchArrivals starts to watch the root folder.
func WatchArrivals(root string) (*Arrivals, error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil, os.NewSyscallError("inotify_init", err)
	}
	return &Arrivals{root: root, events: os.NewFile(uintptr(fd), "inotify")}, nil
}

// Renew watches the folder that is at the root's path now. It reports whether there is one.
func (a *Arrivals) Renew() bool {
	watching := false
	if raw, err := a.events.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			_, err := unix.InotifyAddWatch(int(fd), a.root, unix.IN_CREATE|unix.IN_DELETE_SELF|unix.IN_MOVE_SELF)
			watching = err == nil
		})
	}
	return watching
}

// Wait returns once the root has changed since the last Wait, the time is up, or Close is called.
func (a *Arrivals) Wait(longest time.Duration) {
	var discarded [4096]byte
	_ = a.events.SetReadDeadline(time.Now().Add(longest))
	_, _ = a.events.Read(discarded[:])
}

// Close ends the watch.
func (a *Arrivals) Close() { _ = a.events.Close() }

package local

import (
	"os"
	"os/signal"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// catchSuspension lets us look at the ranks before Ctrl-Z stops us along with them.
func catchSuspension() (_ <-chan os.Signal, release func()) {
	asked, before := make(chan os.Signal, 1), setAction(unix.SIGTSTP, nil)
	if before[0] != ignoring {
		signal.Notify(asked, unix.SIGTSTP)
	}
	return asked, func() { setAction(unix.SIGTSTP, &before) }
}

// suspendOnce stops this process as SIGTSTP would have, once something is ready or half a second has passed. It returns for how long.
//
// The signal is pending meanwhile, so the kernel withdraws it on a SIGCONT, and drops it where no shell could continue us.
func suspendOnce(isReady func() bool) time.Duration {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var only unix.Sigset_t
	only.Val[0] = 1 << (unix.SIGTSTP - 1)
	_ = unix.PthreadSigmask(unix.SIG_BLOCK, &only, nil)
	_ = unix.Tgkill(os.Getpid(), unix.Gettid(), unix.SIGTSTP)
	for deadline := time.Now().Add(time.Second / 2); !isReady() && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	defer setAction(unix.SIGTSTP, new(setAction(unix.SIGTSTP, &signalAction{})))
	stopped := time.Now()
	_ = unix.PthreadSigmask(unix.SIG_UNBLOCK, &only, nil)
	return time.Since(stopped)
}

// signalAction is the kernel's. Its zero value is the default, which Go cannot give back to a signal.
type signalAction [4]uint64

// ignoring is SIG_IGN, as an action's first word.
const ignoring = 1

// setAction returns the action before. With nil it changes nothing.
func setAction(of unix.Signal, action *signalAction) (old signalAction) {
	const maskSize = 8
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION,
		uintptr(of), uintptr(unsafe.Pointer(action)), uintptr(unsafe.Pointer(&old)), maskSize, 0, 0)
	return old
}

package tune

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// stopped is the cause of a context that a signal ended.
type stopped struct{ syscall.Signal }

func (s stopped) Error() string { return "it was stopped by " + unix.SignalName(s.Signal) }

// untilSignalled also outlives a reader of the output that the same Ctrl-C ended.
func untilSignalled(parent context.Context) context.Context {
	ctx, cancel := context.WithCancelCause(parent)
	signals := make(chan os.Signal, 1)
	for _, kind := range []os.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGHUP} {
		if kind != unix.SIGHUP || !signal.Ignored(kind) {
			signal.Notify(signals, kind)
		}
	}
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE)
	go func() { cancel(stopped{(<-signals).(syscall.Signal)}) }()
	return ctx
}
